import { equal, isEmpty, type Json, type JsonObject, own } from '../../value/json.ts';
import { FieldSet } from '../fields/field-set.ts';
import { fieldStep, type Step } from '../fields/path.ts';
import { type ListSchema, type MapSchema, memberSchema, type Schema, SCHEMALESS } from '../schema/schema.ts';
import { asList, asMap, groupItems, type Shape, shapeOf } from './shape.ts';

/** `added` and `removed` hold containers as well as all that is in them; `modified` holds only whole fields. */
export interface Comparison {
  readonly added: FieldSet;
  readonly modified: FieldSet;
  readonly removed: FieldSet;
}

const SAME: Comparison = { added: FieldSet.EMPTY, modified: FieldSet.EMPTY, removed: FieldSet.EMPTY };
const ADDED: Comparison = { ...SAME, added: FieldSet.SELF };
const MODIFIED: Comparison = { ...SAME, modified: FieldSet.SELF };
const REMOVED: Comparison = { ...SAME, removed: FieldSet.SELF };

export function compare(before: Json | undefined, after: Json | undefined, schema: Schema): Comparison {
  if (before === after) return SAME;
  if (before === undefined) return unite(ADDED, compareAs(shapeOf(after, schema), before, after, schema));
  if (after === undefined) return unite(REMOVED, compareAs(shapeOf(before, schema), before, after, schema));
  const was = shapeOf(before, schema);
  const is = shapeOf(after, schema);
  const comparison = compareAs(is, before, after, schema);
  return was === is ? comparison : unite(comparison, compareAs(was, before, after, schema));
}

function compareAs(shape: Shape, before: Json | undefined, after: Json | undefined, { map, list }: Schema): Comparison {
  if (shape === 'map' && map?.atomic === false && !(isEmpty(asMap(before)) && isEmpty(asMap(after)))) {
    return compareMembers(asMap(before), asMap(after), map);
  }
  if (shape === 'list' && list && list.type !== 'atomic' && asList(before).length + asList(after).length > 0) {
    return compareItems(asList(before), asList(after), list);
  }
  return before === undefined || after === undefined || equal(before, after) ? SAME : MODIFIED;
}

function compareMembers(before: JsonObject, after: JsonObject, map: MapSchema): Comparison {
  const children: [Step, Comparison][] = [];
  const visit = (key: string, was: Json | undefined, is: Json | undefined): void => {
    const child = was === is ? SAME : compare(was, is, memberSchema(map, key) ?? SCHEMALESS);
    if (child !== SAME) children.push([fieldStep(key), child]);
  };
  for (const key in before) visit(key, before[key], own(after, key));
  for (const key in after) if (!Object.hasOwn(before, key)) visit(key, undefined, after[key]);
  return gather(children);
}

function compareItems(before: readonly Json[], after: readonly Json[], list: ListSchema): Comparison {
  if (before.length === after.length && before.every((item, index) => item === after[index])) return SAME;
  const children: [Step, Comparison][] = [];
  const [was, is] = [groupItems(before, list), groupItems(after, list)];
  for (const step of new Set([...was.keys(), ...is.keys()])) {
    const child = compareGroups(was.get(step) ?? [], is.get(step) ?? [], list.items);
    if (child !== SAME) children.push([step, child]);
  }
  return gather(children);
}

/** Items that share a key count as one field with nothing inside it. */
function compareGroups(before: Json[], after: Json[], schema: Schema): Comparison {
  if (before.length > 1 && after.length > 1) return equal(before, after) ? SAME : MODIFIED;
  if (before.length > 1) return unite(REMOVED, compare(undefined, after[0], schema));
  if (after.length > 1) return unite(ADDED, compare(before[0], undefined, schema));
  return compare(before[0], after[0], schema);
}

function gather(children: readonly [Step, Comparison][]): Comparison {
  if (children.length === 0) return SAME;
  const collect = (part: keyof Comparison): FieldSet => {
    let sets: Map<Step, FieldSet> | undefined;
    for (const [step, child] of children) if (!child[part].isEmpty) (sets ??= new Map()).set(step, child[part]);
    return FieldSet.node(false, sets);
  };
  return { added: collect('added'), modified: collect('modified'), removed: collect('removed') };
}

function unite(a: Comparison, b: Comparison): Comparison {
  if (b === SAME) return a;
  return { added: a.added.union(b.added), modified: a.modified.union(b.modified), removed: a.removed.union(b.removed) };
}
