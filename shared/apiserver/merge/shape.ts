import { type Step, valueStep } from '../fields/path.ts';
import type { ListSchema, Schema } from '../schema/schema.ts';
import { isObject, type Json, type JsonObject, own } from '../../value/json.ts';
import { canonicalJson } from '../../value/json-text.ts';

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
  const groups = new Map<Step, [Json, ...Json[]]>();
  for (const item of items) {
    const step = itemStep(item, list);
    if (step === undefined) continue;
    const group = groups.get(step);
    if (group) group.push(item);
    else groups.set(step, [item]);
  }
  return groups;
}

/** The steps to the items in the usual case, where two lists name the same items once each and in the same order. */
export function sharedSteps(a: readonly Json[], b: readonly Json[], list: ListSchema): Step[] | undefined {
  if (a.length !== b.length) return undefined;
  const steps: Step[] = [];
  for (let at = 0; at < a.length; at += 1) {
    const step = itemStep(a[at] ?? null, list);
    if (step === undefined || (a[at] !== b[at] && step !== itemStep(b[at] ?? null, list))) return undefined;
    steps.push(step);
  }
  return steps.length < 2 || new Set(steps).size === steps.length ? steps : undefined;
}

const NO_ITEMS: Json[] = [];
const NO_MEMBERS: JsonObject = {};

export const asList = (value: Json | undefined): readonly Json[] => (Array.isArray(value) ? value : NO_ITEMS);
export const asMap = (value: Json | undefined): Readonly<JsonObject> => (isObject(value) ? value : NO_MEMBERS);
