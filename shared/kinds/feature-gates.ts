import { getIn, isObject, type Json, type JsonObject, withIn } from '../value/json.ts';

/**
 * Drops the fields of features that are off by default, unless the stored object shows that its cluster has them on.
 * A path such as `spec.volumes.image` passes through lists.
 */
export function withoutGatedFields(
  object: JsonObject,
  old: JsonObject | undefined,
  paths: readonly string[],
): JsonObject {
  let result = object;
  for (const path of paths) {
    const keys = path.split('.');
    if (uses(result, keys) && !uses(old, keys)) result = without(result, keys);
  }
  return result;
}

function uses(value: Json | undefined, keys: readonly string[], depth = 0): boolean {
  const key = keys[depth];
  if (value === undefined || key === undefined) return value !== undefined;
  return Array.isArray(value)
    ? value.some((item) => uses(item, keys, depth))
    : uses(getIn(value, key), keys, depth + 1);
}

function without(object: JsonObject, [key = '', ...rest]: readonly string[]): JsonObject {
  const strip = (value: Json): Json =>
    Array.isArray(value) ? value.map(strip) : isObject(value) ? without(value, rest) : value;
  const member = object[key];
  return withIn(object, [key], rest.length > 0 && member !== undefined ? strip(member) : undefined);
}
