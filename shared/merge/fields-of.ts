import { FieldSet } from '../fields/field-set.ts';
import { fieldName, fieldStep, type Step } from '../fields/path.ts';
import { type ListSchema, type MapSchema, memberSchema, SCHEMALESS, type Schema } from '../schema/schema.ts';
import { isEmpty, isObject, type Json, type JsonObject } from '../value/json.ts';
import { rememberingLast } from '../value/remember.ts';
import { asList, asMap, itemStep, shapeOf } from './shape.ts';

/**
 * The fields that applying this value claims: every leaf, every list item, and every map entry that is null, an empty
 * map, or not a declared field. A declared struct with content is not claimed itself, and neither is an empty list.
 */
export const fieldsOf = rememberingLast((value: Json, schema: Schema): FieldSet => claim(value, schema, false));

function claim(value: Json, schema: Schema, member: boolean): FieldSet {
  const shape = shapeOf(value, schema);
  if (shape === 'map' && schema.map?.atomic === false)
    return FieldSet.node(member, claimMembers(asMap(value), schema.map));
  if (shape === 'list' && schema.list && schema.list.type !== 'atomic') {
    return FieldSet.node(member, claimItems(asList(value), schema.list));
  }
  return FieldSet.SELF;
}

function claimMembers(object: JsonObject, map: MapSchema): Map<Step, FieldSet> {
  const children = new Map<Step, FieldSet>();
  for (const key in object) {
    const value = object[key] ?? null;
    const declared = map.fields.get(key)?.schema;
    const member = !declared || value === null || (isObject(value) && isEmpty(value));
    const child = claim(value, declared ?? map.others ?? SCHEMALESS, member);
    if (!child.isEmpty) children.set(fieldStep(key), child);
  }
  return children;
}

function claimItems(items: readonly Json[], list: ListSchema): Map<Step, FieldSet> {
  const children = new Map<Step, FieldSet>();
  for (const item of items) {
    const step = itemStep(item, list);
    // Items that share a key are one field.
    if (step !== undefined) children.set(step, children.has(step) ? FieldSet.SELF : claim(item, list.items, true));
  }
  return children;
}

/** The schema one step down, if the schema allows that step. */
export function childSchema(schema: Schema, step: Step): Schema | undefined {
  const name = fieldName(step);
  return name === undefined ? schema.list?.items : schema.map && memberSchema(schema.map, name);
}

/** Adds each declared field that has a member below it: whoever holds part of a struct keeps the struct alive. */
export function withEnclosingFields(fields: FieldSet, schema: Schema, member = fields.member): FieldSet {
  return fields.map(member, (child, step) => {
    if (child.children.size === 0) return child;
    const name = fieldName(step);
    const declared = name !== undefined && schema.map?.fields.has(name) === true;
    return withEnclosingFields(child, childSchema(schema, step) ?? SCHEMALESS, child.member || declared);
  });
}

/** After a schema turns a map or list atomic, whoever owned a part of it owns the whole. */
export function fitToSchema(fields: FieldSet, schema: Schema): FieldSet {
  if (fields.children.size === 0) return fields;
  if (schema.map ? schema.map.atomic : schema.list?.type === 'atomic') return FieldSet.SELF;
  return fields.map(fields.member, (child, step) => {
    const inner = child.children.size > 0 && childSchema(schema, step);
    return inner ? fitToSchema(child, inner) : child;
  });
}
