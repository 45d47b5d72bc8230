import { FieldSet } from '../apiserver/fields/field-set.ts';
import { fieldPath, fieldStep, type Path } from '../apiserver/fields/path.ts';
import { APPLIED_HASH, LAST_APPLIED } from '../apiserver/meta/object-ref.ts';
import { type Owner, ownersOf } from '../apiserver/ownership/owner.ts';
import { groupedBy } from '../value/grouping.ts';
import type { JsonObject } from '../value/json.ts';
import { isSecret } from './secret/digest.ts';

export const LAST_APPLIED_PATH: Path = fieldPath('metadata', 'annotations', LAST_APPLIED);
export const STAMP_PATH: Path = fieldPath('metadata', 'annotations', APPLIED_HASH);

const NEVER_DRIFT = FieldSet.of([fieldPath('status'), LAST_APPLIED_PATH, STAMP_PATH]);
/** Any writer of a first label or annotation owns the map too, which says nothing of its own. */
const METADATA_MAPS = FieldSet.of([fieldPath('metadata', 'annotations'), fieldPath('metadata', 'labels')]);
const STRING_DATA = fieldStep('stringData');

/** Those of a manager's fields that can drift. */
export function watchedFields(fields: FieldSet, object: JsonObject): FieldSet {
  return storedFields(fields.withoutSubtrees(NEVER_DRIFT).difference(METADATA_MAPS), object);
}

/** An applier of a Secret's `stringData` owns those keys, but the server keeps the values under `data`. */
export function storedFields(fields: FieldSet, object: JsonObject): FieldSet {
  if (!fields.children.has(STRING_DATA) || !isSecret(object)) return fields;
  const asData = FieldSet.node(false, new Map([[fieldStep('data'), fields.child(STRING_DATA)]]));
  return fields.withoutSubtrees(FieldSet.of([[STRING_DATA]])).union(asData);
}

/** The object's managedFields entries, cut down to the fields that can drift. */
export function watchedOwners(object: JsonObject | undefined): Owner[] {
  if (!object) return [];
  return ownersOf(object)
    .filter(({ subresource }) => subresource !== 'status')
    .map((owner) => ({ ...owner, fields: watchedFields(owner.fields, object) }))
    .filter(({ fields }) => !fields.isEmpty);
}

export function fieldsOwnedBy(owners: readonly Owner[]): FieldSet {
  return unionOf(owners.map(({ fields }) => fields));
}

/** Halving keeps the work near linear when there are hundreds of managers. */
function unionOf(sets: readonly FieldSet[]): FieldSet {
  if (sets.length <= 1) return sets[0] ?? FieldSet.EMPTY;
  const half = sets.length >> 1;
  return unionOf(sets.slice(0, half)).union(unionOf(sets.slice(half)));
}

export function byManager(owners: readonly Owner[]): Map<string, Owner[]> {
  return groupedBy(owners, ({ manager }) => manager);
}
