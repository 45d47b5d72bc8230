import { customKindOf } from '../../apiserver/custom/definition.ts';
import { CRD, type GroupKind, kindKey, type ObjectRef, refKey, refOf } from '../../apiserver/meta/object-ref.ts';
import type { ServerInfo, ServerVersion } from '../../apiserver/schema/server.ts';
import { keptIn } from '../../value/grouping.ts';
import type { JsonObject } from '../../value/json.ts';
import { assumedServer } from './assumed-server.ts';
import { type Coverage, CoverageRule, type Listing, secondsBetween } from './coverage.ts';
import type { DataAge, LiveSource, Lookup } from './live-source.ts';
import { withDefinitions } from './with-definitions.ts';

export interface SnapshotOptions {
  /** The objects are the whole cluster. Otherwise they speak only for the kinds and namespaces found among them. */
  readonly complete: boolean;
  /** Objects that came in no listing, and so speak only for themselves. */
  readonly bare?: ReadonlySet<JsonObject>;
  /** Of the API server. Left out, it is guessed from the objects. */
  readonly version?: ServerVersion;
  readonly takenAt: string;
  readonly now: string;
}

/** A cluster's objects in memory, as read from a dump. */
export class Snapshot implements LiveSource {
  readonly coverage: Coverage;
  /** As it was given. */
  readonly version: ServerVersion | undefined;

  readonly #byKind = new Map<string, Map<string, JsonObject>>();
  readonly #definitions = new Map<string, JsonObject>();
  readonly #namespacesInUse = new Set<string>();
  readonly #rule: CoverageRule;
  readonly #takenAt: string;
  readonly #now: string;
  #server: ServerInfo | undefined;

  constructor(objects: Iterable<JsonObject>, { complete, bare, version, takenAt, now }: SnapshotOptions) {
    this.version = version;
    const listings = new Map<string, Listing>();
    for (const object of objects) {
      const ref = refOf(object);
      keptIn(this.#byKind, kindKey(ref), () => new Map()).set(refKey(ref), object);
      this.#namespacesInUse.add(ref.namespace);
      if (!complete && bare?.has(object)) continue;
      const namespace = complete ? '' : ref.namespace;
      const listing: Listing = { group: ref.group, kind: ref.kind, namespace, state: 'listed', at: takenAt };
      listings.set(`${kindKey(ref)}/${namespace}`, listing);
    }
    for (const definition of this.#ofKind(CRD)) this.#definitions.set(kindKey(customKindOf(definition)), definition);
    this.coverage = { listings: [...listings.values()], ...(complete && { completeAt: takenAt }) };
    this.#rule = new CoverageRule(this.coverage);
    this.#takenAt = takenAt;
    this.#now = now;
  }

  /** The same dump, which knows nothing once it is older than this. */
  staleAfter(staleAfterSeconds: number): LiveSource {
    const rule = new CoverageRule(this.coverage, { now: this.#now, staleAfterSeconds });
    return {
      definitions: (kinds) => this.definitions(kinds, rule),
      read: (refs) => this.read(refs, rule),
      list: (kind) => this.list(kind),
      server: () => this.server(),
      age: () => this.age(),
    };
  }

  /** Every object, one kind after another. */
  *objects(): Generator<JsonObject> {
    for (const ofKind of this.#byKind.values()) yield* ofKind.values();
  }

  async definitions(kinds: readonly GroupKind[], rule = this.#rule): Promise<Lookup[]> {
    const anyDefinition: ObjectRef = { ...CRD, namespace: '', name: '' };
    return kinds.map((kind) => rule.lookUp(anyDefinition, this.#definitions.get(kindKey(kind))));
  }

  async read(refs: readonly ObjectRef[], rule = this.#rule): Promise<Lookup[]> {
    return refs.map((ref) =>
      rule.lookUp(ref, this.#byKind.get(kindKey(ref))?.get(refKey(ref)), {
        storedAt: this.#takenAt,
        namespaceInUse: this.#namespacesInUse.has(ref.name),
      }),
    );
  }

  async list(kind: GroupKind): Promise<JsonObject[]> {
    return this.#ofKind(kind);
  }

  async server(): Promise<ServerInfo> {
    return (this.#server ??= withDefinitions(assumedServer([...this.objects()], this.version), this.#ofKind(CRD)));
  }

  async age(): Promise<DataAge> {
    return { source: 'file', syncedAt: this.#takenAt, ageSeconds: secondsBetween(this.#takenAt, this.#now) };
  }

  #ofKind(kind: GroupKind): JsonObject[] {
    return [...(this.#byKind.get(kindKey(kind))?.values() ?? [])];
  }
}
