import { isObject, type Json, type JsonObject, withIn } from '../value/json.ts';

interface GatedField {
  readonly keys: readonly string[];
  readonly ungated: string | undefined;
}

/** A path such as `spec.volumes.image` passes through lists. One that ends in `!=VALUE` lets that value through. */
export function gatedField(path: string): GatedField {
  const [field = '', ungated] = path.split('!=');
  return { keys: field.split('.'), ungated };
}

/** Drops the fields of features that are off by default, unless the stored object shows that its cluster has them on. */
export function withoutGatedFields(
  object: JsonObject,
  old: JsonObject | undefined,
  fields: readonly GatedField[],
): JsonObject {
  let result = object;
  for (const { keys, ungated } of fields) {
    if (uses(result, keys, ungated) && !uses(old, keys, ungated)) result = without(result, keys, ungated);
  }
  return result;
}

function uses(value: Json | undefined, keys: readonly string[], ungated: string | undefined, depth = 0): boolean {
  const key = keys[depth];
  if (value === undefined || key === undefined) return value !== undefined && value !== ungated;
  return Array.isArray(value)
    ? value.some((item) => uses(item, keys, ungated, depth))
    : isObject(value) && uses(value[key], keys, ungated, depth + 1);
}

function without(object: JsonObject, [key = '', ...rest]: readonly string[], ungated: string | undefined): JsonObject {
  const strip = (value: Json): Json =>
    Array.isArray(value) ? value.map(strip) : isObject(value) ? without(value, rest, ungated) : value;
  const member = object[key];
  if (member === undefined || (rest.length === 0 && member === ungated)) return object;
  return withIn(object, [key], rest.length > 0 ? strip(member) : undefined);
}
