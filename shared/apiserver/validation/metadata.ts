import meta from '../generated/meta.ts';
import type { Json, JsonObject } from '../../value/json.ts';
import type { FieldError } from '../meta/status.ts';
import { roundTrip } from '../schema/round-trip.ts';
import type { Schema } from '../schema/schema.ts';
import { TypeCatalog } from '../schema/type-catalog.ts';
import { Cursor } from './cursor.ts';
import { dnsLabel, dnsSubdomain, type Format, qualifiedName } from './formats.ts';
import { checkImmutable } from './immutable.ts';
import { checkAnnotations, checkLabels } from './labels.ts';

const { structs } = meta();
const OBJECT_META = new TypeCatalog(
  (name) => structs[name],
  () => undefined,
).struct('meta.v1.ObjectMeta');

export const METADATA_SCHEMA: Schema = OBJECT_META.schema;

/** Metadata as the server reads it, without unknown fields and zero values. `at` is its path, for errors and warnings. */
export function decodeMetadata(metadata: Json, onUnknownField?: (path: string) => void, at = 'metadata'): JsonObject {
  return roundTrip(metadata, OBJECT_META, { at, onUnknownField });
}

/** The faults of decoded metadata. `old` is the stored metadata, in an update. */
export function validateMetadata(
  metadata: JsonObject,
  old?: JsonObject,
  { at = 'metadata', name = dnsSubdomain } = {},
): FieldError[] {
  const errors: FieldError[] = [];
  checkMetadata(Cursor.on(metadata, errors, at), old && Cursor.on(old), name);
  return errors;
}

export function checkMetadata(metadata: Cursor, old: Cursor | undefined, nameFormat: Format): void {
  // A suffix will follow the prefix, so it may end in a dash.
  metadata
    .get('generateName')
    .unlessEmpty()
    ?.is((prefix) => nameFormat(prefix.replace(/.-$/, 'a')));
  metadata.get('name').required('name or generateName is required')?.is(nameFormat);
  metadata.get('namespace').unlessEmpty()?.is(dnsLabel);
  metadata.get('generation').atLeast(0);
  checkLabels(metadata.get('labels'));
  checkAnnotations(metadata.get('annotations'));
  if (metadata.has('ownerReferences')) checkOwnerReferences(metadata.get('ownerReferences'));
  if (metadata.has('finalizers')) checkFinalizers(metadata.get('finalizers'), old);
  if (old) checkImmutable(metadata, old, 'uid', 'deletionTimestamp', 'deletionGracePeriodSeconds');
}

function checkOwnerReferences(references: Cursor): void {
  for (const { value } of references.items) {
    const reference = references.holding(value);
    const apiVersion = reference.get('apiVersion');
    if (!/^(?:[^/]*\/)?[^/]+$/.test(apiVersion.text)) apiVersion.invalid('version must not be empty');
    for (const key of ['kind', 'name', 'uid']) {
      if (reference.get(key).isEmpty) reference.get(key).invalid('must not be empty');
    }
    if (apiVersion.text === 'v1' && reference.get('kind').text === 'Event')
      reference.invalid('an Event cannot be an owner');
  }
  if (references.items.filter((reference) => reference.get('controller').isTrue).length > 1) {
    references.invalid('Only one reference can have Controller set to true');
  }
}

function checkFinalizers(finalizers: Cursor, old: Cursor | undefined): void {
  const names = finalizers.texts;
  for (const name of names) finalizers.holding(name).is(qualifiedName);
  if (names.includes('orphan') && names.includes('foregroundDeletion')) {
    finalizers.invalid('finalizer orphan and foregroundDeletion cannot be both set');
  }
  if (!old?.has('deletionTimestamp')) return;
  const known = new Set(old.get('finalizers').texts);
  const added = names.filter((name) => !known.has(name));
  if (added.length > 0) {
    finalizers.forbidden(
      `no new finalizers can be added if the object is being deleted, found new finalizers ${added.join(', ')}`,
    );
  }
}
