import { canonicalJson, tryParseJson } from '../../value/json-text.ts';
import { type JsonObject, objectIn, stringIn, withIn } from '../../value/json.ts';
import { FieldSet } from '../fields/field-set.ts';
import { compare } from '../merge/compare.ts';
import { fieldsOf } from '../merge/fields-of.ts';
import { schemaErrors } from '../merge/schema-errors.ts';
import { LAST_APPLIED } from '../meta/object-ref.ts';
import type { Model } from './model.ts';

const ANNOTATION = ['metadata', 'annotations', LAST_APPLIED];
const ANNOTATION_BYTES = 256 * 1024;

/** The manifest of the last client-side apply, if the annotation holds one. */
export function lastApplied(object: JsonObject | undefined): JsonObject | undefined {
  return objectIn(tryParseJson(stringIn(object, ...ANNOTATION) ?? 'null'));
}

/** A manifest as it is recorded. Its annotations pass through a map of strings, which has no room for null. */
export function withoutLastApplied(manifest: JsonObject): JsonObject {
  const annotations = objectIn(manifest, 'metadata', 'annotations');
  const others = Object.entries(annotations ?? {}).filter(([key]) => key !== LAST_APPLIED);
  const texts = annotations && Object.fromEntries(others.map(([key, value]) => [key, value ?? '']));
  return withIn(manifest, ['metadata', 'annotations'], texts);
}

/** `object` with `manifest` recorded in its annotation. */
export function withLastApplied(object: JsonObject, manifest: JsonObject): JsonObject {
  return withIn(object, ANNOTATION, `${canonicalJson(withoutLastApplied(manifest))}\n`);
}

/** The fields that still have the value of the last client-side apply. The manager `kubectl` may take these unforced. */
export function unchangedSinceLastApplied(live: JsonObject, { apiVersion, schema }: Model): FieldSet {
  const manifest = lastApplied(live);
  if (manifest?.apiVersion !== apiVersion || schemaErrors(manifest, schema, 'refuse').length > 0) return FieldSet.EMPTY;
  const { added, modified, removed } = compare(manifest, live, schema);
  return fieldsOf(manifest, schema).difference(added).difference(modified).difference(removed);
}

/** Keeps an existing annotation current, so that a return to client-side apply removes the right fields. */
export function refreshLastApplied(
  object: JsonObject,
  applied: JsonObject,
  { readsNullAnnotations = true }: Model,
): JsonObject {
  if (!stringIn(object, ...ANNOTATION)) return object;
  const hidesAll = (each: JsonObject): boolean =>
    !readsNullAnnotations && Object.values(objectIn(each, 'metadata', 'annotations') ?? {}).includes(null);
  const refreshed = withLastApplied(
    object,
    hidesAll(applied) ? withIn(applied, ['metadata', 'annotations'], undefined) : applied,
  );
  const text = Object.entries(objectIn(refreshed, 'metadata', 'annotations') ?? {})
    .flat()
    .filter((part) => typeof part === 'string')
    .join('');
  return new TextEncoder().encode(text).length > ANNOTATION_BYTES ? withIn(object, ANNOTATION, undefined) : refreshed;
}
