import { customKindOf } from '../apiserver/custom/definition.ts';
import { CRD, type GroupKind, kindKey, type ObjectRef, refKey, refOf, sameKind } from '../apiserver/meta/object-ref.ts';
import { WHOLE_LISTING } from '../release/live/coverage.ts';
import type { Lookup } from '../release/live/live-source.ts';
import { groupedBy, keptIn } from '../value/grouping.ts';
import { compareText, type JsonObject, stringIn } from '../value/json.ts';
import { OnDemand, whenReady } from '../value/on-demand.ts';
import { type Cluster, objectOf } from './cluster.ts';

/** Live, or as the requests so far have left it. */
export type Moment = 'before' | 'after';

/** Any object of a cluster at one moment, whether or not the change names it. */
export interface ClusterView {
  get(ref: ObjectRef): Promise<Lookup>;
  /** In one namespace or, with none given, in all. `gap` says why objects may be missing. */
  list(kind: GroupKind, namespace?: string): Promise<Listed>;
}

export interface Listed {
  readonly objects: readonly JsonObject[];
  readonly gap: string | undefined;
}

interface Listing {
  readonly objects: readonly JsonObject[];
  readonly byNamespace: ReadonlyMap<string, readonly JsonObject[]>;
  /** Why objects may be missing, by namespace. The empty name stands for the whole cluster. */
  readonly gaps: ReadonlyMap<string, string | undefined>;
}

