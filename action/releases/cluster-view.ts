import {
  type GroupKind,
  kindKey,
  type ObjectRef,
  refKey,
  refOf,
  sameKind,
} from '../../shared/apiserver/meta/object-ref.ts';
import { afterApply } from '../../shared/release/declared-object.ts';
import type { LiveSource, Lookup } from '../../shared/release/live/live-source.ts';
import type { Manifest } from '../../shared/release/manifest/manifest.ts';
import type { JsonObject } from '../../shared/value/json.ts';

export const SIDES = ['base', 'head'] as const;
export type Side = (typeof SIDES)[number];
type Gap = Extract<Lookup, { state: 'unknown' }>;

/** What the renders so far say of one object. `null` is an object that the change prunes. */
export interface Rendered {
  readonly ref: ObjectRef;
  readonly base?: JsonObject;
  readonly head?: JsonObject | null;
  readonly manifests?: Partial<Record<Side, Manifest>>;
  /** Whether Argo CD may delete it and make it again. */
  readonly isRemade?: boolean;
  /** Whether the release that would prune it passes over the live object. */
  readonly spares?: (live: JsonObject) => boolean;
}

/** By the objects' keys. Each round of rendering makes a new one. */
export type Renders = ReadonlyMap<string, Rendered>;

/** An object, by its key, or a whole kind. */
export type Subject = string | GroupKind;

/** One cluster's objects as each side of the change would leave them, as far as it has been rendered. */
export class ClusterView {
  readonly name: string;
  rendered: Renders = new Map();
  readonly source: LiveSource;
  readonly #live = new Map<string, Promise<Lookup>>();
  readonly #lists = new Map<string, Promise<JsonObject[]>>();
  readonly #gaps = new Map<string, Promise<Gap | undefined>>();

  constructor(name: string, source: LiveSource) {
    this.name = name;
    this.source = source;
  }

  /** The live objects of a kind, which `get` then answers without asking again. */
  list(kind: GroupKind): Promise<JsonObject[]> {
    const listing =
      this.#lists.get(kindKey(kind)) ??
      this.source.list(kind).then((objects) => {
        for (const object of objects)
          this.#live.set(refKey(refOf(object)), Promise.resolve({ state: 'present', object }));
        return objects;
      });
    this.#lists.set(kindKey(kind), listing);
    return listing;
  }

  /** The live and the rendered objects of a kind. */
  async refsOf(kind: GroupKind): Promise<ObjectRef[]> {
    const refs = [...(await this.list(kind)).map(refOf), ...saidOf(kind, this.rendered).map(({ ref }) => ref)];
    return [...new Map(refs.map((ref) => [refKey(ref), ref])).values()];
  }

  /** Whether the renders say anything of an object, or of any of a kind. */
  isRendered(subject: Subject): boolean {
    return saidOf(subject, this.rendered).length > 0;
  }

  /** Whether they say the same of it as in an earlier round. */
  isAsIn(earlier: Renders, subject: Subject): boolean {
    const was = saidOf(subject, earlier);
    const is = saidOf(subject, this.rendered);
    return (
      was.length === is.length &&
      was.every((said, at) => (['base', 'head', 'isRemade'] as const).every((key) => said[key] === is[at]?.[key]))
    );
  }

  /** Why `list` may lack objects of this kind, or hold old ones. A name that nothing can have asks about the listing alone. */
  gapIn(kind: GroupKind): Promise<Gap | undefined> {
    const gap =
      this.#gaps.get(kindKey(kind)) ??
      this.list(kind).then(async ([first]) => {
        const found = await this.source.read([{ ...kind, namespace: '', name: '-' }, ...(first ? [refOf(first)] : [])]);
        return found.findLast((lookup) => lookup.state === 'unknown');
      });
    this.#gaps.set(kindKey(kind), gap);
    return gap;
  }

  get(side: Side | 'live', ref: ObjectRef, key = refKey(ref)): Promise<Lookup> {
    let live = this.#live.get(key);
    if (!live) {
      live = this.source.read([ref]).then(([found]) => found ?? { state: 'absent' as const });
      this.#live.set(key, live);
    }
    const said = this.rendered.get(key);
    return said && side !== 'live' ? live.then((found) => asLeftBy(side, said, found)) : live;
  }
}

function saidOf(subject: Subject, renders: Renders): readonly Rendered[] {
  if (typeof subject !== 'string') return [...renders.values()].filter(({ ref }) => sameKind(ref, subject));
  const said = renders.get(subject);
  return said ? [said] : [];
}

function asLeftBy(side: Side, { base, head, spares }: Rendered, live: Lookup): Lookup {
  if (side === 'head' && head === null)
    return live.state === 'present' && spares?.(live.object) ? live : { state: 'absent' };
  // What head adds did not exist before, unless it is live already.
  const manifest = side === 'head' ? head : base;
  if (!manifest) return live;
  return { state: 'present', object: afterApply(live.state === 'present' ? live.object : undefined, base, manifest) };
}
