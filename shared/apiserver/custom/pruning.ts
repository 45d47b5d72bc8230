import { badRequest } from '../meta/status.ts';
import { decodeMetadata } from '../validation/metadata.ts';
import { isObject, type Json, type JsonObject, setOwn } from '../../value/json.ts';
import { EMBEDDED, itemsOf, memberOf, PRESERVES_UNKNOWN, RESOURCE_KEYS, type Structural } from './structural.ts';

type OnUnknownField = (path: string) => void;

const NOTHING_DECLARED: Structural = {};

/** Drops what the schema does not declare, and nulls that it neither allows nor has a default for. */
export function pruneObject(object: JsonObject, root: Structural, onUnknownField?: OnUnknownField): JsonObject {
  return new Pruner(onUnknownField).map(object, root, '', {
    resource: true,
    preserves: root[PRESERVES_UNKNOWN] === true,
  });
}

class Pruner {
  constructor(private readonly onUnknownField: OnUnknownField | undefined) {}

  map(object: JsonObject, node: Structural, path: string, is: { resource: boolean; preserves: boolean }): JsonObject {
    const kept: JsonObject = {};
    for (const [key, value] of Object.entries(object)) {
      const member = memberOf(node, key);
      const at = path ? `${path}.${key}` : key;
      if (value === null && member && member.nullable !== true && member.default === undefined) continue;
      if (is.resource && RESOURCE_KEYS.has(key)) kept[key] = this.#resourceField(key, value, at);
      else if (member || node.additionalProperties !== undefined) {
        setOwn(kept, key, this.#value(value, member ?? NOTHING_DECLARED, at, false));
      } else if (is.preserves) setOwn(kept, key, value);
      else this.onUnknownField?.(at);
    }
    return kept;
  }

  /** A list that preserves unknown fields passes that on to its items; a map does not pass it to its declared members. */
  #value(value: Json, node: Structural, path: string, inherited: boolean): Json {
    const preserves = inherited || node[PRESERVES_UNKNOWN] === true;
    if (isObject(value)) return this.map(value, node, path, { resource: node[EMBEDDED] === true, preserves });
    if (!Array.isArray(value)) return value;
    const items = itemsOf(node) ?? NOTHING_DECLARED;
    return value.map((item, index) => this.#value(item, items, `${path}[${index}]`, preserves));
  }

  #resourceField(key: string, value: Json, path: string): Json {
    if (key === 'metadata') return decodeMetadata(value, this.onUnknownField, path);
    if (typeof value !== 'string') throw badRequest(`${path}: must be a string`);
    return value;
  }
}
