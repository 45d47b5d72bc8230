import { LIMITS } from '../../limits.ts';
import { Budget, withinBudget } from '../../value/budget.ts';
import { keptIn } from '../../value/grouping.ts';
import { isObject, type Json, type JsonObject, objectIn, own, setOwn } from '../../value/json.ts';
import { copyWeight, textWeight } from '../../value/size.ts';
import { CannotTell } from '../meta/status.ts';
import { itemsOf, memberOf, propertyOf, type Structural } from './structural.ts';

/** Fills in the schema's defaults, also inside a default. Shares the parts that need none. */
export function withDefaults(object: JsonObject, node: Structural): JsonObject {
  return withinBudget(() => filled(object, node));
}

function filled(object: JsonObject, node: Structural): JsonObject {
  let result = object;
  const settle = (key: string, member: Structural | undefined): void => {
    const given = own(object, key);
    const value = member && defaulted(given, member);
    if (value === undefined || value === given) return;
    if (given === undefined) spend(textWeight(key));
    if (result === object) result = { ...object };
    setOwn(result, key, value);
  };
  for (const key in object) settle(key, memberOf(node, key));
  for (const key of keysWithDefaults(node)) if (!Object.hasOwn(object, key)) settle(key, memberOf(node, key));
  return result;
}

function defaulted(given: Json | undefined, node: Structural): Json | undefined {
  const missing = given === undefined || (given === null && node.nullable !== true);
  const value = missing ? (node.default ?? given) : given;
  if (value !== given) spend(copyWeight(value));
  if (isObject(value)) return filled(value, node);
  const items = itemsOf(node);
  if (!Array.isArray(value) || !items) return value;
  const list = value.map((item) => defaulted(item, items) ?? null);
  return list.every((item, index) => item === value[index]) ? value : list;
}

function spend(nodes: number): void {
  if (Budget.current().spend('defaultNodes', nodes)) return;
  throw new CannotTell(`the defaults of CRDs add more than the limit of ${LIMITS.defaultNodes} nodes`);
}

const defaultedKeys = new WeakMap<Structural, readonly string[]>();

/** Remembered, so that many items of a wide schema do not each scan all its properties. */
function keysWithDefaults(node: Structural): readonly string[] {
  return keptIn(defaultedKeys, node, () =>
    Object.keys(objectIn(node, 'properties') ?? {}).filter((key) => propertyOf(node, key)?.default !== undefined),
  );
}
