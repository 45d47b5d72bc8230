import { CRD, type GroupKind, kindKey, splitApiVersion } from '../../../shared/apiserver/meta/object-ref.ts';
import { type ServedApi, servedApiOf, versionPath } from '../../../shared/apiserver/schema/server.ts';
import { mapConcurrently } from '../../../shared/value/batches.ts';
import { objectsIn, stringIn } from '../../../shared/value/json.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { KubeRefusal, type KubeServer } from './kube-api.ts';

export interface KindNames extends GroupKind {
  readonly plural: string;
  readonly shortNames: readonly string[];
}

/** A kind that the cluster stores, in its preferred version. */
export interface ServedKind extends KindNames {
  readonly apiVersion: string;
  readonly namespaced: boolean;
}

export interface Discovery {
  readonly kinds: readonly ServedKind[];
  /** Why, by API group, its kinds are not all known. An aggregated server that is down is the usual cause. */
  readonly unreadable: ReadonlyMap<string, string>;
}

const REQUESTS_AT_ONCE = 8;

/** The cluster's kinds: all of them, or those of some API groups. */
export async function discover(api: KubeServer, groups?: ReadonlySet<string>): Promise<Discovery> {
  const wanted = (await apiVersionsOf(api)).filter((each) => groups?.has(splitApiVersion(each).group) ?? true);
  return discoveryOf(await readApis(api, wanted));
}

export function discoveryOf(apis: readonly ServedApi[]): Discovery {
  const kinds = new Map<string, ServedKind>();
  for (const kind of apis.flatMap(storedKinds)) if (!kinds.has(kindKey(kind))) kinds.set(kindKey(kind), kind);
  const unreadable = apis.flatMap(({ apiVersion, unreadable: why }) =>
    why ? [[splitApiVersion(apiVersion).group, why] as const] : [],
  );
  return { kinds: [...kinds.values()], unreadable: new Map(unreadable) };
}

/** Every API version that the cluster serves, each group's preferred one first. */
export async function apiVersionsOf(api: KubeServer): Promise<string[]> {
  const index = await api.get('/apis');
  if (!Array.isArray(index.groups)) throw new CannotRun('the kubeconfig does not point at a Kubernetes API server');
  const served = objectsIn(index, 'groups').flatMap((group) => [
    group.preferredVersion,
    ...objectsIn(group, 'versions'),
  ]);
  return ['v1', ...new Set(served.flatMap((version) => stringIn(version, 'groupVersion') ?? []))];
}

export function readApis(api: KubeServer, apiVersions: readonly string[]): Promise<ServedApi[]> {
  return mapConcurrently(apiVersions, REQUESTS_AT_ONCE, (apiVersion) =>
    readApi(api, apiVersion).catch((error: unknown) => {
      if (!(error instanceof KubeRefusal) || error.status.code === 401) throw error;
      return { apiVersion, kinds: [], unreadable: `discovery of ${apiVersion} failed: ${error.status.message}` };
    }),
  );
}

/** The kinds that one API version stores. */
export async function kindsOf(api: KubeServer, apiVersion: string): Promise<ServedKind[]> {
  return storedKinds(await readApi(api, apiVersion));
}

async function readApi(api: KubeServer, apiVersion: string): Promise<ServedApi> {
  return servedApiOf(apiVersion, await api.get(versionPath(apiVersion)));
}

function storedKinds({ apiVersion, kinds }: ServedApi): ServedKind[] {
  const { group } = splitApiVersion(apiVersion);
  return kinds.flatMap(({ kind, plural, namespaced, shortNames = [], transient }) =>
    transient ? [] : [{ group, apiVersion, kind, plural, shortNames, namespaced }],
  );
}

/** The URL path of a collection or, given a name, of one object. An empty namespace means all, or none. */
export function resourcePath(
  kind: Pick<ServedKind, 'apiVersion' | 'plural'>,
  namespace: string,
  name?: string,
): string {
  const scope = namespace && `/namespaces/${encodeURIComponent(namespace)}`;
  return `${versionPath(kind.apiVersion)}${scope}/${kind.plural}${name === undefined ? '' : `/${encodeURIComponent(name)}`}`;
}

export function definitionPath({ group, plural }: KindNames): string {
  return resourcePath({ apiVersion: `${CRD.group}/v1`, plural: 'customresourcedefinitions' }, '', `${plural}.${group}`);
}

/** Whether a person means this kind by `name`: `Deployment`, `deployments`, `deploy` or `deployments.apps`. */
export function isCalled({ group, kind, plural, shortNames }: KindNames, name: string): boolean {
  const [word = '', ...rest] = name.toLowerCase().split('.');
  return [kind.toLowerCase(), plural, ...shortNames].includes(word) && (rest.length === 0 || rest.join('.') === group);
}
