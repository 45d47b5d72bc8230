// Whether a reference finds what it names, before or after the change.
import { type ObjectRef, refKey, refOf, sameKind } from '../../../apiserver/meta/object-ref.ts';
import { CLAIM, SERVICE } from '../../../cluster/admission/kinds.ts';
import type { Moment } from '../../../cluster/cluster-reader.ts';
import { objectOf } from '../../../cluster/cluster.ts';
import { matchesObject } from '../../../release/patterns.ts';
import { keptIn } from '../../../value/grouping.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../../../value/json.ts';
import type { RehearsedChange } from '../check.ts';
import type { Edit } from '../graph/graph.ts';
import { REFERENCE_GRANT } from '../graph/kinds.ts';
import type { Reference } from '../graph/references.ts';
import { Makers, type Product } from './makers.ts';
import { type Unwritten, unwrittenIn } from './unwritten.ts';

/** What a reference lacks. */
export interface Lack {
  readonly state: 'missing';
  readonly part: 'object' | 'key' | 'port' | 'grant';
  /** The edit that takes it away. None if it never was there. */
  readonly cause?: Edit;
  /** What lists the object's keys, without this one. */
  readonly maker?: ObjectRef;
  /** What could yet prevent the loss: a clause that follows "unless". */
  readonly doubt?: string;
  /** The live data does not show the object itself. */
  readonly isUnseen?: boolean;
}

export type Resolution = Lack | { readonly state: 'found' } | { readonly state: 'hidden'; readonly reason: string };

interface Made {
  readonly maker: ObjectRef;
  readonly product: Product;
}

const FOUND = { state: 'found' } as const;

export class Targets {
  readonly makers: Makers;
  readonly unwritten: Unwritten;
  /** The rehearsed edits, and those of Secrets that were not rehearsed. */
  readonly edits: readonly Edit[];
  readonly #change: RehearsedChange;
  readonly #products: Record<Moment, (Made & { readonly edit: Edit })[]>;
  readonly #listed = new Map<string, Promise<{ made: Made[]; isWhole: boolean }>>();

  constructor(change: RehearsedChange) {
    this.#change = change;
    this.makers = new Makers([...new Set(change.releases.head.flatMap(({ options }) => options.madeLater ?? []))]);
    this.unwritten = unwrittenIn(change);
    this.edits = [...change.graph.edits, ...this.unwritten.secrets.values()];
    const at = (moment: Moment): (Made & { edit: Edit })[] =>
      this.edits.flatMap((edit) => this.#madeBy(edit[moment]).map((made) => ({ ...made, edit })));
    this.#products = { before: at('before'), after: at('after') };
  }

  /** The edits whose objects make this one. */
  makersOf(ref: ObjectRef, moment: Moment): (Made & { readonly edit: Edit })[] {
    return this.#products[moment].filter(({ product }) => matchesObject(product, ref));
  }

  async resolve(reference: Reference, moment: Moment): Promise<Resolution> {
    const { to } = reference;
    if (this.makers.comesAnyway(to) || (moment === 'after' && this.unwritten.others.has(refKey(to)))) return FOUND;
    const target = await this.#target(reference, moment);
    return target.state === 'missing' ? target : ((await this.#lackOfGrant(reference, moment)) ?? target);
  }

  async #target(reference: Reference, moment: Moment): Promise<Resolution> {
    const { to, key } = reference;
    const lookup = await this.#change[moment].get(to);
    const held = this.#held(reference, objectOf(lookup), moment);
    const changed = this.makersOf(to, 'before').filter(({ product }) => moment === 'after' && !product.onlyFills);
    const [former] = changed;
    const dropsKey = changed.some(({ product: { keys } }) => key !== undefined && (keys?.includes(key) ?? true));
    const isRewritten =
      dropsKey && this.makersOf(to, 'after').some(({ product }) => product.keys && !product.onlyFills);
    if (held?.state === 'found' && !isRewritten) return held;

    const { made, isWhole } = await this.#makersAround(to, moment);
    const exists = held !== undefined && (held.state === 'found' || held.part !== 'object');
    const makers = made.filter(({ product }) => !product.onlyFills);
    const givers = (exists || makers.length > 0 || 'reason' in lookup ? made : []).filter(
      ({ product: { keys, onlyFills } }) => (key === undefined ? !onlyFills : (keys?.includes(key) ?? true)),
    );
    // No maker gives a Service the port that it lacks.
    if (held?.state === 'missing' && held.part === 'port') return held;
    if (givers.some(({ product }) => !product.isDoubtful)) return FOUND;

    const isUnseen = 'reason' in lookup;
    const doubt = givers[0] && `${givers[0].maker.kind} ${givers[0].maker.name} makes it`;
    const lister = makers.find(({ product }) => product.keys);
    if (lister) return { state: 'missing', part: 'key', maker: lister.maker, cause: former?.edit, doubt, isUnseen };
    if (held) return held.state === 'found' ? held : { doubt, ...held, isUnseen };
    if (isUnseen && !former) return { state: 'hidden', reason: lookup.reason };
    if (isUnseen) {
      // A maker that stays under another product's name may leave the old one behind.
      const goes = former?.product.isOwned && former.product.namespace !== '*' && !former.edit.after;
      return {
        state: 'missing',
        part: 'object',
        cause: former?.edit,
        doubt: goes ? doubt : 'it outlasts its maker',
        isUnseen,
      };
    }
    const unseenMaker = isWhole ? undefined : 'something that the live data does not show makes it';
    return { state: 'missing', part: 'object', cause: former?.edit, doubt: doubt ?? unseenMaker };
  }

  /** What the object itself says, live or in git. Undefined if neither has it. */
  #held(reference: Reference, live: JsonObject | undefined, moment: Moment): Lack | typeof FOUND | undefined {
    const { to, key = '' } = reference;
    const { graph } = this.#change;
    const inGit = this.unwritten.secrets.get(refKey(to));
    if (moment === 'before') {
      const object = live ?? inGit?.before;
      return object && (lackIn(object, reference) ?? FOUND);
    }
    const deletion = inGit && !inGit.after ? inGit : graph.deletionOf(to, live);
    if (deletion) return { state: 'missing', part: 'object', cause: deletion };
    if (!inGit?.after) {
      const lack = live && lackIn(live, reference);
      return lack ? { ...lack, cause: graph.editOf(to) } : live && FOUND;
    }
    const lack = lackIn(inGit.after, reference);
    const wasInGit = inGit.before && !lackIn(inGit.before, reference);
    if (!lack || (!wasInGit && live && !lackIn(live, reference))) return FOUND;
    // Only Flux moves `stringData` into `data` before it applies, and so takes such a key away.
    const mayStay = getIn(inGit.before, 'stringData', key) !== undefined && inGit.release.id.kind !== 'Kustomization';
    return { ...lack, cause: inGit, ...(mayStay && { doubt: 'the live Secret keeps the key' }) };
  }

  async #makersAround(ref: ObjectRef, moment: Moment): Promise<{ made: Made[]; isWhole: boolean }> {
    const { graph } = this.#change;
    const { made, isWhole } = await keptIn(this.#listed, `${moment} ${refKey({ ...ref, name: '' })}`, async () => {
      const { near, clusterWide } = this.makers.kindsFor(ref);
      const listings = await Promise.all([
        graph.list(near, ref.namespace, moment),
        graph.list(clusterWide, '', moment),
      ]);
      const unwritten = moment === 'after' ? this.#unwrittenObjects() : [];
      return {
        made: [...listings.flatMap(({ objects }) => objects), ...unwritten].flatMap((maker) => this.#madeBy(maker)),
        isWhole: listings.every(({ gap }) => gap === undefined),
      };
    });
    const own = this.#madeBy(objectOf(await this.#change[moment].get(ref))).filter(({ product }) => product.onlyFills);
    const edited = this.makersOf(ref, moment).filter(({ maker }) => refKey(maker) !== refKey(ref));
    const filled = this.makersOf(ref, moment).filter(({ product }) => product.onlyFills);
    const around = made.filter(({ product }) => matchesObject(product, ref));
    return { made: [...edited, ...filled, ...own, ...around], isWhole };
  }

