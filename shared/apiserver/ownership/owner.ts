import {
  compareText,
  getIn,
  isObject,
  type Json,
  type JsonObject,
  listIn,
  stringIn,
  withIn,
} from '../../value/json.ts';
import { rememberingLast } from '../../value/remember.ts';
import { unlessThrown } from '../../value/unless-thrown.ts';
import { FieldSet } from '../fields/field-set.ts';
import { PathError } from '../fields/path.ts';

const ENTRIES = ['metadata', 'managedFields'];

/** Who writes: one manager is a different writer for each operation and subresource. */
export interface Writer {
  readonly manager: string;
  readonly operation: 'Apply' | 'Update';
  readonly apiVersion: string;
  readonly subresource?: string;
}

/** One entry of `metadata.managedFields`. */
export interface Owner extends Writer {
  readonly time?: string;
  readonly fields: FieldSet;
}

/** Equal for entries that are one writer's. An applier may move between API versions; an updater may not. */
export function writerKey({ manager, operation, apiVersion, subresource }: Writer): string {
  const version = operation === 'Update' ? apiVersion : undefined;
  return JSON.stringify({ manager, operation, apiVersion: version, subresource: subresource || undefined });
}

export function sameWriter(a: Writer, b: Writer): boolean {
  return (
    a.manager === b.manager &&
    a.operation === b.operation &&
    (a.subresource ?? '') === (b.subresource ?? '') &&
    (a.operation === 'Apply' || a.apiVersion === b.apiVersion)
  );
}

/** The object's owners. Entries that do not decode count as no entries at all, as on the server. */
export function ownersOf(object: JsonObject | undefined): Owner[] {
  return [...decodeEntries(listIn(object, 'metadata', 'managedFields'))];
}

const decodeEntries = rememberingLast((entries: readonly Json[]): readonly Owner[] => {
  const owners = entries.map(decodeEntry);
  if (!owners.every((owner) => owner !== undefined)) return [];
  return owners.length < 2 ? owners : [...new Map(owners.map((owner) => [writerKey(owner), owner])).values()];
});

function decodeEntry(entry: Json): Owner | undefined {
  if (!isObject(entry)) return undefined;
  const { operation, fieldsType } = entry;
  const apiVersion = stringIn(entry, 'apiVersion');
  const subresource = stringIn(entry, 'subresource');
  const time = stringIn(entry, 'time');
  if ((operation !== 'Apply' && operation !== 'Update') || !apiVersion || fieldsType !== 'FieldsV1') return undefined;
  const fields = unlessThrown(PathError, () => FieldSet.fromFieldsV1(getIn(entry, 'fieldsV1') ?? {}));
  const manager = stringIn(entry, 'manager') ?? '';
  return (
    fields && { manager, operation, apiVersion, ...(subresource && { subresource }), ...(time && { time }), fields }
  );
}

/** The object with these owners as its managedFields, in the server's order. */
export function withOwners(object: JsonObject, owners: readonly Owner[]): JsonObject {
  const entries = owners.toSorted(compareOwners).map(encodeEntry);
  return withIn(object, ENTRIES, entries.length > 0 ? entries : undefined);
}

export function withoutOwners(object: JsonObject): JsonObject {
  return withIn(object, ENTRIES, undefined);
}

function encodeEntry({ manager, operation, apiVersion, time, fields, subresource }: Owner): JsonObject {
  const entry: JsonObject = manager ? { manager, operation, apiVersion } : { operation, apiVersion };
  if (time) entry.time = time;
  entry.fieldsType = 'FieldsV1';
  entry.fieldsV1 = fields.toFieldsV1();
  if (subresource) entry.subresource = subresource;
  return entry;
}

export function compareTimes(a: Owner, b: Owner): number {
  return (Date.parse(a.time ?? '') || 0) - (Date.parse(b.time ?? '') || 0);
}

function compareOwners(a: Owner, b: Owner): number {
  return (
    compareText(a.operation, b.operation) ||
    compareTimes(a, b) ||
    compareText(a.manager, b.manager) ||
    compareText(a.apiVersion, b.apiVersion) ||
    compareText(a.subresource ?? '', b.subresource ?? '')
  );
}
