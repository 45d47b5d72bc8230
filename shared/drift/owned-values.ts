import { FieldSet } from '../apiserver/fields/field-set.ts';
import { fieldName, keyStep, parseStep, type Path, type Step, valueStep } from '../apiserver/fields/path.ts';
import { childSchema } from '../apiserver/merge/fields-of.ts';
import type { Schema } from '../apiserver/schema/schema.ts';
import { keptIn } from '../value/grouping.ts';
import { canonicalJson } from '../value/json-text.ts';
import { equal, getIn, isEmpty, isObject, type Json, type JsonObject, own, setOwn, withIn } from '../value/json.ts';
import { sha256 } from '../value/text/sha256.ts';

/**
 * Fields and their values in one tree. It is FieldsV1 with each leaf's value under `.`:
 * `{ "f:spec": { "f:replicas": { ".": 3 } } }`. The steps name the list keys, so it can be read back with no schema,
 * which a mirror may lack for a custom kind.
 */
export type OwnedValues = JsonObject;

export interface Difference {
  readonly path: Path;
  readonly expected: Json;
  /** Left out if the field is gone. */
  readonly live?: Json;
}

const VALUE = '.';
const DIGEST_PREFIX = '(not kept) sha256:';
const LARGE_VALUE = 1024;

/** The values that `object` has at the leaves of `fields`. A field that it lacks is left out. */
export function captureValues(object: JsonObject, fields: FieldSet, schema: Schema | undefined): OwnedValues {
  return fields.isEmpty ? {} : capture(object, fields, schema);
}

function capture(value: Json, fields: FieldSet, schema: Schema | undefined): OwnedValues {
  if (fields.children.size === 0) return { [VALUE]: ownedPart(value, schema) };
  const values: OwnedValues = {};
  const stepInto = stepper(value);
  for (const [step, below] of fields.children) {
    const member = stepInto(step);
    const captured = member === undefined ? {} : capture(member, below, schema && childSchema(schema, step));
    if (!isEmpty(captured)) values[step] = captured;
  }
  return values;
}

export function hashValues(values: OwnedValues): string {
  return `sha256:${sha256(canonicalJson(values))}`;
}

/**
 * For values captured with no schema: empties each container that defaults or other managers may fill. That is any
 * map, and a list of which `everyField` has items.
 */
export function withoutSharedContent(values: OwnedValues, everyField: FieldSet): OwnedValues {
  const value = own(values, VALUE);
  if (isObject(value)) return { [VALUE]: {} };
  if (value !== undefined) return Array.isArray(value) && everyField.children.size > 0 ? { [VALUE]: [] } : values;
  return Object.fromEntries(
    branches(values).map(([step, below]) => [step, withoutSharedContent(below, everyField.child(step))]),
  );
}

/** The paths at which `values` holds a value. */
export function fieldsIn(values: OwnedValues): FieldSet {
  if (isLeaf(values)) return FieldSet.SELF;
  return FieldSet.node(false, new Map(branches(values).map(([step, below]) => [step, fieldsIn(below)])));
}

/** Where `object` no longer has these values. A list item that is gone is one difference, not one for each field. */
export function differencesFrom(values: OwnedValues, object: JsonObject, schema: Schema | undefined): Difference[] {
  const differences: Difference[] = [];
  const visit = (node: OwnedValues, live: Json | undefined, at: Schema | undefined, path: Path): void => {
    const expected = own(node, VALUE);
    if (live === undefined && (expected !== undefined || path.at(-1)?.startsWith('k:'))) {
      differences.push({ path, expected: rebuild(node) });
    } else if (live !== undefined && expected !== undefined) {
      if (!isKept(ownedPart(expected, at), ownedPart(live, at))) differences.push({ path, expected, live });
    } else {
      const stepInto = stepper(live);
      for (const [step, below] of branches(node))
        visit(below, stepInto(step), at && childSchema(at, step), [...path, step]);
    }
  };
  visit(values, object, schema, []);
  return differences;
}

function isKept(expected: Json, live: Json): boolean {
  const isDigest = typeof expected === 'string' && expected.startsWith(DIGEST_PREFIX);
  return equal(expected, live) || (isDigest && expected === digestOf(live));
}

function digestOf(value: Json): string {
  return DIGEST_PREFIX + sha256(canonicalJson(value));
}

/** A copy with a digest in place of the large value at `path`. Undefined if there is no such value. */
export function withDigestAt(values: OwnedValues, path: Path): { values: OwnedValues; digest: string } | undefined {
  const value = getIn(values, ...path, VALUE);
  if (value === undefined || canonicalJson(value).length < LARGE_VALUE) return undefined;
  const digest = digestOf(value);
  return { values: withValueAt(values, path, digest), digest };
}

export function withValueAt(values: OwnedValues, path: Path, value: Json): OwnedValues {
  return withIn(values, [...path, VALUE], value);
}

export function isLeaf(branch: OwnedValues): boolean {
  return Object.hasOwn(branch, VALUE);
}

/** The leaves of `values`. As above, a list item counts as one field, unless `isOld` says that it was there before. */
export function capturedFields(values: OwnedValues, isOld: (item: Path) => boolean): { path: Path; value: Json }[] {
  const fields: { path: Path; value: Json }[] = [];
  const visit = (node: OwnedValues, path: Path): void => {
    const whole = isLeaf(node) || (path.at(-1)?.startsWith('k:') && !isOld(path));
    if (whole) fields.push({ path, value: rebuild(node) });
    else for (const [step, below] of branches(node)) visit(below, [...path, step]);
  };
  visit(values, []);
  return fields;
}

/** Owning a map or list whose members are fields of their own means owning only that it is there. */
function ownedPart(value: Json, schema: Schema | undefined): Json {
  if (isObject(value)) return schema?.map && !schema.map.atomic ? {} : value;
  if (Array.isArray(value)) return schema?.list && schema.list.type !== 'atomic' ? [] : value;
  return value;
}

/** The plain value that a branch stands for. */
export function rebuild(node: OwnedValues): Json {
  const value = own(node, VALUE);
  if (value !== undefined) return value;
  const map: JsonObject = {};
  const list: Json[] = [];
  for (const [step, below] of branches(node)) {
    const name = fieldName(step);
    if (name === undefined) list.push(rebuild(below));
    else setOwn(map, name, rebuild(below));
  }
  return list.length > 0 ? list : map;
}

function branches(node: OwnedValues): [Step, OwnedValues][] {
  return Object.entries(node).filter((entry): entry is [Step, OwnedValues] => isObject(entry[1]));
}

/** Takes steps into one value. A list is indexed once, so that many steps into it stay linear. */
function stepper(value: Json | undefined): (step: Step) => Json | undefined {
  const indexes = new Map<string, Map<Step, Json>>();
  return (step) => {
    const parsed = parseStep(step);
    if (parsed.type === 'field') return isObject(value) ? own(value, parsed.name) : undefined;
    if (!Array.isArray(value)) return undefined;
    if (parsed.type === 'index') return value[parsed.index];
    const keys = parsed.type === 'key' ? Object.keys(parsed.key) : undefined;
    const indexed = (): Map<Step, Json> => new Map(value.map((item) => [stepTo(item, keys), item]));
    return keptIn(indexes, keys?.join() ?? '', indexed).get(step);
  };
}

/** The step to a list item that is known by these keys or, with none, by its value. */
export function stepTo(item: Json, keys: readonly string[] | undefined): Step {
  if (!keys || !isObject(item)) return valueStep(item);
  return keyStep(Object.fromEntries(Object.entries(item).filter(([name]) => keys.includes(name))));
}
