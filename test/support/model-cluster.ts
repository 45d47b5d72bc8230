import { EventEmitter, once } from 'node:events';
import { type KubeApi, KubeUnreachable, refusalFrom } from '../../action/cluster/kube/kube-api.ts';
import { kubeSystem, liveMap } from './mirrored.ts';

const RESOURCES = [
  { name: 'configmaps', kind: 'ConfigMap', namespaced: true },
  { name: 'namespaces', kind: 'Namespace', namespaced: false },
].map((resource) => ({ ...resource, verbs: ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'] }));

/** ConfigMaps with their whole past, which no real API server keeps, so that a mirror can be held against any moment. */
export class ModelCluster {
  /** The objects by `namespace/name` at each moment. */
  readonly past: Map<string, any>[] = [new Map()];
  readonly #uid: string;
  readonly #firstVersion: number;
  readonly #events: { type: string; object: any }[] = [];
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #outages = 0;

  constructor(uid: string, firstVersion = 100) {
    this.#uid = uid;
    this.#firstVersion = firstVersion;
  }

  get now() {
    return this.past.length - 1;
  }

  /** `status` alone changes only a timestamp, and `deep` makes the object more than a Worker can store. */
  write(key: string, change: 'data' | 'status' | 'deep' | 'delete') {
    const objects = new Map(this.past.at(-1));
    const [before, version] = [objects.get(key), this.#firstVersion + this.now + 1];
    if (!before && change !== 'data') return;
    const [namespace, name] = key.split('/');
    const at = new Date(Date.UTC(2026, 0, 1, version)).toISOString().replace('.000', '');
    const { uid = `${this.#uid}-${version}`, creationTimestamp: createdAt = at } = before?.metadata ?? {};
    const data = change === 'data' ? { a: `${this.#uid} ${version}` } : before.data;
    const deep = change === 'deep' ? JSON.parse('['.repeat(250) + ']'.repeat(250)) : change === 'status' && before.deep;
    const object = { ...liveMap(name!, data, { version, uid, namespace, createdAt }), status: { at }, deep };
    if (change === 'delete') objects.delete(key);
    else objects.set(key, object);
    this.past.push(objects);
    this.#events.push({ type: change === 'delete' ? 'DELETED' : before ? 'MODIFIED' : 'ADDED', object });
    this.#changes.emit('change');
  }

  /** Breaks every open watch. */
  restart() {
    this.#outages += 1;
    this.#changes.emit('change');
  }

  get system() {
    return kubeSystem(this.#uid);
  }

  get api() {
    const nothing = async () => {};
    return {
      revive: nothing,
      requireReady: nothing,
      get: async (path: string) => this.#get(path),
      stream: (path: string, options: any) => this.#stream(path, options),
    } as unknown as KubeApi;
  }

  #get(path: string) {
    const list = (items: object[]) => ({ metadata: { resourceVersion: `${this.#firstVersion + this.now}` }, items });
    if (path === '/apis') return { groups: [] };
    if (path === '/api/v1') return { resources: RESOURCES };
    if (path === '/api/v1/namespaces') return list([this.system]);
    if (path === '/api/v1/namespaces/kube-system') return this.system;
    if (!path.endsWith('/configmaps')) throw refusalFrom({ message: 'not found' }, 404);
    return list([...this.past.at(-1)!.values()].filter((object) => isUnder(path, object)));
  }

  async *#stream(path: string, { query, signal }: any) {
    const outages = this.#outages;
    yield [];
    for (let next = Number(query.resourceVersion) - this.#firstVersion; ; ) {
      if (outages !== this.#outages) throw new KubeUnreachable('it has restarted');
      signal.throwIfAborted();
      const due = this.#events.slice(next);
      next += due.length;
      if (due.length > 0) yield due.filter(({ object }) => isUnder(path, object));
      else await once(this.#changes, 'change', { signal });
    }
  }
}

function isUnder(path: string, { metadata }: any) {
  return ['/api/v1/configmaps', `/api/v1/namespaces/${metadata.namespace}/configmaps`].includes(path);
}
