import { setImmediate } from 'node:timers/promises';
import { CRD, type ObjectRef, refKey, sameKind } from '../../../shared/apiserver/meta/object-ref.ts';
import type { LiveSource, Lookup } from '../../../shared/release/live/live-source.ts';
import type { LiveSources } from './sources.ts';

/** Fewer objects are not worth a request of their own. A CRD is, since it can be as large as hundreds. */
const BATCH = 200;
const BATCHES_AT_ONCE = 3;
/** How many manifests are parsed before the network gets a turn. */
const TURN = 20;

interface Cluster {
  readonly source: Promise<LiveSource>;
  readonly waiting: Map<string, ObjectRef>;
  readonly asked: Map<string, Promise<ReadonlyMap<string, Lookup | undefined>>>;
  /** The latest batches. Only these are under way, however fast manifests are parsed. */
  readonly latest: Promise<unknown>[];
}

/** Asks a Worker for live objects while manifests are still being parsed. A failure shows when the object is wanted. */
export class ReadAhead implements LiveSources {
  readonly #sources: LiveSources;
  readonly #clusters = new Map<string | undefined, Cluster>();
  #expected = 0;

  constructor(sources: LiveSources) {
    this.#sources = sources;
  }

  async expect(ref: ObjectRef, clusters: readonly string[], staleAfterSeconds?: number): Promise<void> {
    // Without a namespace, only the kind's schema can tell which object is meant.
    const isDefinition = sameKind(ref, CRD);
    if (!ref.name || isDefinition === Boolean(ref.namespace)) return;
    const key = refKey(ref);
    for (const name of clusters) {
      const cluster = this.#cluster(name, staleAfterSeconds);
      if (!cluster.asked.has(key)) cluster.waiting.set(key, ref);
      if (cluster.waiting.size >= (isDefinition ? 1 : BATCH)) ask(cluster);
    }
    this.#expected += 1;
    if (isDefinition || this.#expected % TURN === 0) await setImmediate();
  }

  async open(name: string | undefined, staleAfterSeconds?: number): Promise<LiveSource> {
    const cluster = this.#cluster(name, staleAfterSeconds);
    const source = await cluster.source;
    return {
      definitions: (kinds) => source.definitions(kinds),
      read: (refs) => read(cluster, source, refs),
      list: (kind, wanted) => source.list(kind, wanted),
      digestSecrets: source.digestSecrets?.bind(source),
      server: source.server?.bind(source),
      structures: source.structures?.bind(source),
      age: () => source.age(),
    };
  }

  mirrors(): Promise<string[]> {
    return this.#sources.mirrors();
  }

  #cluster(name: string | undefined, staleAfterSeconds: number | undefined): Cluster {
    let cluster = this.#clusters.get(name);
    if (!cluster) {
      const source = this.#sources.open(name, staleAfterSeconds);
      cluster = { source, waiting: new Map(), asked: new Map(), latest: [] };
      source.catch(() => {});
      this.#clusters.set(name, cluster);
    }
    return cluster;
  }
}

function ask(cluster: Cluster): void {
  const refs = [...cluster.waiting.values()];
  // The rehearsal starts by asking for this.
  if (cluster.asked.size === 0) cluster.source.then((source) => source.server?.()).catch(() => {});
  const turn = cluster.latest.length < BATCHES_AT_ONCE ? undefined : cluster.latest.shift();
  const answers = Promise.resolve(turn).then(async () => answersFor(await cluster.source, refs));
  answers.catch(() => {});
  for (const key of cluster.waiting.keys()) cluster.asked.set(key, answers);
  cluster.waiting.clear();
  cluster.latest.push(answers);
}

async function answersFor(source: LiveSource, refs: readonly ObjectRef[]): Promise<Map<string, Lookup | undefined>> {
  const lookups = await source.read(refs);
  return new Map(refs.map((ref, index) => [refKey(ref), lookups[index]]));
}

async function read({ asked }: Cluster, source: LiveSource, refs: readonly ObjectRef[]): Promise<Lookup[]> {
  if (asked.size === 0) return source.read(refs);
  const rest = answersFor(
    source,
    refs.filter((ref) => !asked.has(refKey(ref))),
  );
  rest.catch(() => {});
  const lookups: Lookup[] = [];
  for (const key of refs.map(refKey)) {
    const lookup = (await (asked.get(key) ?? rest)).get(key);
    if (!lookup) throw new Error('the live source left objects unanswered');
    lookups.push(lookup);
  }
  return lookups;
}
