import { isObject, type Json, type JsonObject, own, setOwn } from './json.ts';

/** Maps merge at any depth. Anywhere else `top` wins if `counts` says so, even with a null, which Helm takes for a removal. */
export function layered(bottom: JsonObject, top: JsonObject, counts = (_: Json): boolean => true): JsonObject {
  const result = { ...bottom };
  for (const [key, value] of Object.entries(top)) {
    const below = own(bottom, key);
    if (isObject(below) && isObject(value)) setOwn(result, key, layered(below, value, counts));
    else if (below === undefined || counts(value)) setOwn(result, key, value);
  }
  return result;
}
