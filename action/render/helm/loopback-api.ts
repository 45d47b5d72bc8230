// The API server that Helm sees in a dry run. It knows the cluster's version and APIs, answers `lookup` from the live
// source, and shows one made-up record, so that Helm takes the release for what it is. It takes no write.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Answering, Lookups } from '../../../shared/tools/helm/lookups.ts';
import { splitApiVersion } from '../../../shared/apiserver/meta/object-ref.ts';
import type { ServedApi, ServerInfo } from '../../../shared/apiserver/schema/server.ts';
import { groupedBy } from '../../../shared/value/grouping.ts';
import type { JsonObject } from '../../../shared/value/json.ts';
import { stringifyJson } from '../../../shared/value/json-text.ts';

export interface ClusterPicture {
  readonly server: ServerInfo;
  readonly records: readonly JsonObject[];
  readonly lookups: Lookups;
  readonly answering: Answering;
}

const NOT_FOUND = {
  apiVersion: 'v1',
  kind: 'Status',
  status: 'Failure',
  reason: 'NotFound',
  code: 404,
  message: 'the server could not find the requested resource',
};
const RESOURCE = /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?)?$/;
const VERBS = ['get', 'list'];

/** Serves the picture for the length of `work`, which gets a kubeconfig. A failure of the live source rejects. */
export async function withLoopbackApi<T>(
  picture: ClusterPicture,
  work: (kubeconfig: string) => Promise<T>,
): Promise<T> {
  // Another user of the machine can find the port, but not the path.
  const prefix = `/${randomUUID()}`;
  const api = new LoopbackApi(picture);
  const failures: unknown[] = [];
  const server = createServer(({ method, url = '', headers: { accept = '' } }, response) => {
    const isAllowed = method === 'GET' && url.startsWith(`${prefix}/`);
    const target = new URL(isAllowed ? url.slice(prefix.length) : '/', 'http://localhost');
    const discovery = /^\/apis?$/.test(target.pathname) && /g=apidiscovery\.k8s\.io;v=(\w+);as=\w+/.exec(accept);
    const answer = discovery ? Promise.resolve(api.groups(target.pathname, discovery[1])) : api.get(target);
    void answer
      .catch((error: unknown) => void failures.push(error))
      .then((body) => {
        const type = discovery ? `application/json;${discovery[0]}` : 'application/json';
        response.writeHead(body ? 200 : 404, { 'content-type': type }).end(stringifyJson(body ?? NOT_FOUND));
      });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    const cluster = { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}` };
    const result = await work(
      stringifyJson({
        apiVersion: 'v1',
        kind: 'Config',
        clusters: [{ name: 'view', cluster }],
        contexts: [{ name: 'view', context: { cluster: 'view' } }],
        'current-context': 'view',
      }),
    );
    if (failures.length > 0) throw failures[0];
    return result;
  } finally {
    server.closeAllConnections();
    server.close();
  }
}

class LoopbackApi {
  readonly #picture: ClusterPicture;
  /** Only `lookup` asks for one API version's kinds, just before it reads. Helm's own reads are told nothing. */
  #isLookingUp = false;

  constructor(picture: ClusterPicture) {
    this.#picture = picture;
  }

  /** Aggregated discovery. */
  groups(path: string, format = 'v2'): JsonObject {
    const groups = groupedBy(this.#picture.server.apis, ({ apiVersion }) => splitApiVersion(apiVersion).group);
    const items = [...groups]
      .filter(([name]) => (name === '') === (path === '/api'))
      .map(([name, versions]) => ({ metadata: { name }, versions: versions.map(discoveredVersion) }));
    return { apiVersion: `apidiscovery.k8s.io/${format}`, kind: 'APIGroupDiscoveryList', metadata: {}, items };
  }

  async get({ pathname, searchParams }: URL): Promise<JsonObject | undefined> {
    const { server, records, lookups, answering } = this.#picture;
    if (pathname === '/version') return { ...server.version };
    const [, core, grouped, namespace = '', plural, name] = RESOURCE.exec(pathname) ?? [];
    const api = server.apis.find(({ apiVersion }) => apiVersion === (core ?? grouped));
    const isLookup = this.#isLookingUp;
    this.#isLookingUp = api !== undefined && plural === undefined;
    if (!api) return undefined;
    const { apiVersion, kinds } = api;
    if (plural === undefined) {
      const resources = kinds.map(({ kind, plural: each, namespaced }) => ({
        name: each,
        kind,
        namespaced,
        verbs: VERBS,
      }));
      return { apiVersion: 'v1', kind: 'APIResourceList', groupVersion: apiVersion, resources };
    }
    const kind = kinds.find((each) => each.plural === plural)?.kind;
    const list = (items: readonly JsonObject[]): JsonObject => ({
      apiVersion,
      kind: `${kind}List`,
      metadata: {},
      items: items.map((item) => ({ ...item, apiVersion })),
    });
    if (plural === 'secrets' && searchParams.has('labelSelector')) return list(records);
    if (!kind || !isLookup) return undefined;
    const scope = { group: splitApiVersion(apiVersion).group, kind, namespace };
    if (name === undefined) return list(await lookups.list(scope, answering));
    const object = await lookups.get({ ...scope, name: decodeURIComponent(name) }, answering);
    return object && { ...object, apiVersion };
  }
}

function discoveredVersion({ apiVersion, kinds }: ServedApi): JsonObject {
  const { group, version } = splitApiVersion(apiVersion);
  const scaling = {
    subresource: 'scale',
    responseKind: { group: 'autoscaling', version: 'v1', kind: 'Scale' },
    verbs: VERBS,
  };
  const resources = kinds.map(({ kind, plural, namespaced, scale }) => ({
    resource: plural,
    singularResource: kind.toLowerCase(),
    responseKind: { group, version, kind },
    scope: namespaced ? 'Namespaced' : 'Cluster',
    verbs: VERBS,
    subresources: scale ? [scaling] : [],
  }));
  return { version, resources, freshness: 'Current' };
}
