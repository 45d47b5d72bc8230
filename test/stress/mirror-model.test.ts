import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Mirror } from '../../action/cluster/client/mirror.ts';
import { syncDump } from '../../action/commands/sync/dump-sync.ts';
import { Filter } from '../../action/commands/sync/filter.ts';
import { syncOnce } from '../../action/commands/sync/once.ts';
import { watchCluster } from '../../action/commands/sync/watch.ts';
import { timestamp } from '../../shared/apiserver/meta/write-request.ts';
import { Api } from '../support/api.ts';
import { largeDump } from '../support/large-dump.ts';
import { mapRef } from '../support/mirrored.ts';
import { ModelCluster } from '../support/model-cluster.ts';
import { newCluster, useWorker } from '../support/worker.ts';

const worker = useWorker();
const ROUNDS = Number(process.env.FIELDGATE_MODEL_ROUNDS ?? 8);
const KEYS = ['a/x', 'a/y', 'b/x', 'b/y'];
const REFS = KEYS.map((key) => mapRef(key.slice(2), key[0]));

const key = fc.constantFrom(...KEYS);
const namespaces = fc.constantFrom([], [], ['a'], ['b']);
const of = <T extends object>(type: string, weight: number, fields: { [K in keyof T]: fc.Arbitrary<T[K]> }) => ({
  weight,
  arbitrary: fc.record(fields).map((step): any => ({ type, ...step })),
});
const sync = [
  of('list', 12, { namespaces }),
  of('dump', 30, {
    back: fc.constantFrom(0, 0, 1, 2, 4, 9),
    form: fc.constantFrom('list', 'complete', 'anonymous', 'bare'),
    key,
    namespaces,
    // A copy of a file, or a pipe, makes old data look new.
    looksNew: fc.boolean(),
  }),
  of('otherCluster', 4, { asDump: fc.boolean() }),
];
const step = fc.oneof(
  of('write', 60, { key, change: fc.constantFrom('data', 'data', 'data', 'status', 'delete', 'delete', 'deep') }),
  ...sync,
  of('together', 8, { steps: fc.tuple(fc.oneof(...sync), fc.oneof(...sync)) }),
  of('toggleWatch', 6, {}),
  of('restartCluster', 2, {}),
  of('restartWorker', 1, {}),
);

class World {
  readonly cluster = new ModelCluster('prod');
  readonly #name = newCluster();
  /** For each object, the earliest moment of the cluster that the mirror may still show. */
  readonly #floors = new Map(KEYS.map((each) => [each, 0]));
  #watch: { stop: AbortController; ended: Promise<void> } | undefined;
  readonly seen = new Set<string>();

  async write({ key, change }: any) {
    this.cluster.write(key, change);
  }

