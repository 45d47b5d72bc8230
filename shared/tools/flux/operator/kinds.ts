import type { GroupKind, ObjectRef } from '../../../apiserver/meta/object-ref.ts';
import { type JsonObject, stringIn } from '../../../value/json.ts';

export const OPERATOR_GROUP = 'fluxcd.controlplane.io';
export const OPERATOR_MANAGER = 'flux-operator';
export const RESOURCE_SET: GroupKind = { group: OPERATOR_GROUP, kind: 'ResourceSet' };
export const INPUT_PROVIDER: GroupKind = { group: OPERATOR_GROUP, kind: 'ResourceSetInputProvider' };
export const FLUX_INSTANCE: GroupKind = { group: OPERATOR_GROUP, kind: 'FluxInstance' };
/** What the labels start with that name an object's ResourceSet. */
export const SET_LABELS = `resourceset.${OPERATOR_GROUP}`;

export function operatorAnnotation(object: JsonObject | undefined, name: string): string | undefined {
  return stringIn(object, 'metadata', 'annotations', `${OPERATOR_GROUP}/${name}`);
}

export function isDisabled(object: JsonObject): boolean {
  return operatorAnnotation(object, 'reconcile')?.toLowerCase() === 'disabled';
}

/** What keeps the operator from pruning a live object. It heeds none of kustomize-controller's switches. */
export function sparedByOperator(
  live: JsonObject | undefined,
  owner: Pick<ObjectRef, 'namespace' | 'name'>,
): string | undefined {
  const isOff = (map: string): boolean =>
    stringIn(live, 'metadata', map, `${OPERATOR_GROUP}/prune`)?.toLowerCase() === 'disabled';
  if (isOff('annotations') || isOff('labels')) return `${OPERATOR_GROUP}/prune: disabled`;
  const names = (key: 'name' | 'namespace'): boolean =>
    stringIn(live, 'metadata', 'labels', `${SET_LABELS}/${key}`) === owner[key];
  return names('name') && names('namespace') ? undefined : 'its labels, which do not name this ResourceSet';
}
