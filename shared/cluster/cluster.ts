import { customKindOf } from '../apiserver/custom/definition.ts';
import {
  CRD,
  type GroupKind,
  kindKey,
  NAMESPACE,
  namespaceRef,
  type ObjectRef,
  refKey,
  refOf,
  sameKind,
} from '../apiserver/meta/object-ref.ts';
import type { LiveSource, Lookup } from '../release/live/live-source.ts';
import { withoutFacts } from '../release/secret/facts.ts';
import type { JsonObject } from '../value/json.ts';
import { ServedKinds } from './served-kinds.ts';

const ABSENT: Lookup = { state: 'absent' };
const NOTHING_WRITTEN: ReadonlyMap<string, Lookup> = new Map();

/**
 * All that a forecast knows of one API server. Objects are read in bulk before the rehearsal, which then changes a
 * working copy, so that a later request sees an earlier one's result.
 */
export class Cluster {
  readonly #live = new Map<string, Lookup>();
  /** By kind, then by object. */
  readonly #written = new Map<string, Map<string, Lookup>>();
  readonly #namespacesRead = new Set<string>();
  #assumedNamespaces = new Map<string, JsonObject>();

  private constructor(
    readonly source: LiveSource,
    readonly kinds: ServedKinds,
  ) {}

  /** A cluster that knows the kinds of these manifests. */
  static async open(source: LiveSource, manifests: readonly JsonObject[]): Promise<Cluster> {
    return new Cluster(source, await ServedKinds.load(source, manifests));
  }

  /** Reads these objects and their Namespaces. */
  async read(refs: readonly ObjectRef[]): Promise<void> {
    const namespaces = [...new Set(refs.map(({ namespace }) => namespace))].filter(Boolean).map(namespaceRef);
    const wanted = new Map([...refs, ...namespaces].map((ref) => [refKey(ref), ref]));
    for (const key of this.#live.keys()) wanted.delete(key);
    const lookups = await this.source.read([...wanted.values()]);
    if (lookups.length !== wanted.size) throw new Error('the live source left objects unanswered');
    for (const [index, key] of [...wanted.keys()].entries()) this.#live.set(key, asInCluster(lookups[index] ?? ABSENT));
    for (const { name } of [...namespaces, ...refs.filter((ref) => sameKind(ref, NAMESPACE))])
      this.#namespacesRead.add(name);
  }

  /** The names of the Namespaces that have been read. */
  get namespacesRead(): string[] {
    return [...this.#namespacesRead];
  }

  /** Whether the live cluster is known to lack a namespace, and so all that could be in it. */
  isNewNamespace(name: string): boolean {
    return this.#live.get(refKey(namespaceRef(name)))?.state === 'absent';
  }

  /** An object as it was before the rehearsal. It must have been read. */
  live(ref: ObjectRef): Lookup {
    const found = this.#live.get(refKey(ref));
    if (!found) throw new Error(`${refKey(ref)} was not read`);
    if (found.state !== 'unknown' || found.cause !== 'uncovered') return found;
    // A listing cannot cover what does not exist yet.
    const lacksNamespace = ref.namespace !== '' && this.live(namespaceRef(ref.namespace)).state === 'absent';
    return lacksNamespace || this.kinds.isNew(ref) ? ABSENT : found;
  }

  /** An object as the requests so far have left it. */
  current(ref: ObjectRef): Lookup {
    return this.writtenOf(ref).get(refKey(ref)) ?? this.live(ref);
  }

  /** The objects of a kind that requests have written or deleted, by their keys. */
  writtenOf(kind: GroupKind): ReadonlyMap<string, Lookup> {
    return this.#written.get(kindKey(kind)) ?? NOTHING_WRITTEN;
  }

  /** The Namespace that a new object would meet. */
  namespace(name: string): Lookup {
    const found = this.current(namespaceRef(name));
    const assumed = found.state === 'present' ? undefined : this.#assumedNamespaces.get(name);
    return assumed ? { state: 'present', object: assumed } : found;
  }

  /** Records a request's result. No object is a deletion. */
  store(ref: ObjectRef, object: JsonObject | undefined): void {
    const ofKind = this.#written.get(kindKey(ref)) ?? new Map<string, Lookup>();
    this.#written.set(kindKey(ref), ofKind.set(refKey(ref), object ? { state: 'present', object } : ABSENT));
    if (object && sameKind(ref, CRD)) this.kinds.define(object);
  }

  /** Runs `work` as if the Namespaces among these manifests were deployed. What it assumes meanwhile is forgotten too. */
  async supposingNamespaces(manifests: readonly JsonObject[], work: () => Promise<unknown>): Promise<void> {
    const assumed = new Map(this.#assumedNamespaces);
    for (const manifest of manifests) if (sameKind(refOf(manifest), NAMESPACE)) this.assume(manifest);
    await work();
    this.#assumedNamespaces = assumed;
  }

  /** Lets other objects rely on a Namespace or a CRD that is deployed, but whose own write is not rehearsed. */
  assume(manifest: JsonObject): void {
    const ref = refOf(manifest);
    if (sameKind(ref, NAMESPACE)) this.#assumedNamespaces.set(ref.name, manifest);
    else if (sameKind(ref, CRD) && !this.kinds.isDefined(customKindOf(manifest))) this.kinds.define(manifest);
  }
}

/** A deployment that replaces a Secret would otherwise seem to remove its facts. */
function asInCluster(lookup: Lookup): Lookup {
  return lookup.state === 'present' ? { ...lookup, object: withoutFacts(lookup.object) } : lookup;
}

export function objectOf(lookup: Lookup): JsonObject | undefined {
  return lookup.state === 'present' ? lookup.object : undefined;
}