  async list({ namespaces }: any) {
    const { now, api } = this.cluster;
    await syncOnce({ api, mirror: this.#mirror() }, new Filter({ namespaces }));
    this.#raise(now, (each) => namespaces.length === 0 || namespaces.includes(each[0]));
  }

  async dump({ back, form, key, namespaces, looksNew }: any, cluster = this.cluster) {
    const then = cluster.past[Math.max(0, cluster.now - back)]!;
    const maps = form === 'bare' ? [then.get(key)].filter(Boolean) : [...then.values()];
    const objects = form === 'list' || form === 'complete' ? [cluster.system, ...maps] : maps;
    const now = timestamp(Date.now() + 5000);
    const takenAt = looksNew ? now : timestamp(Date.now() - 60_000);
    const dump = largeDump(objects, { complete: form === 'complete', isBare: form === 'bare', takenAt, now });
    const mirror = this.#mirror();
    await syncDump(dump, mirror, new Filter({ namespaces }));
    this.seen.add(mirror.counts.ignored > 0 ? 'dump declined' : 'dump taken');
  }

  async otherCluster({ asDump }: any) {
    const other = new ModelCluster('staging', 5000);
    for (const each of KEYS.slice(1)) other.write(each, 'data');
    const refused = asDump
      ? this.dump({ back: 0, form: 'complete', namespaces: [] }, other)
      : syncOnce({ api: other.api, mirror: this.#mirror() }, new Filter({}));
    await expect(refused).rejects.toThrow('mirror of another cluster');
  }

  async together({ steps }: any) {
    await Promise.all(steps.map((each: any) => this.take(each)));
  }

  async toggleWatch() {
    if (this.#watch) return this.stopWatch();
    const stop = new AbortController();
    const options = { api: this.cluster.api, client: worker.client(this.#name), filter: new Filter({}) };
    await new Promise<void>((isWatching, fail) => {
      const onNote = (text: string) => text.includes('watching') && isWatching();
      this.#watch = { stop, ended: watchCluster({ ...options, heartbeatMs: 300, signal: stop.signal, onNote }) };
      this.#watch.ended.catch(fail);
    });
  }

  async stopWatch() {
    this.#watch?.stop.abort();
    await this.#watch?.ended;
    this.#watch = undefined;
  }

  async restartCluster() {
    this.cluster.restart();
  }

  async restartWorker() {
    await worker.restart();
  }

  take(step: any): Promise<void> {
    return (this as any)[step.type](step);
  }

  /** Each answer is unknown, or true of a moment that is no earlier than those of the answers before it. */
  async expectRightOrUnknown(when: string) {
    for (const [index, shown] of (await this.#shown()).entries()) {
      const each = KEYS[index]!;
      this.seen.add(['unknown', 'absent'].includes(shown) ? shown : 'present');
      if (shown === 'unknown') continue;
      const floor = this.#floors.get(each)!;
      const moment = this.cluster.past.findIndex((then, at) => at >= floor && truthOf(then.get(each)) === shown);
      expect(moment, `${when}, ${each} is shown as "${shown}", which it has not been since moment ${floor}`).not.toBe(
        -1,
      );
      this.#floors.set(each, moment);
    }
  }

  /** Whatever came before, a running watch or one more sync leaves unknown only what cannot be stored. */
  async expectToEndRight() {
    if (!this.#watch) await this.list({ namespaces: [] });
    const truth = KEYS.map((each) => truthOf(this.cluster.past.at(-1)!.get(each)));
    await expect.poll(() => this.#shown(), { timeout: 30_000 }).toEqual(truth);
  }

  async #shown(): Promise<string[]> {
    const { lookups } = await new Api(worker).in(this.#name).ok('POST', '/read', { objects: REFS });
    return lookups.map(({ state, object }: any) => object?.data.a ?? state);
  }

  #raise(moment: number, applies: (key: string) => boolean) {
    for (const [each, floor] of this.#floors) if (applies(each)) this.#floors.set(each, Math.max(floor, moment));
  }

  #mirror() {
    return new Mirror(worker.client(this.#name));
  }
}

const truthOf = (object: any): string => (!object ? 'absent' : object.deep ? 'unknown' : object.data.a);

it('leaves each object right or unknown, in any interleaving of syncs, dumps, watches and restarts', {
  timeout: 60_000 + ROUNDS * 10_000,
}, async () => {
  const seen = new Set<string>();
  const property = fc.asyncProperty(fc.array(step, { minLength: 30, maxLength: 40 }), async (steps) => {
    const world = new World();
    try {
      // This ties the mirror to its cluster, and covers no ConfigMap.
      await world.dump({ back: 0, form: 'list', namespaces: [] });
      for (const [index, each] of steps.entries()) {
        await world.take(each);
        if (each.type !== 'write') await world.expectRightOrUnknown(`after step ${index}, ${JSON.stringify(each)}`);
      }
      await world.expectToEndRight();
    } finally {
      await world.stopWatch();
    }
    for (const each of world.seen) seen.add(each);
  });
  await fc.assert(property, { seed: 13, numRuns: ROUNDS, endOnFailure: true });
  expect([...seen].sort()).toEqual(['absent', 'dump declined', 'dump taken', 'present', 'unknown']);
});
