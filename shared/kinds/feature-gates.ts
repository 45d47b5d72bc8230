import { isObject, type Json, type JsonObject, objectIn, objectsIn, withIn } from '../value/json.ts';

/** Drops the fields of a feature that is off by default, unless the stored object shows that its cluster has it on. */
export type Gate = (object: JsonObject, old: JsonObject | undefined) => JsonObject;

/** A path such as `spec.volumes.image` passes through lists. One that ends in `!=VALUE` lets that value through. */
export function gatedField(path: string): Gate {
  const [field = '', ungated] = path.split('!=');
  const keys = field.split('.');
  return (object, old) =>
    uses(object, keys, ungated) && !uses(old, keys, ungated) ? without(object, keys, ungated) : object;
}

/** An image volume goes whole, and takes its mounts with it. `spec` is the path of a pod spec. */
export function gatedImageVolumes(spec: string): Gate {
  const at = spec.split('.');
  const imagesOf = (object: JsonObject | undefined): (Json | undefined)[] =>
    objectsIn(object, ...at, 'volumes').flatMap(({ name, image }) => (image ? [name] : []));
  return (object, old) => {
    const names = new Set(imagesOf(object));
    if (names.size === 0 || imagesOf(old).length > 0) return object;
    const unnamed = (holder: JsonObject, list: string): JsonObject => {
      const kept = objectsIn(holder, list).filter(({ name }) => !names.has(name));
      return withIn(holder, [list], kept.length > 0 ? kept : undefined);
    };
    let pod = unnamed(objectIn(object, ...at) ?? {}, 'volumes');
    for (const list of ['containers', 'initContainers'].filter((each) => pod[each]))
      pod = withIn(
        pod,
        [list],
        objectsIn(pod, list).map((container) => unnamed(container, 'volumeMounts')),
      );
    return withIn(object, at, pod);
  };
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
