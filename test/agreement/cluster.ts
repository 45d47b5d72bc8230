import { setTimeout as sleep } from 'node:timers/promises';
import { type KubeServer, refusalFrom } from '../../action/cluster/kube/kube-api.ts';
import { readServerInfo, readStructures } from '../../action/cluster/kube/server-info.ts';
import type { ServerDescription } from '../../shared/apiserver/kinds/built-in.ts';
import { servedTypes } from '../../shared/apiserver/custom/definition.ts';
import type { KubeApiServer } from '../support/kube-apiserver.ts';
import { collectionPath } from './exchange.ts';
import { NAMESPACE } from './moves.ts';

async function apply(kube: KubeApiServer, collection: string, body: any) {
  const answer = await kube.request('PATCH', `${collection}/${body.metadata.name}?fieldManager=setup&force=true`, {
    body,
  });
  if (answer.status >= 300) throw new Error(answer.text);
}

/** The server as a check through a kubeconfig gets to know it. */
export async function describeServer(kube: KubeApiServer, apiVersions: string[]): Promise<ServerDescription> {
  const get = async (path: string) => {
    const { status, body } = await kube.request('GET', path);
    if (status !== 200) throw refusalFrom(body, status);
    return body;
  };
  const api = { get } as KubeServer;
  return { ...(await readServerInfo(api))!, structures: await readStructures(api, [...new Set(apiVersions)]) };
}

/** Removes a Service whatever its finalizers, so that the next one can ask for its address and node ports. */
export async function releaseAllocations(kube: KubeApiServer, live: any) {
  if (live?.kind !== 'Service') return;
  const path = `/api/v1/namespaces/${NAMESPACE}/services/${live.metadata.name}`;
  await kube.request('PATCH', path, {
    body: { metadata: { finalizers: null } },
    contentType: 'application/merge-patch+json',
  });
  await kube.request('DELETE', path);
}

/** Creates the namespace in which the writes are made, and waits until the CRDs are served. */
export async function prepareCluster(kube: KubeApiServer, definitions: any[]) {
  await apply(kube, '/api/v1/namespaces', { apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } });
  for (const body of definitions) await apply(kube, '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', body);
  for (const type of definitions.flatMap(servedTypes)) {
    while ((await kube.request('GET', collectionPath(type, ''))).status !== 200) await sleep(100);
  }
}
