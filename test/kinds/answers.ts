import { ApiError } from '../../shared/apiserver/meta/status.ts';
import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import { write } from '../../shared/apiserver/api/write.ts';
import type { WriteRequest } from '../../shared/apiserver/meta/write-request.ts';
import { withoutAllocations } from '../agreement/allocations.ts';
import { collectionPath } from '../agreement/exchange.ts';
import type { KubeApiServer } from '../support/kube-apiserver.ts';

/** The object that a write leaves, or the Status of its refusal. */
export interface Answer {
  code: number;
  body: any;
}

export type Attempt = WriteRequest & { verb: 'create' | 'replace' | 'apply' };

export function attempt(type: ResourceType, verb: Attempt['verb'], body: any, namespace = 'default'): Attempt {
  return {
    verb,
    body,
    force: true,
    manager: 'test',
    name: body.metadata.name,
    namespace: type.namespaced ? namespace : '',
  };
}

export function askEngine(type: ResourceType, live: any, request: WriteRequest, metadata?: any): Answer {
  const stamps = { now: metadata?.creationTimestamp ?? '2026-01-01T00:00:00Z', uid: metadata?.uid ?? 'uid-1' };
  try {
    const { outcome, object } = write(type, live, request, stamps);
    return { code: outcome === 'created' ? 201 : 200, body: object };
  } catch (error) {
    if (error instanceof ApiError) return { code: error.status.code, body: error.status };
    throw error;
  }
}

export async function askServer(
  kube: KubeApiServer,
  type: ResourceType,
  request: Attempt,
  dryRun = true,
): Promise<Answer> {
  const { verb, namespace, name, subresource, body } = request;
  const path = [collectionPath(type, namespace), verb !== 'create' && name, subresource].filter(Boolean).join('/');
  const query = `?fieldManager=test${verb === 'apply' ? '&force=true' : ''}${dryRun ? '&dryRun=All' : ''}`;
  const answer = await kube.request({ create: 'POST', replace: 'PUT', apply: 'PATCH' }[verb], path + query, { body });
  return { code: answer.status, body: answer.body };
}

export function faultyFields({ body }: Answer): string[] {
  return [...new Set<string>(body.details?.causes?.map(({ field }: any) => field))].sort();
}

/** An accepted object without what the server stamps or allocates. */
export function content({ body }: Answer, sent: any, before: any): any {
  const object = structuredClone(body);
  delete object.metadata.resourceVersion;
  delete object.status?.lastPhaseTransitionTime;
  object.metadata.managedFields = Object.fromEntries(
    (object.metadata.managedFields ?? []).map(({ manager, operation, fieldsV1 }: any) => [
      `${manager} ${operation}`,
      fieldsV1,
    ]),
  );
  return withoutAllocations(object, sent, before);
}
