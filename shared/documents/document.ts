import { FieldSet } from '../apiserver/fields/field-set.ts';
import { pathOfPointer } from '../apiserver/merge/place.ts';
import { ownersOf, withOwners } from '../apiserver/ownership/owner.ts';
import { SCHEMALESS } from '../apiserver/schema/schema.ts';
import { getIn, isEmpty, isObject, type JsonObject, listIn, objectsIn, stringIn, withIn } from '../value/json.ts';
import { MODEL } from './apply.ts';
import { pointerOf } from './pointer.ts';

// A document is stored with Kubernetes' managedFields, which is what baselines and history read. The API has pointers.

export const OWNED_METADATA: readonly string[] = ['labels', 'annotations'];

/** The part of a document, or of a body, that managers own. */
export function contentOf(document: JsonObject | undefined): JsonObject {
  const places = [...OWNED_METADATA.map((key) => ['metadata', key]), ['spec']];
  const content = places.reduce<JsonObject>((part, keys) => withIn(part, keys, getIn(document, ...keys)), {});
  return isObject(content.spec) && isEmpty(content.spec) ? withIn(content, ['spec'], undefined) : content;
}

export function stackOf(document: JsonObject | undefined): string | undefined {
  return stringIn(document, 'metadata', 'stack');
}

export function resourceVersionOf(document: JsonObject | undefined): string | undefined {
  return stringIn(document, 'metadata', 'resourceVersion');
}

export function withPointers(stored: JsonObject): JsonObject {
  const entries = ownersOf(stored).map(({ manager, operation, time = '', fields }) => {
    return { manager, operation, time, fields: fields.leaves().map(pointerOf) };
  });
  return withIn(stored, ['metadata', 'managedFields'], entries);
}

export function withoutPointers(answered: JsonObject): JsonObject {
  const owners = objectsIn(answered, 'metadata', 'managedFields').map((entry) => {
    const pointers = listIn(entry, 'fields').filter((pointer) => typeof pointer === 'string');
    return {
      manager: stringIn(entry, 'manager') ?? '',
      operation: 'Apply' as const,
      apiVersion: MODEL.apiVersion,
      time: stringIn(entry, 'time'),
      fields: FieldSet.of(pointers.map((pointer) => pathOfPointer({}, pointer, SCHEMALESS))),
    };
  });
  return withOwners(answered, owners);
}
