// Each field in the spec of a GitOps tool's object is read, has no effect on a forecast, or is reported. One that no table
// lists, as from a newer controller, is reported too.
import { describeRef, type GroupKind, refOf } from '../apiserver/meta/object-ref.ts';
import { isObject, type Json, type JsonObject } from '../value/json.ts';

/** Says what a value does that the forecast leaves out, to follow the object's name. Nothing, if it is harmless. */
export type Caveat = (value: Json, siblings: JsonObject) => string | false;

/** What becomes of each field of a map, or of the maps in a list. `read` and `inert` hold for all below a field. */
export interface Fields {
  readonly [field: string]: 'read' | 'inert' | Caveat | Fields;
}

export interface SettingsTable extends GroupKind {
  readonly spec: Fields;
}

/** A setting that is in use, and that the forecast does not follow. */
export interface Unmodelled {
  readonly message: string;
  readonly value: Json;
}

/** The fields of these names, which the forecast follows. */
export function read(names: string): Fields {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, 'read']));
}

/** The fields of these names, which change neither what is written nor whether that is refused. */
export function inert(names: string): Fields {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, 'inert']));
}

export function unmodelledIn(object: JsonObject, { spec }: SettingsTable): Unmodelled[] {
  const within = (map: Json | undefined, fields: Fields, path: string): Unmodelled[] => {
    if (Array.isArray(map)) return map.flatMap((item) => within(item, fields, path));
    if (!isObject(map)) return [];
    return Object.entries(map).flatMap(([name, value]) => {
      const field = Object.hasOwn(fields, name) ? fields[name] : undefined;
      if (typeof field === 'string' || value === null) return [];
      if (typeof field === 'object') return within(value, field, `${path}.${name}`);
      const what = field ? field(value, map) : !isBlank(value) && `sets ${path}.${name}, which Fieldgate does not know`;
      return what ? [{ message: `${describeRef(refOf(object))} ${what}.`, value }] : [];
    });
  };
  return within(object.spec, spec, 'spec');
}

/** A controller that writes its own objects leaves such values for what is not set. */
function isBlank(value: Json): boolean {
  return value === '' || (Array.isArray(value) && value.length === 0);
}
