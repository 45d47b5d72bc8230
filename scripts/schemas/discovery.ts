import { splitApiVersion } from '../../shared/apiserver/meta/object-ref.ts';
import { servedApiOf, versionPath } from '../../shared/apiserver/schema/server.ts';
import type { ResourceData } from '../../shared/apiserver/schema/type-data.ts';
import { objectsIn, stringIn } from '../../shared/value/json.ts';
import type { KubeApiServer } from '../cluster/kube-apiserver.ts';

export interface Discovered {
  readonly apiVersion: string;
  readonly facts: Omit<ResourceData, 'struct'>;
}

/** The kinds that the server stores, each group's preferred version first. Reviews, which it only answers, are left out. */
export async function discover(server: KubeApiServer): Promise<Discovered[]> {
  const groups = objectsIn((await server.request('GET', '/apis')).body, 'groups');
  const served = groups
    .flatMap((group) => objectsIn(group, 'versions'))
    .flatMap((each) => stringIn(each, 'groupVersion') ?? []);
  const found: Discovered[] = [];
  for (const apiVersion of ['v1', ...served]) {
    const { version } = splitApiVersion(apiVersion);
    const { kinds } = servedApiOf(apiVersion, (await server.request('GET', versionPath(apiVersion))).body);
    for (const { transient, ...kind } of kinds) {
      if (!transient) found.push({ apiVersion, facts: { version, ...kind, namespaced: kind.namespaced || undefined } });
    }
  }
  return found;
}
