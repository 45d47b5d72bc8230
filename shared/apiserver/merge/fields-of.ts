import { FieldSet } from '../fields/field-set.ts';
import { fieldName, fieldStep, type Step } from '../fields/path.ts';
import { type ListSchema, type MapSchema, memberSchema, SCHEMALESS, type Schema } from '../schema/schema.ts';
import { isEmpty, isObject, type Json, type JsonObject } from '../../value/json.ts';
import { asList, asMap, itemStep, shapeOf } from './shape.ts';

/**
 * The fields that applying this value claims: every leaf, every list item, and every map entry that is null, an empty
 * map, or not a declared field. A declared struct with content is not claimed itself, and neither is an empty list.
 * The parts that equal those of `like` are shared with it, which makes the two quick to compare.
 */
export function fieldsOf(value: Json, schema: Schema, like = FieldSet.EMPTY): FieldSet {
  if (last?.value !== value || last.schema !== schema)
    last = { value, schema, fields: claim(value, schema, false, like) };
  return last.fields;
}

/** Several steps of one write ask. */
let last: { value: Json; schema: Schema; fields: FieldSet } | undefined;

function claim(value: Json, schema: Schema, member: boolean, like: FieldSet): FieldSet {
  const shape = shapeOf(value, schema);
  if (shape === 'map' && schema.map?.atomic === false) return claimMembers(asMap(value), schema.map, member, like);
  if (shape === 'list' && schema.list && schema.list.type !== 'atomic')
    return claimItems(asList(value), schema.list, member, like);
  return FieldSet.SELF;
}

function claimMembers(object: JsonObject, map: MapSchema, member: boolean, like: FieldSet): FieldSet {
  const steps: Step[] = [];
  const children: FieldSet[] = [];
  let isAlike = member === like.member;
  for (const key in object) {
    const value = object[key] ?? null;
    const step = fieldStep(key);
    const known = like.child(step);
    const declared = map.fields.get(key)?.schema;
    const isMember = !declared || value === null || (isObject(value) && isEmpty(value));
    const child = claim(value, declared ?? map.others ?? SCHEMALESS, isMember, known);
    if (child === FieldSet.EMPTY) continue;
    isAlike &&= child === known;
    steps.push(step);
    children.push(child);
  }
  if (isAlike && steps.length === like.children.size) return like;
  const byStep = new Map<Step, FieldSet>();
  children.forEach((child, index) => byStep.set(steps[index] as Step, child));
  return FieldSet.node(member, byStep);
}

function claimItems(items: readonly Json[], list: ListSchema, member: boolean, like: FieldSet): FieldSet {
  const children = new Map<Step, FieldSet>();
  let isAlike = member === like.member;
  for (const item of items) {
    const step = itemStep(item, list);
    if (step === undefined) continue;
    const known = like.child(step);
    // Items that share a key are one field.
    const child = children.has(step) ? FieldSet.SELF : claim(item, list.items, true, known);
    isAlike &&= child === known;
    children.set(step, child);
  }
  return isAlike && children.size === like.children.size ? like : FieldSet.node(member, children);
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

/** After a schema turns a map or list atomic, whoever owned a part of it owns the whole. What is shared with `fitting` fits. */
export function fitToSchema(fields: FieldSet, schema: Schema, fitting = FieldSet.EMPTY): FieldSet {
  if (fields.children.size === 0 || fields === fitting) return fields;
  if (schema.map ? schema.map.atomic : schema.list?.type === 'atomic') return FieldSet.SELF;
  return fields.map(fields.member, (child, step) => {
    const inner = child.children.size > 0 && childSchema(schema, step);
    return inner ? fitToSchema(child, inner, fitting.child(step)) : child;
  });
}
