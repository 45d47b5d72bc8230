import type { Json } from '../../value/json.ts';

/** What a value may be, and how it merges. A schema with several shapes takes the one that fits the value. */
export interface Schema {
  readonly scalar?: ScalarType;
  readonly list?: ListSchema;
  readonly map?: MapSchema;
}

/** `any` also covers quantities and int-or-string. */
export type ScalarType = 'string' | 'number' | 'boolean' | 'any';

export interface ListSchema {
  readonly items: Schema;
  /** An atomic list is one field; a set's items are owned by value, a keyed list's by the values of `keys`. */
  readonly type: 'atomic' | 'set' | 'keyed';
  /** In alphabetical order. Empty unless the list is keyed. */
  readonly keys: readonly string[];
}

export interface MapSchema {
  readonly fields: ReadonlyMap<string, Field>;
  /** The schema of keys that `fields` does not name. Without it, such keys are errors. */
  readonly others?: Schema;
  readonly atomic: boolean;
}

export interface Field {
  readonly schema: Schema;
  /** The default that OpenAPI declares. It stands in for a list key that an item leaves out. */
  readonly default?: Json;
  /** Strategic merge patch follows these, which can differ from the list's own type and keys. */
  readonly patchStrategy?: readonly ('merge' | 'retainKeys' | 'replace')[];
  readonly patchMergeKey?: string;
}

const NO_FIELDS: ReadonlyMap<string, Field> = new Map();

function untyped(atomicMaps: boolean): Schema {
  const schema: { -readonly [K in keyof Schema]: Schema[K] } = { scalar: 'any' };
  schema.list = { items: schema, type: 'atomic', keys: [] };
  schema.map = { fields: NO_FIELDS, others: schema, atomic: atomicMaps };
  return schema;
}

/** Any value, as one field. */
export const OPAQUE: Schema = untyped(true);

/** Any value: maps merge key by key, and a list is one field. */
export const SCHEMALESS: Schema = untyped(false);

export function memberSchema(map: MapSchema, key: string): Schema | undefined {
  return map.fields.get(key)?.schema ?? map.others;
}