  #unwrittenObjects(): JsonObject[] {
    return [...this.#change.objects.keys()]
      .filter(({ ref }) => this.unwritten.others.has(refKey(ref)))
      .map(({ ref, manifest: { object } }) => ({
        ...object,
        metadata: { ...objectIn(object, 'metadata'), namespace: ref.namespace },
      }));
  }

  #madeBy(maker: JsonObject | undefined): Made[] {
    return maker ? this.makers.productsOf(maker).map((product) => ({ maker: refOf(maker), product })) : [];
  }

  /** A route reaches another namespace only where a ReferenceGrant there allows it. */
  async #lackOfGrant({ use, from, to }: Reference, moment: Moment): Promise<Resolution | undefined> {
    const route = refOf(from);
    if (use !== 'route' || route.namespace === to.namespace) return undefined;
    const { graph, objects } = this.#change;
    const allows = (grant: JsonObject | undefined): boolean =>
      objectsIn(grant, 'spec', 'from').some(
        ({ group, kind, namespace }) => group === route.group && kind === route.kind && namespace === route.namespace,
      ) &&
      objectsIn(grant, 'spec', 'to').some(
        ({ group, kind, name }) => !group && kind === SERVICE.kind && (name || to.name) === to.name,
      );
    const isHere = (ref: ObjectRef): boolean => sameKind(ref, REFERENCE_GRANT) && ref.namespace === to.namespace;
    const { objects: grants, gap } = await graph.list([REFERENCE_GRANT], to.namespace, moment);
    const isInGit = [...objects.keys()].some(
      ({ ref, manifest, leavesGit }) => moment === 'after' && !leavesGit && isHere(ref) && allows(manifest.object),
    );
    if (isInGit || grants.some(allows)) return undefined;
    if (gap !== undefined) return { state: 'hidden', reason: gap };
    const cause = graph.edits.find(({ ref, before }) => isHere(ref) && allows(before));
    // A mesh's route is attached to a Service, and needs no grant.
    const isOfMesh = objectsIn(from, 'spec', 'parentRefs').some(({ kind }) => kind === SERVICE.kind);
    return isOfMesh ? undefined : { state: 'missing', part: 'grant', cause };
  }
}

/** Variables are read from `data` alone. */
export function keysOf(object: JsonObject | undefined, use?: Reference['use']): string[] {
  const maps = ['data', 'stringData', ...(use === 'env' ? [] : ['binaryData'])];
  return maps.flatMap((map) => Object.keys(objectIn(object, map) ?? {}));
}

function lackIn(object: JsonObject, { to, use, key, port }: Reference): Lack | undefined {
  if (sameKind(to, CLAIM) && getIn(object, 'metadata', 'deletionTimestamp'))
    return { state: 'missing', part: 'object' };
  if (key !== undefined && !keysOf(object, use).includes(key)) {
    const isBlank = keysOf(object).length === 0;
    return { state: 'missing', part: 'key', ...(isBlank && { doubt: 'something fills it in later' }) };
  }
  if (port === undefined || stringIn(object, 'spec', 'type') === 'ExternalName') return undefined;
  const has = objectsIn(object, 'spec', 'ports').some((each) => each.port === port || each.name === port);
  return has ? undefined : { state: 'missing', part: 'port' };
}
