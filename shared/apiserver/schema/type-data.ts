import type { Json } from '../../value/json.ts';
import type { Field } from './schema.ts';

/** What `npm run generate:schemas` writes for one API group. */
export interface GroupData {
  /** The preferred version first. */
  readonly resources: readonly ResourceData[];
  /** By name, such as `core.v1.PodSpec`. The first part names the file that holds the struct. */
  readonly structs: Readonly<Record<string, StructData>>;
}

/** How a minor version differs from the next one. */
export interface MinorDifference {
  readonly minor: number;
  /** The structs of the kinds that it does not serve. */
  readonly lacks: readonly string[];
  /** The kinds that it alone serves, or describes differently. */
  readonly resources: readonly ResourceData[];
  /** Only the fields that differ, and null for one that it lacks. */
  readonly structs: Readonly<
    Record<string, { readonly atomic?: true; readonly fields: Readonly<Record<string, string | FieldData | null>> }>
  >;
}

/** The minor versions whose default feature gates drop a field, by the struct of its kind (or `POD_SPEC`) and its path there. */
export type GateData = Readonly<Record<string, Readonly<Record<string, readonly number[]>>>>;

export const POD_SPEC = 'core.v1.PodSpec';

export interface ResourceData {
  readonly version: string;
  readonly kind: string;
  readonly struct: string;
  readonly plural: string;
  readonly singular?: string;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  readonly namespaced?: boolean;
  readonly status?: boolean;
  readonly scale?: boolean;
}

export interface StructData {
  readonly atomic?: true;
  /** Keeps fields that it does not name. */
  readonly open?: true;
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
  /** The cluster has this field and the generated data has not, so its defaults and rules are not known. */
  readonly unknown?: true;
}

export function factsOf(field: string | FieldData): FieldData {
  return typeof field === 'string' ? { type: field } : field;
}

/** The type inside any pointer, lists and maps. */
export function innermost(type: string): string {
  return type.replace(/^\*?(\[\]|\{\})*/, '');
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
