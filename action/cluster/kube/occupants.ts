import { setTimeout as sleep } from 'node:timers/promises';
import { refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { type Occupant, OCCUPANT_FIELDS, occupantOf } from '../../../shared/cluster/node-load.ts';
import type { KubeApi } from './kube-api.ts';
import { listPages, resourceVersionOf, type Scope, SHORTEST_WATCH_MS, WATCH_SECONDS, watchEvents } from './listing.ts';

/** The Pods that hold room on a cluster's Nodes. Only what each requests is kept. */
export class Occupants {
  readonly #api: KubeApi;
  readonly #scope: Scope;
  readonly #byPod = new Map<string, Occupant>();
  #resourceVersion = '';

  private constructor(api: KubeApi, pods: Omit<Scope, 'namespace'>) {
    this.#api = api;
    this.#scope = { ...pods, namespace: '', fields: OCCUPANT_FIELDS };
  }

  static async list(api: KubeApi, pods: Omit<Scope, 'namespace'>, signal?: AbortSignal): Promise<Occupants> {
    const occupants = new Occupants(api, pods);
    for await (const { objects, resourceVersion } of listPages(api, occupants.#scope, { signal, anyDepth: true })) {
      for (const pod of objects) occupants.#note(refKey(refOf(pod)), occupantOf(pod));
      occupants.#resourceVersion = resourceVersion;
    }
    return occupants;
  }

  get all(): Iterable<Occupant> {
    return this.#byPod.values();
  }

  /** Keeps them current, until it fails. */
  async follow(signal: AbortSignal): Promise<never> {
    for (;;) {
      const rest = sleep(SHORTEST_WATCH_MS, undefined, { ref: false });
      const from = { resourceVersion: this.#resourceVersion, seconds: WATCH_SECONDS, signal };
      for await (const events of watchEvents(this.#api, this.#scope, from)) {
        for (const { type, object } of events) {
          this.#note(refKey(refOf(object)), type === 'DELETED' ? undefined : occupantOf(object));
          this.#resourceVersion = resourceVersionOf(object);
        }
      }
      await rest;
    }
  }

  #note(key: string, occupant: Occupant | undefined): void {
    // A copy, since a part of a string keeps all of it in memory.
    if (occupant) this.#byPod.set(structuredClone(key), structuredClone(occupant));
    else this.#byPod.delete(key);
  }
}
