import { groupedBy } from '../../value/grouping.ts';
import { canonicalJson } from '../../value/json-text.ts';
import { isObject, type Json, type JsonObject, own } from '../../value/json.ts';
import { type Step, valueStep } from '../fields/path.ts';
import type { ListSchema, Schema } from '../schema/schema.ts';

export type Shape = 'map' | 'list' | 'scalar';

/** Which of a schema's shapes a value takes. Null, or a value that fits none, takes the first that there is. */
export function shapeOf(value: Json | undefined, schema: Schema): Shape {
  if (Array.isArray(value)) {
    if (schema.list) return 'list';
  } else if (value !== undefined && typeof value !== 'object' && schema.scalar) return 'scalar';
  if (schema.map) return 'map';
  return schema.list && !schema.scalar ? 'list' : 'scalar';
}

/** What identifies an item of a set or keyed list. Undefined for an item that cannot be identified. */
export function itemStep(item: Json, list: ListSchema): Step | undefined {
  if (list.type !== 'keyed') return typeof item === 'object' ? undefined : valueStep(item);
  if (!isObject(item)) return undefined;
  let members = '';
  for (const name of list.keys) {
    const given = own(item, name);
    const value = given === undefined ? list.items.map?.fields.get(name)?.default : given;
    if (value !== undefined) members += `${members && ','}${JSON.stringify(name)}:${canonicalJson(value)}`;
  }
  return members ? `k:{${members}}` : undefined;
}

/** Items by identity, in order of first appearance. Stored objects may hold several items under one key. */
export function groupItems(items: readonly Json[], list: ListSchema): Map<Step, [Json, ...Json[]]> {
  const groups = groupedBy(items, (item) => itemStep(item, list) ?? '');
  groups.delete('');
  return groups;
}

export const asList = (value: Json | undefined): readonly Json[] => (Array.isArray(value) ? value : []);
export const asMap = (value: Json | undefined): Readonly<JsonObject> => (isObject(value) ? value : {});
