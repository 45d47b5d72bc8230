import type { Json } from '../value/json.ts';
import type { Field } from './schema.ts';

/** What `npm run generate:schemas` writes for one API group. */
export interface GroupData {
  /** The preferred version first. */
  readonly resources: readonly ResourceData[];
  /** By name, such as `core.v1.PodSpec`. The first part names the file that holds the struct. */
  readonly structs: Readonly<Record<string, StructData>>;
}

export interface ResourceData {
  readonly version: string;
  readonly kind: string;
  readonly struct: string;
  readonly plural: string;
  readonly singular: string;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  readonly namespaced?: true;
  readonly status?: true;
  readonly scale?: true;
}

export interface StructData {
  readonly atomic?: true;
  /** A field with nothing else to say is given as its type. */
  readonly fields: Readonly<Record<string, string | FieldData>>;
}

export interface FieldData extends Pick<Field, 'default' | 'patchStrategy' | 'patchMergeKey'> {
  /** A leaf or a struct's name, after any of `*` (a zero value is kept), `[]` (a list) and `{}` (a map). */
  readonly type: string;
  /** Written even when unset: as null for a list, a map or a `*` type, else as the zero value. */
  readonly always?: true;
  /** What the server sets the field to whenever it is unset. */
  readonly fill?: Json;
  /** Makes a list keyed. */
  readonly keys?: readonly string[];
  /** Makes a list a set. */
  readonly set?: true;
  /** Overrides whether a map or a struct merges as one field. */
  readonly atomic?: boolean;
}

/** The types that have an encoding of their own. */
export type Leaf =
  | 'string'
  | 'boolean'
  | 'int32'
  | 'int64'
  | 'double'
  | 'bytes'
  | 'time'
  | 'microTime'
  | 'quantity'
  | 'milliQuantity'
  | 'intOrString'
  | 'raw'
  | 'json';

/** The unions in a CustomResourceDefinition, of a JSON schema and something else. */
export type SchemaUnion = 'schemaOrList' | 'schemaOrBoolean' | 'schemaOrStrings';
