import { keptIn } from '../../value/grouping.ts';
import { isEmpty, isObject, type Json, type JsonObject, own, setOwn } from '../../value/json.ts';
import type { FieldSet } from '../fields/field-set.ts';
import { fieldName, fieldStep, parseStep, type Path } from '../fields/path.ts';
import { type ListSchema, memberSchema, type Schema, SCHEMALESS } from '../schema/schema.ts';
import { childSchema } from './fields-of.ts';
import { asList, groupItems, itemStep } from './shape.ts';

/** Lists by identity, kept so that many lookups in one long list stay linear. Another schema may have other keys. */
const itemIndexes = new WeakMap<ListSchema, WeakMap<readonly Json[], Map<string, [Json, ...Json[]]>>>();

/** The value at a path. Of items that share a key, the first. */
export function valueAt(root: Json | undefined, path: Path, rootSchema: Schema): Json | undefined {
  let value = root;
  let schema = rootSchema;
  for (const step of path) {
    const name = fieldName(step);
    if (name !== undefined) value = isObject(value) ? own(value, name) : undefined;
    else if (!Array.isArray(value)) return undefined;
    else value = itemAt(value, step, schema);
    schema = childSchema(schema, step) ?? SCHEMALESS;
  }
  return value;
}

function itemAt(items: readonly Json[], step: string, { list }: Schema): Json | undefined {
  if (step.startsWith('i:')) {
    const parsed = parseStep(step);
    return parsed.type === 'index' ? items[parsed.index] : undefined;
  }
  if (!list) return undefined;
  const indexes = keptIn(itemIndexes, list, () => new WeakMap());
  return keptIn(indexes, items, () => groupItems(items, list)).get(step)?.[0];
}

/** Drops the members of `fields` with all below them. As on the server, a container that this empties becomes null. */
export function removeFields(value: Json, fields: FieldSet, schema: Schema): Json {
  if (fields.children.size === 0 || typeof value !== 'object' || value === null) return value;
  const { map, list } = schema;
  if (isObject(value) && map) {
    const kept: JsonObject = {};
    for (const key in value) {
      const inner = fields.child(fieldStep(key));
      if (!inner.member)
        setOwn(kept, key, removeFields(value[key] ?? null, inner, memberSchema(map, key) ?? SCHEMALESS));
    }
    return isEmpty(kept) ? null : kept;
  }
  if (!list) return value;
  const kept = asList(value).flatMap((item) => {
    const inner = fields.child(itemStep(item, list) ?? '');
    return inner.member ? [] : [removeFields(item, inner, list.items)];
  });
  return kept.length === 0 ? null : kept;
}

/**
 * The part of a value that `fields` names, or undefined if it holds none of them. A container that is itself a member
 * brings none of its other content, except that a list item brings its keys.
 */
export function extract(value: Json, fields: FieldSet, schema: Schema): Json | undefined {
  if (fields.isEmpty) return undefined;
  const { map, list } = schema;
  if (isObject(value) && map?.atomic === false) {
    const part: JsonObject = {};
    for (const key in value) {
      const inner = extract(value[key] ?? null, fields.child(fieldStep(key)), memberSchema(map, key) ?? SCHEMALESS);
      if (inner !== undefined) setOwn(part, key, inner);
    }
    return fields.member || !isEmpty(part) ? part : undefined;
  }
  if (Array.isArray(value) && list && list.type !== 'atomic') {
    const part = value.flatMap((item) => {
      const inner = extract(item, fields.child(itemStep(item, list) ?? ''), list.items);
      return inner === undefined ? [] : [withKeys(inner, item, list.keys)];
    });
    return fields.member || part.length > 0 ? part : undefined;
  }
  return fields.member ? value : undefined;
}

function withKeys(part: Json, item: Json, keys: readonly string[]): Json {
  if (!isObject(part) || !isObject(item)) return part;
  return { ...Object.fromEntries(Object.entries(item).filter(([key]) => keys.includes(key))), ...part };
}
