import { type GroupKind, type ObjectRef, refOf } from '../../apiserver/meta/object-ref.ts';
import { getIn, type JsonObject, stringIn } from '../../value/json.ts';
import { HELM_GROUP, KUSTOMIZE_GROUP } from './references.ts';

export const FLUX_OWNERS: readonly GroupKind[] = [
  { group: KUSTOMIZE_GROUP, kind: 'Kustomization' },
  { group: HELM_GROUP, kind: 'HelmRelease' },
];
const SPARING = { prune: 'disabled', reconcile: 'disabled', ssa: 'Ignore' };

/** A switch works as a label or an annotation, and its value in any case. */
export function hasSwitch(object: JsonObject | undefined, key: string, value: string): boolean {
  return ['labels', 'annotations'].some(
    (map) => stringIn(object, 'metadata', map, key)?.toLowerCase() === value.toLowerCase(),
  );
}

/** Whether a Kustomization's objects are deleted with it. */
export function prunesOnDeletion(kustomization: JsonObject): boolean {
  const policy = stringIn(kustomization, 'spec', 'deletionPolicy') ?? 'MirrorPrune';
  return policy === 'MirrorPrune' ? getIn(kustomization, 'spec', 'prune') === true : policy !== 'Orphan';
}

/** What keeps a live object from being pruned by that Kustomization, if one is known. */
export function sparedBy(
  live: JsonObject | undefined,
  owner?: Pick<ObjectRef, 'namespace' | 'name'>,
): string | undefined {
  const found = Object.entries(SPARING).find(([key, value]) => hasSwitch(live, `${KUSTOMIZE_GROUP}/${key}`, value));
  if (found) return `${KUSTOMIZE_GROUP}/${found.join(': ')}`;
  const names = (key: 'name' | 'namespace'): boolean =>
    stringIn(live, 'metadata', 'labels', `${KUSTOMIZE_GROUP}/${key}`) === owner?.[key];
  return owner && !(names('name') && names('namespace'))
    ? 'its labels, which do not name this Kustomization'
    : undefined;
}

/** The Kustomization or HelmRelease that a live object's labels name. */
export function fluxOwnersOf(live: JsonObject): ObjectRef[] {
  return FLUX_OWNERS.flatMap((kind) => {
    const [name, namespace] = ['name', 'namespace'].map((key) =>
      stringIn(live, 'metadata', 'labels', `${kind.group}/${key}`),
    );
    return name && namespace ? { ...kind, namespace, name } : [];
  });
}

/** Whether deleting that owner deletes a live object. */
export function goesWith(live: JsonObject, owner: JsonObject): boolean {
  if (getIn(owner, 'spec', 'suspend') === true) return false;
  if (refOf(owner).group === HELM_GROUP)
    return stringIn(live, 'metadata', 'annotations', 'helm.sh/resource-policy') !== 'keep';
  return prunesOnDeletion(owner) && sparedBy(live) === undefined;
}
