// Finds the fields of an object that the generated data lacks, and describes those that nothing declares at all.
import { isObject, type Json, type JsonObject, objectIn, objectsIn } from '../../value/json.ts';
import type { GoType, Struct } from './type-catalog.ts';
import type { FieldData, StructData } from './type-data.ts';

/** A field as validation spells it, such as `spec.containers[0].name`. */
export interface UnknownField {
  readonly path: string;
  readonly struct: string;
  readonly key: string;
  readonly isDeclared: boolean;
}

/** Visits each struct in an object, but none inside an unknown field. */
function eachStruct(
  object: JsonObject,
  root: Struct,
  see: (struct: Struct, value: JsonObject, steps: readonly string[]) => void,
): void {
  const steps: string[] = [];
  const enter = (step: string, value: Json | undefined, type: GoType): void => {
    if (typeof value !== 'object' || value === null) return;
    steps.push(step);
    visit(value, type);
    steps.pop();
  };
  const visit = (value: Json, type: GoType): void => {
    if (type.form === 'list' || type.form === 'map') {
      if (type.member.form === 'leaf') return;
      for (const [key, member] of Object.entries(value ?? {})) enter(`[${key}]`, member, type.member);
    }
    if (type.form !== 'struct' || !isObject(value)) return;
    see(type, value, steps);
    for (const key in value) {
      const field = type.fields.get(key);
      if (field && !field.unknown) enter(`.${key}`, value[key], field.type);
    }
  };
  visit(object, root);
}

/** The outermost fields that are not known, whether or not the cluster declares them. */
export function unknownFieldsIn(object: JsonObject, root: Struct): UnknownField[] {
  const found: UnknownField[] = [];
  eachStruct(object, root, ({ name, fields, open }, value, steps) => {
    for (const key in value) {
      const field = fields.get(key);
      if (field?.unknown === false || value[key] === null) continue;
      found.push({
        path: `${steps.join('')}.${key}`.slice(1),
        struct: name,
        key,
        isDeclared: open || field !== undefined,
      });
    }
  });
  return found;
}

/** The fields that are taken to be written even when unset, and that a live object lacks, each as `struct.field`. */
export function omittedFields(live: JsonObject, root: Struct): string[] {
  const omitted = new Set<string>();
  eachStruct(live, root, (struct, value) => {
    for (const { name, always } of struct.implied)
      if (always && value[name] === undefined) omitted.add(`${struct.name}.${name}`);
  });
  return [...omitted].sort();
}

/** The fields that appliers own, as paths that pass through lists, each with whether it is unknown. */
export function appliedPaths(live: JsonObject, root: Struct): Map<string, boolean> {
  const paths = new Map<string, boolean>();
  const visit = (set: Json | undefined, type: GoType, path: string): void => {
    for (const [step, inner] of Object.entries(objectIn(set) ?? {})) {
      if (type.form === 'list') visit(inner, type.member, path);
      const field = type.form === 'struct' && step.startsWith('f:') ? type.fields.get(step.slice(2)) : undefined;
      if (!field) continue;
      paths.set(path + field.name, field.unknown);
      if (!field.unknown) visit(inner, field.type, `${path}${field.name}.`);
    }
  };
  for (const { operation, apiVersion, fieldsV1 } of objectsIn(live, 'metadata', 'managedFields'))
    if (operation === 'Apply' && apiVersion === live.apiVersion) visit(fieldsV1, root, '');
  return paths;
}

/** Structs to lay over a catalog, so that it declares all of a live object's fields. None if it does already. */
export function heldFields(live: JsonObject, root: Struct): Map<string, StructData> {
  const undeclared = unknownFieldsIn(live, root).filter(({ isDeclared }) => !isDeclared);
  if (undeclared.length === 0) return new Map();
  const entries = objectsIn(live, 'metadata', 'managedFields').filter(
    ({ apiVersion }) => apiVersion === live.apiVersion,
  );
  const owned = new Map<string, JsonObject[]>();
  for (const entry of entries) collectOwned(objectIn(entry, 'fieldsV1') ?? {}, root, owned);
  const structs = new Map<string, StructData>();
  for (const { struct, key } of undeclared) {
    const name = `${struct}.${key}`;
    const field: FieldData = { ...shapeFrom(owned.get(name) ?? [], `held.${name}`, structs), unknown: true };
    structs.set(struct, { fields: { ...structs.get(struct)?.fields, [key]: field } });
  }
  return structs;
}

/** What managedFields say of each undeclared field, by `struct.field`. */
function collectOwned(set: JsonObject, type: GoType, owned: Map<string, JsonObject[]>): void {
  for (const [step, inner] of Object.entries(set)) {
    if (!isObject(inner)) continue;
    if (type.form === 'list' || type.form === 'map') collectOwned(inner, type.member, owned);
    if (type.form !== 'struct' || !step.startsWith('f:')) continue;
    const [field, name] = [type.fields.get(step.slice(2)), `${type.name}.${step.slice(2)}`];
    if (field) collectOwned(inner, field.type, owned);
    else owned.set(name, [...(owned.get(name) ?? []), inner]);
  }
}

/** How a field merges shows in how it is owned: by keys, by values, member by member, or whole. */
function shapeFrom(sets: readonly JsonObject[], name: string, structs: Map<string, StructData>): FieldData {
  const steps = sets.flatMap((set) => Object.keys(set));
  const under = (matches: (step: string) => boolean): JsonObject[] =>
    sets.flatMap((set) =>
      Object.entries(set).flatMap(([step, inner]) => (matches(step) && isObject(inner) ? [inner] : [])),
    );
  const item = steps.find((step) => step.startsWith('k:'));
  if (item) {
    const keys = [...item.matchAll(/[{,]"([^"\\]+)":/g)].flatMap(([, key]) => key ?? []).sort();
    const { type } = shapeFrom([{ '.': {} }, ...under((step) => step.startsWith('k:'))], name, structs);
    return { type: `[]${type.slice(1)}`, keys };
  }
  if (steps.some((step) => step.startsWith('v:'))) return { type: '[]json', set: true };
  if (steps.length === 0) return { type: sets.length > 0 ? '*raw' : '*json' };
  const fields = [...new Set(steps.filter((step) => step.startsWith('f:')))].map((step) => {
    const key = step.slice(2);
    return [
      key,
      shapeFrom(
        under((each) => each === step),
        `${name}.${key}`,
        structs,
      ),
    ] as const;
  });
  structs.set(name, { open: true, fields: Object.fromEntries(fields) });
  return { type: `*${name}` };
}
