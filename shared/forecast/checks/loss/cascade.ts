// What Kubernetes deletes along with the objects that a change deletes.
import { customKindOf } from '../../../apiserver/custom/definition.ts';
import {
  CRD,
  kindKey,
  namespaceRef,
  type ObjectRef,
  refKey,
  refOf,
  sameKind,
} from '../../../apiserver/meta/object-ref.ts';
import { CLAIM } from '../../../cluster/admission/kinds.ts';
import { objectOf } from '../../../cluster/cluster.ts';
import { FLUX_OWNERS, fluxOwnersOf, goesWith } from '../../../tools/flux/pruning.ts';
import { groupedBy, keptIn } from '../../../value/grouping.ts';
import { getIn, type JsonObject, objectsIn, stringIn } from '../../../value/json.ts';
import { whenReady } from '../../../value/on-demand.ts';
import type { Findings } from '../../findings/findings.ts';
import type { ReleaseObject } from '../../rehearse/release-objects.ts';
import type { RehearsedChange } from '../check.ts';

/** An object that the change deletes, for good or to make it again. */
export interface Deletion {
  readonly subject: ReleaseObject;
  readonly live: JsonObject;
}

interface Claims {
  /** By the `refKey` of the deletion that takes them along, or by the empty text if none does. */
  readonly byCause: ReadonlyMap<string, readonly JsonObject[]>;
  readonly gap: string | undefined;
}

export class Cascade {
  readonly #byRef: ReadonlyMap<string, Deletion>;
  readonly #byDefinedKind: ReadonlyMap<string, Deletion>;
  readonly #remakesAny: boolean;
  readonly #isAllNamespaced: boolean;
  readonly #claims = new Map<string, Promise<Claims>>();

  private constructor(
    readonly deletions: readonly Deletion[],
    private readonly change: RehearsedChange,
  ) {
    const definitions = deletions.filter(({ subject }) => sameKind(subject.ref, CRD));
    this.#byRef = new Map(deletions.map((each) => [refKey(each.subject.ref), each]));
    this.#byDefinedKind = new Map(definitions.map((each) => [kindKey(customKindOf(each.live)), each]));
    this.#remakesAny = deletions.some((deletion) => this.remakesDeployer(deletion));
    this.#isAllNamespaced = deletions.every(({ subject }) => subject.ref.namespace);
  }

  static async of(change: RehearsedChange): Promise<Cascade> {
    const deletions = [...change.objects]
      .filter(([, found]) => isDeleted(found))
      .map(async ([subject]) => {
        const live = objectOf(await change.before.get(subject.ref));
        return live && !isTerminating(live) ? [{ subject, live }] : [];
      });
    return new Cascade((await Promise.all(deletions)).flat(), change);
  }

  /** Whether the change itself deletes it. */
  deletes(ref: ObjectRef): boolean {
    return this.#byRef.has(refKey(ref));
  }

  /** The live claims of one namespace or, with the empty name, of all. */
  claimsIn(namespace: string): Promise<Claims> {
    return keptIn(this.#claims, namespace, async () => {
      const { objects, gap } = await this.change.before.list(CLAIM, namespace);
      const claims = objects.filter((claim) => !isTerminating(claim));
      const keyed = claims.map(async (claim) => {
        const cause = await this.causeOf(claim);
        return [claim, cause ? refKey(cause.subject.ref) : ''] as const;
      });
      const causes = new Map(await Promise.all(keyed));
      return { byCause: groupedBy(claims, (claim) => causes.get(claim) ?? ''), gap };
    });
  }

  /** The deletion that takes a live object along: that of its Namespace, of its CRD, or of the last of its owners. */
  async causeOf(object: JsonObject, seen: readonly string[] = []): Promise<Deletion | undefined> {
    const ref = refOf(object);
    if (seen.includes(refKey(ref))) return undefined;
    const path = [...seen, refKey(ref)];
    const direct = this.#byRef.get(refKey(ref)) ?? this.#byDefinedKind.get(kindKey(ref));
    const whole = direct ?? (await this.#causeOfNamespace(ref.namespace, path));
    if (whole) return whole;
    const remade = await this.#causeOfDeployer(object, path);
    if (remade) return remade;
    const owners = objectsIn(object, 'metadata', 'ownerReferences');
    const causes = await Promise.all(owners.map((owner) => this.#causeOfOwner(owner, ref.namespace, path)));
    // The garbage collector spares an object that has another owner.
    return causes.every(Boolean) ? causes[0] : undefined;
  }

  /** The rehearsal has what a deleted Flux object takes along, but not what goes with one that is only made again. */
  async #causeOfDeployer(object: JsonObject, path: readonly string[]): Promise<Deletion | undefined> {
    if (!this.#remakesAny) return undefined;
    for (const ref of fluxOwnersOf(object)) {
      const owner = objectOf(await this.change.before.get(ref));
      const cause = owner && goesWith(object, owner) ? await this.causeOf(owner, path) : undefined;
      if (cause && this.remakesDeployer(cause)) return cause;
    }
    return undefined;
  }

  /** Whether it is a Kustomization or HelmRelease that may be made again. Its objects can be in any namespace. */
  remakesDeployer({ subject }: Deletion): boolean {
    return FLUX_OWNERS.some((kind) => sameKind(kind, subject.ref)) && mayBeKept(this.change.objects.get(subject));
  }

  /** Only an object outside all namespaces can be one, or own one. */
  async #causeOfNamespace(name: string, path: readonly string[]): Promise<Deletion | undefined> {
    if (!name || this.#isAllNamespaced) return undefined;
    const namespace = objectOf(await this.change.before.get(namespaceRef(name)));
    return namespace && this.causeOf(namespace, path);
  }

  async #causeOfOwner(
    reference: JsonObject,
    namespace: string,
    path: readonly string[],
  ): Promise<Deletion | undefined> {
    const named = { ...refOf(reference), name: stringIn(reference, 'name') ?? '' };
    const { objects } = this.change.admission.surroundings;
    const isClusterWide = (await whenReady(() => objects.scopeOf(named))) === 'Cluster';
    const owner = objectOf(await this.change.before.get({ ...named, namespace: isClusterWide ? '' : namespace }));
    if (!owner) return this.#byDefinedKind.get(kindKey(named));
    return getIn(owner, 'metadata', 'uid') === reference.uid
      ? this.causeOf(owner, path)
      : this.#byDefinedKind.get(kindKey(named));
  }
}

function isDeleted({ outcome, warnings = [] }: Findings): boolean {
  return outcome === 'delete' || warnings.some(({ code }) => code === 'recreated');
}

/** Whether its deletion depends on which of two releases is deployed first. */
export function mayBeKept(found: Findings | undefined): boolean {
  return found?.warnings?.some(({ code, certain }) => code === 'recreated' && certain === false) ?? false;
}

export function isTerminating(object: JsonObject): boolean {
  return Boolean(getIn(object, 'metadata', 'deletionTimestamp'));
}
