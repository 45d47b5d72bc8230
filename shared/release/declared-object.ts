import { isObject, type JsonObject, objectIn, own, setOwn } from '../value/json.ts';

/** A HelmRelease stores a null in its values, which takes a default of the chart away. */
const KEEPS_NULL = /^\.spec\.values(?:\.|$)/;

/**
 * Roughly what a live object becomes when its manifest goes from `previous` to `next`: it keeps what neither sets, such as
 * defaults, its status and a person's switch. That is enough to tell what a controller will make of it.
 */
export function afterApply(
  live: JsonObject | undefined,
  previous: JsonObject | undefined,
  next: JsonObject,
  path = '',
): JsonObject {
  const result: JsonObject = { ...live };
  for (const [key, dropped] of Object.entries(previous ?? {})) {
    if (own(next, key) !== undefined) continue;
    const held = own(result, key);
    const rest = isObject(held) && isObject(dropped) ? afterApply(held, dropped, {}) : {};
    if (Object.keys(rest).length > 0) setOwn(result, key, rest);
    else delete result[key];
  }
  for (const [key, value] of Object.entries(next)) {
    if (value === null && !KEEPS_NULL.test(path)) delete result[key];
    else
      setOwn(
        result,
        key,
        isObject(value) ? afterApply(objectIn(live, key), objectIn(previous, key), value, `${path}.${key}`) : value,
      );
  }
  return result;
}
