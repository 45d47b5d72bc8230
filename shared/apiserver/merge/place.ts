import { groupedBy } from '../../value/grouping.ts';
import { getIn, isObject, type Json, type JsonObject, mapValues } from '../../value/json.ts';
import { fieldStep, indexStep, keysOfPointer, type Path, type Step } from '../fields/path.ts';
import { type Schema, SCHEMALESS } from '../schema/schema.ts';
import { childSchema } from './fields-of.ts';
import { valueAt } from './select.ts';
import { asMap, itemStep } from './shape.ts';

export function schemaAt(root: Schema, path: Path): Schema {
  return path.reduce((schema, step) => childSchema(schema, step) ?? SCHEMALESS, root);
}

/** The path that map keys and list positions lead to. An item is named by its key where it has one. */
export function pathOfKeys(root: Json, keys: readonly (string | number)[], rootSchema: Schema): Path {
  let [value, schema]: [Json | undefined, Schema] = [root, rootSchema];
  return keys.map((key) => {
    const isItem = Array.isArray(value) && /^\d{1,9}$/.test(String(key));
    value = Array.isArray(value) ? (isItem ? value[Number(key)] : undefined) : getIn(value, String(key));
    const step = isItem ? stepToItem(value, Number(key), schema) : fieldStep(String(key));
    schema = childSchema(schema, step) ?? SCHEMALESS;
    return step;
  });
}

/** The path of a JSON Pointer, such as `/spec/containers/0/image`. */
export function pathOfPointer(root: Json, pointer: string, schema: Schema): Path {
  return pathOfKeys(root, keysOfPointer(pointer), schema);
}

/** `object` with the values that `source` has at these paths, wherever both have one. */
export function withValuesOf(
  source: Json | undefined,
  object: JsonObject,
  paths: readonly Path[],
  schema: Schema,
): JsonObject {
  if (source === undefined) return object;
  return withChanged(object, paths, schema, (value, path) => valueAt(source, path, schema) ?? value);
}

/** `object` with other values at those of these paths that it has. */
export function withChanged(
  object: JsonObject,
  paths: readonly Path[],
  schema: Schema,
  change: (value: Json, path: Path) => Json,
): JsonObject {
  if (paths.length === 0) return object;
  const visit = (value: Json, below: readonly Path[], at: Schema, path: Path): Json => {
    const depth = path.length;
    if (below.some(({ length }) => length === depth)) return change(value, path);
    const branches = groupedBy(below, (each) => each[depth]);
    const descend = (member: Json, step: Step): Json => {
      const branch = branches.get(step);
      return branch ? visit(member, branch, childSchema(at, step) ?? SCHEMALESS, [...path, step]) : member;
    };
    if (Array.isArray(value)) return value.map((item, index) => descend(item, stepToItem(item, index, at)));
    if (!isObject(value)) return value;
    return mapValues(value, (member, key) => descend(member, fieldStep(key)));
  };
  return asMap(visit(object, paths, schema, []));
}

function stepToItem(item: Json | undefined, index: number, { list }: Schema): Step {
  return (item !== undefined && list && list.type !== 'atomic' && itemStep(item, list)) || indexStep(index);
}
