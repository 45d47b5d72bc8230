import { isObject, type JsonObject, own, setOwn } from '../../value/json.ts';

/** Maps merge. All else replaces, null included, which Helm then takes for a removal. */
export function mergedValues(under: JsonObject, over: JsonObject): JsonObject {
  const result = { ...under };
  for (const [key, value] of Object.entries(over)) {
    const held = own(result, key);
    setOwn(result, key, isObject(held) && isObject(value) ? mergedValues(held, value) : value);
  }
  return result;
}
