import type { ResourceType } from '../../shared/api/resource-type.ts';
import { type JsonObject, objectsIn } from '../../shared/value/json.ts';

/** A custom type's entry in its CRD's `spec.versions`. */
export function servedVersion({ definition, version }: ResourceType): JsonObject | undefined {
  return objectsIn(definition, 'spec', 'versions').find(({ name }) => name === version);
}