/** Reads objects and kinds when they are first needed, and throws NotReady until they are here. A view waits instead. */
export class ClusterReader {
  readonly #cluster: Cluster;
  readonly #listings = new Map<string, OnDemand<Listing>>();
  readonly #narrowListings = new Map<string, Promise<Listed>>();
  readonly #reads = new Map<string, OnDemand<void>>();
  readonly #definitions = new Map<string, OnDemand<Lookup[]>>();
  #batch: { readonly refs: ObjectRef[]; readonly done: Promise<void> } | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  view(moment: Moment): ClusterView {
    return {
      get: (ref) => whenReady(() => this.get(ref, moment)),
      list: async (kind, namespace) => {
        if (!namespace)
          return whenReady(() => ({ objects: this.list(kind, namespace, moment), gap: this.gapIn(kind) }));
        const key = `${kindKey(kind)}/${namespace}`;
        const { objects, gap } = await keptIn(this.#narrowListings, key, () => this.#readNarrow(kind, namespace));
        return { objects: this.#asAt(moment, objects, kind, namespace), gap };
      },
    };
  }

  /** Starts to list these kinds side by side, with one read for the gaps of them all. */
  expect(kinds: readonly GroupKind[]): void {
    const unread = kinds.filter((kind) => !this.#listings.has(kindKey(kind)));
    if (unread.length === 0) return;
    const gaps = this.#gapsOf(unread.map((kind) => ({ ...kind, namespace: '' })));
    for (const [index, kind] of unread.entries()) {
      const wideGap = gaps.then((all) => all[index]);
      const listing = new OnDemand(() => this.#read(kind, wideGap));
      this.#listings.set(kindKey(kind), listing);
      listing.start();
    }
  }

  /** In one namespace or, with none given, in all. */
  list(kind: GroupKind, namespace = '', moment: Moment = 'after'): readonly JsonObject[] {
    const { objects, byNamespace } = this.#listing(kind).value;
    return this.#asAt(moment, namespace ? (byNamespace.get(namespace) ?? []) : objects, kind, namespace);
  }

  #asAt(moment: Moment, live: readonly JsonObject[], kind: GroupKind, namespace: string): readonly JsonObject[] {
    const written = this.#cluster.writtenOf(kind);
    if (moment === 'before' || written.size === 0) return live;
    const added = [...written.values()].flatMap((lookup) => (lookup.state === 'present' ? [lookup.object] : []));
    return [
      ...live.filter((object) => !written.has(refKey(refOf(object)))),
      ...added.filter((object) => !namespace || refOf(object).namespace === namespace),
    ].sort((a, b) => compareText(refOf(a).name, refOf(b).name));
  }

  /** Why that list may lack objects, or hold old ones. */
  gapIn(kind: GroupKind, namespace = ''): string | undefined {
    const { gaps } = this.#listing(kind).value;
    if (gaps.get('') === undefined || (namespace && this.#cluster.isNewNamespace(namespace))) return undefined;
    return gaps.get(gaps.has(namespace) ? namespace : '');
  }

  get(ref: ObjectRef, moment: Moment = 'after'): Lookup {
    keptIn(this.#reads, refKey(ref), () => new OnDemand(() => this.#readSoon(ref))).require();
    return moment === 'before' ? this.#cluster.live(ref) : this.#cluster.current(ref);
  }

  /** Of a kind that no manifest need have. */
  scopeOf(kind: GroupKind): 'Namespaced' | 'Cluster' | 'absent' | 'hidden' {
    const { kinds, source } = this.#cluster;
    const served = kinds.anyVersionOf(kind) ?? kinds.server.discovered(kind);
    if (served) return served.namespaced ? 'Namespaced' : 'Cluster';
    const live = keptIn(this.#definitions, kindKey(kind), () => new OnDemand(() => source.definitions([kind])));
    const lookups = [...this.#cluster.writtenOf(CRD).values(), ...live.value];
    const definition = lookups.map(objectOf).find((each) => each && sameKind(customKindOf(each), kind));
    if (definition) return stringIn(definition, 'spec', 'scope') === 'Cluster' ? 'Cluster' : 'Namespaced';
    return live.value[0]?.state === 'absent' ? 'absent' : 'hidden';
  }

  /** Objects that are asked for side by side are read in one request. */
  #readSoon(ref: ObjectRef): Promise<void> {
    if (!this.#batch) {
      const refs: ObjectRef[] = [];
      const done = Promise.resolve().then(() => {
        this.#batch = undefined;
        return this.#cluster.read(refs);
      });
      this.#batch = { refs, done };
    }
    this.#batch.refs.push(ref);
    return this.#batch.done;
  }

  async #readNarrow({ group, kind }: GroupKind, namespace: string): Promise<Listed> {
    if (this.#cluster.isNewNamespace(namespace)) return { objects: [], gap: undefined };
    const gapIn = async (scope: string): Promise<string | undefined> => {
      const found = await whenReady(() => this.get({ group, kind, namespace: scope, name: WHOLE_LISTING }, 'before'));
      return 'reason' in found ? found.reason : undefined;
    };
    const [objects, gap] = await Promise.all([
      this.#cluster.source.list({ group, kind }, { namespace }),
      gapIn('').then((wide) => wide && gapIn(namespace)),
    ]);
    return { objects: objects.filter((object) => refOf(object).namespace === namespace), gap };
  }

  #listing(kind: GroupKind): OnDemand<Listing> {
    const listing = this.#listings.get(kindKey(kind));
    if (listing) return listing;
    this.expect([kind]);
    return this.#listing(kind);
  }

  async #gapsOf(scopes: readonly Omit<ObjectRef, 'name'>[]): Promise<(string | undefined)[]> {
    const refs = scopes.map(({ group, kind, namespace }) => ({ group, kind, namespace, name: WHOLE_LISTING }));
    return (await this.#cluster.source.read(refs)).map((lookup) => ('reason' in lookup ? lookup.reason : undefined));
  }

  async #read({ group, kind }: GroupKind, wideGap: Promise<string | undefined>): Promise<Listing> {
    const { source, kinds } = this.#cluster;
    const [objects, wide] = await Promise.all([source.list({ group, kind }), wideGap]);
    const gaps = new Map([['', wide]]);
    if (wide !== undefined && kinds.isNamespaced({ group, kind })) {
      const namespaces = this.#cluster.namespacesRead;
      const narrow = await this.#gapsOf(namespaces.map((namespace) => ({ group, kind, namespace })));
      for (const [index, namespace] of namespaces.entries()) gaps.set(namespace, narrow[index]);
    }
    return { objects, byNamespace: groupedBy(objects, (object) => refOf(object).namespace), gaps };
  }
}
