// Who refers to what, before and after a change. Nothing is read until a check asks, and then only near the change.
import { customKindOf } from '../../../apiserver/custom/definition.ts';
import {
  CRD,
  type GroupKind,
  kindKey,
  namespaceRef,
  type ObjectRef,
  refKey,
  refOf,
  sameKind,
} from '../../../apiserver/meta/object-ref.ts';
import type { ResourceType } from '../../../apiserver/schema/resource-type.ts';
import { POD } from '../../../cluster/admission/kinds.ts';
import type { Admission } from '../../../cluster/admission/admission.ts';
import type { ClusterView, Listed, Moment } from '../../../cluster/cluster-reader.ts';
import { type Cluster, objectOf } from '../../../cluster/cluster.ts';
import type { Release } from '../../../release/release.ts';
import { keptIn } from '../../../value/grouping.ts';
import { compareText, type JsonObject } from '../../../value/json.ts';
import type { SentRequest } from '../../rehearse/rehearser.ts';
import { ARGO_ROLLOUT, isCustom, WORKLOAD_KINDS } from './kinds.ts';
import { type Reference, referencesOf, referencesOfPods } from './references.ts';
import { lenderOf, ownersIn, type PodTemplate, templateOf } from './templates.ts';

/** All that the change does to one object. A new one has no `before`, and a deleted one no `after`. */
export interface Edit {
  readonly release: Release;
  readonly ref: ObjectRef;
  readonly type: ResourceType;
  readonly before?: JsonObject;
  readonly after?: JsonObject;
}

/** A workload that the change writes or deletes. */
export interface TemplateEdit {
  /** Of the workload, or of the one that lends it its template. */
  readonly edit: Edit;
  readonly before?: PodTemplate;
  readonly after?: PodTemplate;
}

export interface References {
  readonly references: readonly Reference[];
  readonly gap: string | undefined;
}

interface Rehearsed extends Record<Moment, ClusterView> {
  readonly requests: readonly SentRequest[];
  readonly admission: Admission;
}

export class Graph {
  /** In the order of their first writes. */
  readonly edits: readonly Edit[];
  readonly #edits = new Map<string, Edit>();
  readonly #change: Rehearsed;
  readonly #cluster: Cluster;
  readonly #deletedKinds = new Map<string, Edit>();
  readonly #unserved = new Map<string, Promise<boolean>>();
  readonly #templates = new Map<string, Promise<{ templates: PodTemplate[]; gap: string | undefined }>>();
  readonly #listings = new Map<string, Promise<Listed>>();
  readonly #references = new Map<string, Promise<References>>();
  #templateEdits: Promise<readonly TemplateEdit[]> | undefined;

