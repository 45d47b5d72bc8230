import { isObject, type Json, type JsonObject } from '../../value/json.ts';
import { formatStep } from '../fields/path.ts';
import { type ListSchema, type MapSchema, memberSchema, type ScalarType, type Schema } from '../schema/schema.ts';
import { itemStep, shapeOf } from './shape.ts';

export interface SchemaError {
  readonly path: string;
  /** Names types, never values, which may be secret. */
  readonly message: string;
}

export const UNDECLARED = 'field not declared in schema';

/** Why a value cannot be merged under a schema. An apply may not repeat a list key; a stored object may. */
export function schemaErrors(value: Json, schema: Schema, duplicates: 'allow' | 'refuse'): readonly SchemaError[] {
  if (value === null) return [];
  const shape = shapeOf(value, schema);
  if (shape === 'map' && schema.map) {
    return isObject(value) ? memberErrors(value, schema.map, duplicates) : expected('map', value);
  }
  if (shape === 'list' && schema.list) {
    return Array.isArray(value) ? itemErrors(value, schema.list, duplicates) : expected('list', value);
  }
  const scalar = schema.scalar ?? 'any';
  return fitsScalar(value, scalar) ? [] : expected(scalar === 'any' ? 'any scalar' : scalar, value);
}

function typeName(value: Json): string {
  if (typeof value === 'object') return Array.isArray(value) ? 'list' : 'map';
  return typeof value === 'bigint' ? 'number' : typeof value;
}

function fitsScalar(value: Json, scalar: ScalarType): boolean {
  return scalar === 'any' ? typeof value !== 'object' : typeName(value) === scalar;
}

function expected(type: string, value: Json): SchemaError[] {
  return [{ path: '', message: `expected ${type}, got ${typeName(value)}` }];
}

function memberErrors(object: JsonObject, map: MapSchema, duplicates: 'allow' | 'refuse'): readonly SchemaError[] {
  const errors: SchemaError[] = [];
  for (const key in object) {
    const schema = memberSchema(map, key);
    const inner = schema ? schemaErrors(object[key] ?? null, schema, duplicates) : [{ path: '', message: UNDECLARED }];
    for (const { path, message } of inner) errors.push({ path: `.${key}${path}`, message });
  }
  return errors;
}

function itemErrors(items: Json[], list: ListSchema, duplicates: 'allow' | 'refuse'): readonly SchemaError[] {
  const errors: SchemaError[] = [];
  const seen = duplicates === 'refuse' && list.type !== 'atomic' && items.length > 1 ? new Set<string>() : undefined;
  items.forEach((item, index) => {
    const step = list.type === 'atomic' ? `i:${index}` : itemStep(item, list);
    if (step === undefined) {
      errors.push({ path: '', message: `element ${index}: ${whyUnidentified(item, list)}` });
      return;
    }
    if (seen?.has(step)) errors.push({ path: '', message: `duplicate entries for key ${formatStep(step)}` });
    seen?.add(step);
    for (const { path, message } of schemaErrors(item, list.items, duplicates)) {
      errors.push({ path: formatStep(step) + path, message });
    }
  });
  return errors;
}

function whyUnidentified(item: Json, list: ListSchema): string {
  if (list.type === 'set') return 'the items of a set must be scalars';
  if (!isObject(item)) return 'the items of a keyed list must be maps';
  return `the item omits all key fields (${list.keys.join(', ')})`;
}

export function describeSchemaErrors(errors: readonly SchemaError[]): string {
  const lines = errors.map(({ path, message }) => (path ? `${path}: ${message}` : message));
  return lines.length === 1 ? lines.join('') : ['errors:', ...lines].join('\n  ');
}
