import { type JsonObject, objectIn, objectsIn, stringIn } from '../../../shared/value/json.ts';
import { resourcePath, type ServedKind } from './discovery.ts';
import { type KubeApi, type KubeRequest, KubeUnreachable, refusalFrom } from './kube-api.ts';

/** One kind in one namespace, or in all if the namespace is empty. */
export interface Scope extends ServedKind {
  readonly namespace: string;
  /** A listing has only the objects with these. */
  readonly labels?: Readonly<Record<string, string>>;
  /** A field selector, for a listing and a watch. */
  readonly fields?: string;
}

export interface Page {
  readonly objects: JsonObject[];
  /** The same for every page of a listing, and where a watch goes on from. */
  readonly resourceVersion: string;
}

export interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: JsonObject;
}

/** This also bounds how long a connection that has died unnoticed can pass for a quiet one. */
export const WATCH_SECONDS = 120;
export const SHORTEST_WATCH_MS = 1000;
const PAGE_SIZE = 250;
/** Beyond the time that the server was given to end a watch. */
const WATCH_GRACE_MS = 15_000;

export async function* listPages(
  api: KubeApi,
  scope: Scope,
  options: Pick<KubeRequest, 'signal' | 'anyDepth'> = {},
): AsyncGenerator<Page> {
  const { apiVersion, kind, labels } = scope;
  const labelSelector =
    labels &&
    Object.entries(labels)
      .map((pair) => pair.join('='))
      .join();
  let token: string | undefined;
  do {
    const query = { limit: String(PAGE_SIZE), continue: token, labelSelector, fieldSelector: scope.fields };
    const list = await api.get(resourcePath(scope, scope.namespace), { query, ...options });
    // Taking anything else for an empty list would delete the kind from the mirror. Some empty lists lack `items`.
    if (list.items === undefined && list.kind !== `${kind}List`)
      throw new KubeUnreachable(`its answer is not a list of ${scope.plural}`);
    const objects = objectsIn(list, 'items').map((item) => ({ apiVersion, kind, ...item }));
    yield { objects, resourceVersion: resourceVersionOf(list) };
    token = stringIn(list, 'metadata', 'continue');
  } while (token);
}

/** Events in batches, until the server ends the watch after `seconds`. An ERROR event rejects, as a 410 for one. */
export async function* watchEvents(
  api: KubeApi,
  scope: Scope,
  { resourceVersion, seconds, signal }: { resourceVersion: string; seconds: number; signal: AbortSignal },
): AsyncGenerator<WatchEvent[]> {
  const query = {
    watch: 'true',
    allowWatchBookmarks: 'true',
    resourceVersion,
    timeoutSeconds: String(seconds),
    fieldSelector: scope.fields,
  };
  const patienceMs = seconds * 1000 + WATCH_GRACE_MS;
  for await (const lines of api.stream(resourcePath(scope, scope.namespace), {
    query,
    signal,
    patienceMs,
    anyDepth: true,
  })) {
    yield lines.map((line) => {
      const object = objectIn(line, 'object') ?? {};
      const { type } = line;
      if (type === 'ADDED' || type === 'MODIFIED' || type === 'DELETED' || type === 'BOOKMARK') return { type, object };
      throw refusalFrom(object);
    });
  }
}

export function resourceVersionOf(object: JsonObject): string {
  return stringIn(object, 'metadata', 'resourceVersion') ?? '';
}