  constructor(change: Rehearsed) {
    this.#change = change;
    this.#cluster = change.admission.surroundings.cluster;
    for (const { release, ref, type, old, object } of change.requests) {
      const { before } = this.#edits.get(refKey(ref)) ?? { before: old };
      const edit = { release, ref, type, before, after: object };
      this.#edits.set(refKey(ref), edit);
      if (before && !object && sameKind(ref, CRD)) this.#deletedKinds.set(kindKey(customKindOf(before)), edit);
    }
    this.edits = [...this.#edits.values()];
  }

  editOf(ref: ObjectRef): Edit | undefined {
    return this.#edits.get(refKey(ref));
  }

  /** The deletion that removes an object: its own, or that of its Namespace, its CRD or its last owner. */
  deletionOf(ref: ObjectRef, object?: JsonObject): Edit | undefined {
    const deleted = (each: ObjectRef): Edit | undefined => {
      const edit = this.editOf(each);
      return edit?.after ? undefined : edit;
    };
    const owners = (object ? ownersIn(object) : []).map(
      (owner) => this.deletionOf(owner) ?? deleted({ ...owner, namespace: '' }),
    );
    return (
      deleted(ref) ??
      deleted(namespaceRef(ref.namespace)) ??
      this.#deletedKinds.get(kindKey(ref)) ??
      (owners.every(Boolean) ? owners[0] : undefined)
    );
  }

  /** The objects of these kinds in one namespace or, with none given, in all. What goes with a deletion is not there `after`. */
  list(kinds: readonly GroupKind[], namespace: string, moment: Moment): Promise<Listed> {
    return keptIn(this.#listings, keyOf(kinds, namespace, moment), () => this.#list(kinds, namespace, moment));
  }

  async #list(kinds: readonly GroupKind[], namespace: string, moment: Moment): Promise<Listed> {
    const unserved = await this.#areUnserved(kinds);
    const served = kinds.filter((_, index) => !unserved[index]);
    const listings = await Promise.all(served.map((kind) => this.#change[moment].list(kind, namespace)));
    const objects = listings
      .flatMap(({ objects }) => objects.toSorted((a, b) => compareText(refKey(refOf(a)), refKey(refOf(b)))))
      .filter((object) => moment === 'before' || !this.deletionOf(refOf(object), object));
    // A mirror leaves ReplicaSets out, and their Deployments stand for them.
    return { objects, gap: listings.find(({ gap }, index) => gap && served[index]?.kind !== 'ReplicaSet')?.gap };
  }

  /** Of every workload in a namespace, and of the change's bare Pods. */
  templates(namespace: string, moment: Moment): Promise<{ templates: PodTemplate[]; gap: string | undefined }> {
    return keptIn(this.#templates, `${moment} ${namespace}`, async () => {
      const { objects, gap } = await this.list(WORKLOAD_KINDS, namespace, moment);
      const pods = this.edits.flatMap((edit) =>
        sameKind(edit.ref, POD) && edit.ref.namespace === namespace ? [edit[moment]] : [],
      );
      const templates = await Promise.all([...objects, ...pods].map((object) => this.templateOf(object, moment)));
      return { templates: templates.flatMap((template) => template ?? []), gap };
    });
  }

  async templateOf(object: JsonObject | undefined, moment: Moment): Promise<PodTemplate | undefined> {
    const lender = object && lenderOf(object);
    return object && templateOf(object, lender && objectOf(await this.#change[moment].get(lender)));
  }

  /** The workloads that the change writes or deletes, and the Argo Rollouts that use their templates. */
  templateEdits(): Promise<readonly TemplateEdit[]> {
    return (this.#templateEdits ??= this.#findTemplateEdits());
  }

  async #findTemplateEdits(): Promise<TemplateEdit[]> {
    const pair = async (edit: Edit, old?: JsonObject, next?: JsonObject): Promise<TemplateEdit[]> => {
      const [before, after] = await Promise.all([this.templateOf(old, 'before'), this.templateOf(next, 'after')]);
      return before || after ? [{ edit, before, after }] : [];
    };
    const all = this.edits.map(async (edit) => {
      const own = await pair(edit, edit.before, edit.after);
      // A Deployment that lends its template is scaled to zero.
      if (!own[0]?.after?.isIdle) return own;
      const borrowers = (await this.list([ARGO_ROLLOUT], edit.ref.namespace, 'after')).objects.filter((rollout) => {
        const lender = lenderOf(rollout);
        return lender && refKey(lender) === refKey(edit.ref) && !this.editOf(refOf(rollout));
      });
      return [...own, ...(await Promise.all(borrowers.map((rollout) => pair(edit, rollout, rollout)))).flat()];
    });
    return (await Promise.all(all)).flat();
  }

  /** What an object names. A workload that makes no Pod needs nothing. */
  async #referencesFrom(object: JsonObject, moment: Moment): Promise<readonly Reference[]> {
    const template = await this.templateOf(object, moment);
    if (template) return template.isIdle ? [] : referencesOfPods(template);
    return referencesOf(object);
  }

  /** What the objects of these kinds name. */
  referencesIn(kinds: readonly GroupKind[], namespace: string, moment: Moment): Promise<References> {
    return keptIn(this.#references, keyOf(kinds, namespace, moment), async () => {
      const { objects, gap } = await this.list(kinds, namespace, moment);
      const references = await Promise.all(objects.map((object) => this.#referencesFrom(object, moment)));
      return { references: references.flat(), gap };
    });
  }

  /** One read tells which custom kinds the cluster lacks, which spares a listing for each. */
  #areUnserved(wanted: readonly GroupKind[]): Promise<boolean[]> {
    const { kinds, source } = this.#cluster;
    const open = wanted.filter(
      (kind) =>
        !this.#unserved.has(kindKey(kind)) &&
        isCustom(kind) &&
        !kinds.isDefined(kind) &&
        !kinds.server.discovered(kind),
    );
    const definitions = open.length > 0 ? source.definitions(open) : undefined;
    for (const [index, kind] of open.entries())
      this.#unserved.set(
        kindKey(kind),
        Promise.resolve(definitions).then((all) => all?.[index]?.state === 'absent'),
      );
    return Promise.all(wanted.map(async (kind) => this.#unserved.get(kindKey(kind)) ?? false));
  }
}

function keyOf(kinds: readonly GroupKind[], namespace: string, moment: Moment): string {
  return `${kinds.map(kindKey).join()} ${namespace} ${moment}`;
}
