import { isEmpty, isObject, type Json, type JsonObject } from '../../value/json.ts';
import { FieldSet } from '../fields/field-set.ts';
import { fieldName, fieldStep, type Step } from '../fields/path.ts';
import { type ListSchema, type MapSchema, memberSchema, type Schema, SCHEMALESS } from '../schema/schema.ts';
import { asList, asMap, groupItems, shapeOf } from './shape.ts';

/**
 * The fields that applying this value claims: every leaf, every list item, and every map entry that is null, an empty
 * map, or not a declared field. A declared struct with content is not claimed itself, and neither is an empty list.
 */
export function fieldsOf(value: Json, schema: Schema): FieldSet {
  if (last?.value !== value || last.schema !== schema) last = { value, schema, fields: claim(value, schema, false) };
  return last.fields;
}

/** Several steps of one write ask. */
let last: { value: Json; schema: Schema; fields: FieldSet } | undefined;

function claim(value: Json, schema: Schema, member: boolean): FieldSet {
  const shape = shapeOf(value, schema);
  if (shape === 'map' && schema.map?.atomic === false) return claimMembers(asMap(value), schema.map, member);
  if (shape === 'list' && schema.list && schema.list.type !== 'atomic')
    return claimItems(asList(value), schema.list, member);
  return FieldSet.SELF;
}

function claimMembers(object: JsonObject, map: MapSchema, member: boolean): FieldSet {
  const children = new Map<Step, FieldSet>();
  for (const [key, value = null] of Object.entries(object)) {
    const declared = map.fields.get(key)?.schema;
    const isMember = !declared || value === null || (isObject(value) && isEmpty(value));
    const child = claim(value, declared ?? map.others ?? SCHEMALESS, isMember);
    if (!child.isEmpty) children.set(fieldStep(key), child);
  }
  return FieldSet.node(member, children);
}

function claimItems(items: readonly Json[], list: ListSchema, member: boolean): FieldSet {
  const children = new Map<Step, FieldSet>();
  // Items that share a key are one field.
  for (const [step, [item, ...twins]] of groupItems(items, list))
    children.set(step, twins.length > 0 ? FieldSet.SELF : claim(item, list.items, true));
  return FieldSet.node(member, children);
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
