import { clone, isEmpty, isObject, type Json, type JsonObject, mapValues, setOwn } from '../../value/json.ts';
import { badRequest } from '../meta/status.ts';
import { LEAVES } from './leaves.ts';
import type { Schema } from './schema.ts';
import type { GoType, Struct, StructField } from './type-catalog.ts';

interface Options {
  /** Where the value stands in its object, for errors. */
  readonly at?: string;
  readonly onUnknownField?: (path: string) => void;
  /** Storage is protobuf, which cannot tell an empty list or map from none. */
  readonly stored?: boolean;
  /**
   * Inside an atomic list, keeps what only the server's memory shows: an empty list or map that it would not
   * write, and a quantity's own spelling. An update is compared with the stored object in that form.
   */
  readonly inMemory?: boolean;
}

/** What comes out when the server reads a value into a Go struct, defaults it and writes it again. */
export function roundTrip(value: Json, struct: Struct, options: Options = {}): JsonObject {
  return new RoundTrip(options).struct(value, struct);
}

/** A struct in which nothing is set, without defaults. */
export function zeroStruct(struct: Struct): JsonObject {
  const zero: JsonObject = {};
  for (const { name, type, pointer, always } of struct.implied) {
    if (always) zero[name] = pointer ? null : type.form === 'struct' ? zeroStruct(type) : zeroOf(type);
  }
  return zero;
}

function zeroOf(type: GoType): Json {
  return type.form === 'leaf' ? type.zero : null;
}

/** Whether the field counts as unset, for `omitempty` and for defaults. */
function isUnset(value: Json, { type, pointer }: StructField): boolean {
  if (value === null) return true;
  if (pointer) return false;
  if (type.form === 'leaf') return value === (type.empty ?? type.zero);
  return (type.form === 'list' || type.form === 'map') && typeof value === 'object' && isEmpty(value);
}

function isAtomicList({ map }: Schema, key: string): boolean {
  return map?.fields.get(key)?.schema.list?.type === 'atomic';
}

function describe(value: Json): string {
  if (Array.isArray(value)) return 'a list';
  return isObject(value) ? 'a map' : `this ${typeof value === 'bigint' ? 'number' : typeof value}`;
}

class RoundTrip {
  readonly #path: (string | number)[];
  readonly #stored: boolean;
  readonly #inMemory: boolean;
  /** Whether the value at hand is kept as memory holds it. */
  #verbatim = false;
  #onUnknownField: Options['onUnknownField'];

  constructor({ at, onUnknownField, stored = false, inMemory = false }: Options) {
    this.#inMemory = inMemory;
    this.#path = at ? [at] : [];
    this.#stored = stored;
    this.#onUnknownField = onUnknownField;
  }

  struct(input: Json, struct: Struct): JsonObject {
    if (input !== null && !isObject(input)) this.#refuse(input, 'a map');
    const result = this.#readFields(input ?? {}, struct);
    for (const { name, type, pointer, fill } of struct.implied) {
      if (result[name] === undefined)
        result[name] = fill !== undefined ? clone(fill) : pointer ? null : this.#value(null, type);
    }
    struct.complete?.(result, input);
    return result;
  }

  #readFields(input: JsonObject, { fields, schema, open }: Struct): JsonObject {
    const verbatim = this.#verbatim;
    const result: JsonObject = {};
    for (const key in input) {
      const field = fields.get(key);
      const given = input[key] ?? null;
      this.#path.push(key);
      if (field && given !== null) {
        this.#verbatim = verbatim || (this.#inMemory && field.type.form === 'list' && isAtomicList(schema, key));
        const value = key === 'managedFields' ? given : this.#value(given, field.type);
        if (
          !isUnset(value, field) ||
          (verbatim && typeof value === 'object' && value !== null) ||
          this.#keepsUnset(field)
        )
          result[key] = value;
      } else if (!field && open) setOwn(result, key, given);
      else if (!field) this.#onUnknownField?.(this.#where());
      this.#path.pop();
    }
    this.#verbatim = verbatim;
    return result;
  }

  #keepsUnset({ always, fill }: StructField): boolean {
    return always && fill === undefined && !this.#stored;
  }

  #value(input: Json, type: GoType): Json {
    if (type.form === 'struct') return this.struct(input, type);
    if (input === null) return this.#stored && type === LEAVES.bytes ? '' : zeroOf(type);
    switch (type.form) {
      case 'leaf': {
        const value = type.read(input);
        if (value === undefined) this.#refuse(input, type.expected);
        return this.#verbatim && type.showsSpelling?.(input, value) ? input : value;
      }
      case 'list':
        return this.#list(input, type.member);
      case 'map':
        return this.#map(input, type.member);
      case 'union':
        return this.#union(input, type);
    }
  }

  #member(key: string | number, input: Json, type: GoType): Json {
    this.#path.push(key);
    const value = this.#value(input, type);
    this.#path.pop();
    return value;
  }

  #list(input: Json, member: GoType): Json[] {
    if (!Array.isArray(input)) this.#refuse(input, 'a list');
    return input.map((item, index) => this.#member(index, item, member));
  }

  #map(input: Json, member: GoType): JsonObject {
    if (!isObject(input)) this.#refuse(input, 'a map');
    return mapValues(input, (given, key) => this.#member(key, given ?? null, member));
  }

  /** These decode themselves, and drop unknown fields without a word. */
  #union(input: Json, { struct, of }: GoType & { form: 'union' }): Json {
    if (of === 'schemaOrBoolean' && typeof input === 'boolean') return input;
    if (of !== 'schemaOrBoolean' && typeof input !== 'object') return null;
    const report = this.#onUnknownField;
    this.#onUnknownField = undefined;
    const isList = of !== 'schemaOrBoolean' && Array.isArray(input);
    const value = isList
      ? this.#list(input, of === 'schemaOrList' ? struct : LEAVES.string)
      : this.struct(input, struct);
    this.#onUnknownField = report;
    return value;
  }

  #where(): string {
    return this.#path
      .map((step, index) => (typeof step === 'number' ? `[${step}]` : index ? `.${step}` : step))
      .join('');
  }

  /** Never quotes the value, which may be a secret. */
  #refuse(input: Json, expected: string): never {
    throw badRequest(`${this.#where() || 'the object'}: cannot read ${describe(input)} as ${expected}`);
  }
}
