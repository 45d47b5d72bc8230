import type { Json, JsonObject } from '../../value/json.ts';
import { type LeafType, LEAVES } from './leaves.ts';
import { type Field, type MapSchema, type Schema, SCHEMALESS } from './schema.ts';
import { factsOf, type FieldData, type Leaf, type SchemaUnion, type StructData } from './type-data.ts';

/** A type of the server's own: how its values merge (`schema`), and how they are decoded and written. */
export type GoType =
  | LeafType
  | Struct
  | { readonly form: 'list' | 'map'; readonly schema: Schema; readonly member: GoType }
  | { readonly form: 'union'; readonly schema: Schema; readonly struct: Struct; readonly of: SchemaUnion };

export interface Struct {
  readonly form: 'struct';
  readonly name: string;
  /** Whether it keeps fields that it does not name. */
  readonly open: boolean;
  readonly schema: Schema;
  readonly fields: ReadonlyMap<string, StructField>;
  /** The fields that have a value even when none is sent. */
  readonly implied: readonly StructField[];
  readonly complete: Completion | undefined;
}

export interface StructField {
  readonly name: string;
  readonly type: GoType;
  readonly pointer: boolean;
  readonly always: boolean;
  readonly fill: Json | undefined;
  /** Whether only the cluster knows it. */
  readonly unknown: boolean;
}

/** Fills in the defaults that depend on other fields. The draft is the decoder's own fresh copy, with its members done. */
export type Completion = (draft: JsonObject, sent: Json) => void;

const ANY_FIELDS: StructData = { open: true, fields: {} };
const NO_FIELDS: ReadonlyMap<string, Field> = new Map();
const JSON_SCHEMA = 'apiextensions.v1.JSONSchemaProps';

/** Links the data of structs into types, each when it is first needed. */
export class TypeCatalog {
  /** Whether any struct that has been linked has a field, or takes fields, that only the cluster knows. */
  hasUnknownFields = false;
  readonly #structs = new Map<string, Struct>();

  constructor(
    private readonly dataOf: (name: string) => StructData | undefined,
    private readonly completionOf: (name: string) => Completion | undefined,
  ) {}

  /** This catalog with more structs and fields, and in which the `omitted` fields (`struct.field`) are not always written. */
  with(more: ReadonlyMap<string, StructData>, omitted: readonly string[]): TypeCatalog {
    return new TypeCatalog((name) => {
      const [own, added] = [this.dataOf(name), more.get(name)];
      if (!own) return added;
      const fields = Object.entries({ ...own.fields, ...added?.fields }).map(([key, field]) =>
        omitted.includes(`${name}.${key}`) ? [key, { ...factsOf(field), always: undefined }] : [key, field],
      );
      return { ...own, fields: Object.fromEntries(fields) };
    }, this.completionOf);
  }

  /** A struct that a server's OpenAPI names and does not describe takes any fields. */
  struct(name: string): Struct {
    return this.#structs.get(name) ?? this.#link(name, this.dataOf(name) ?? ANY_FIELDS, this.completionOf(name));
  }

  #link(name: string, data: StructData, complete: Completion | undefined): Struct {
    const entries = Object.entries(data.fields);
    const fields = new Map<string, StructField>();
    const implied: StructField[] = [];
    const schemas = new Map<string, Field>();
    // OpenAPI reads a struct without fields as free-form.
    const others = entries.length === 0 || data.open ? SCHEMALESS : undefined;
    const schema = { map: { fields: schemas, others, atomic: data.atomic ?? false } };
    const struct: Struct = { form: 'struct', name, open: data.open ?? false, schema, fields, implied, complete };
    // Registered before its fields are linked, since they may lead back to it.
    this.#structs.set(name, struct);
    this.hasUnknownFields ||= struct.open;
    for (const [key, entry] of entries) {
      const facts = factsOf(entry);
      const { always = false, unknown = false, fill, patchStrategy, patchMergeKey } = facts;
      const pointer = facts.type.startsWith('*');
      const field = { name: key, type: this.#type(facts.type.slice(pointer ? 1 : 0)), pointer, always, fill, unknown };
      fields.set(key, field);
      this.hasUnknownFields ||= unknown;
      if (always || fill !== undefined) implied.push(field);
      schemas.set(key, {
        schema: refine(field.type.schema, facts),
        default: facts.default,
        patchStrategy,
        patchMergeKey,
      });
    }
    return struct;
  }

  #type(spelling: string): GoType {
    if (spelling.startsWith('[]')) {
      const member = this.#type(spelling.slice(2));
      return { form: 'list', member, schema: { list: { items: member.schema, type: 'atomic', keys: [] } } };
    }
    if (spelling.startsWith('{}')) {
      const member = this.#type(spelling.slice(2));
      const map: MapSchema = { fields: NO_FIELDS, others: member.schema, atomic: false };
      return { form: 'map', member, schema: { map } };
    }
    if (spelling.startsWith('schemaOr')) {
      return { form: 'union', schema: SCHEMALESS, struct: this.struct(JSON_SCHEMA), of: spelling as SchemaUnion };
    }
    return spelling.includes('.')
      ? this.struct(spelling)
      : Object.hasOwn(LEAVES, spelling)
        ? LEAVES[spelling as Leaf]
        : LEAVES.json;
  }
}

/** A field can say how its type merges there. */
function refine(schema: Schema, { keys, set, atomic }: FieldData): Schema {
  if (schema.list && keys) return { list: { ...schema.list, type: 'keyed', keys } };
  if (schema.list && set) return { list: { ...schema.list, type: 'set' } };
  return schema.map && atomic !== undefined ? { map: { ...schema.map, atomic } } : schema;
}
