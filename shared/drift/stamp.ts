import { refOf } from '../api/object-ref.ts';
import { APPLIED_HASH } from '../deployers/fieldgate.ts';
import { FieldSet } from '../fields/field-set.ts';
import { ownersOf } from '../ownership/owner.ts';
import { isCeded } from '../plan/ceding.ts';
import type { Located } from '../plan/changes.ts';
import type { CedeRule } from '../plan/options.ts';
import type { Drift } from '../report/report.ts';
import type { Schema } from '../schema/schema.ts';
import { isSecret } from '../secret/digest.ts';
import { maskSecret } from '../secret/mask.ts';
import { isObject, type JsonObject, stringIn, withIn } from '../value/json.ts';
import { captureValues, hashValues } from './owned-values.ts';
import { fieldsOwnedBy, STAMP_PATH, watchedOwners } from './watched-fields.ts';

const STAMP_KEYS = ['metadata', 'annotations', APPLIED_HASH];

export function stampOf(object: JsonObject | undefined): string | undefined {
  return stringIn(object, ...STAMP_KEYS);
}

export function withStamp(object: JsonObject, stamp: string | undefined): JsonObject {
  return withIn(object, STAMP_KEYS, stamp);
}

/** The manager that applied the stamp. A stamp that a controller has copied, as to a ReplicaSet, has none. */
export function stampedBy(object: JsonObject): string | undefined {
  if (stampOf(object) === undefined) return undefined;
  return ownersOf(object).find(({ operation, fields }) => operation === 'Apply' && fields.has(STAMP_PATH))?.manager;
}

/**
 * The hash of the live fields that a manager has applied, but for ceded ones. An edit changes it twice over: the value
 * differs, and the field leaves the manager. A Secret's values are left out, since anyone who could read the annotation
 * could otherwise test guesses against it.
 */
export function appliedHash(live: JsonObject, manager: string, schema: Schema, cede: readonly CedeRule[] = []): string {
  const ref = refOf(live);
  const applied = fieldsOwnedBy(
    watchedOwners(live).filter(
      (owner) => owner.manager === manager && owner.operation === 'Apply' && !owner.subresource,
    ),
  );
  const ceded = cede.length > 0 ? applied.paths().filter((path) => isCeded(cede, ref, path)) : [];
  const shown = isSecret(live) ? maskSecret(live) : live;
  return hashValues(captureValues(isObject(shown) ? shown : {}, applied.difference(FieldSet.of(ceded)), schema));
}

/** A hash tells that some applied field has changed, but not which. */
export function stampDrift(
  live: JsonObject,
  manager: string,
  schema: Schema,
  cede?: readonly CedeRule[],
): Located<Drift>[] {
  const stamp = stampOf(live);
  // Without the rules too, since one may have been added after the apply.
  const matches = stamp === appliedHash(live, manager, schema, cede) || stamp === appliedHash(live, manager, schema);
  return matches ? [] : [{ path: [], type: 'changed' }];
}
