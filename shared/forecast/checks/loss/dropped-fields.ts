// The server prunes each stored object by its CRD's schema, so a field that leaves the schema leaves them all.
import { convertsByWebhook, customKindOf } from '../../../apiserver/custom/definition.ts';
import {
  EMBEDDED,
  itemsOf,
  memberOf,
  PRESERVES_UNKNOWN,
  RESOURCE_KEYS,
  rootSchemaOf,
  type Structural,
} from '../../../apiserver/custom/structural.ts';
import { CRD, refKey, refOf, sameKind, splitApiVersion } from '../../../apiserver/meta/object-ref.ts';
import {
  compareText,
  equal,
  isEmpty,
  isObject,
  type Json,
  type JsonObject,
  objectIn,
  objectsIn,
  stringIn,
} from '../../../value/json.ts';
import { listed } from '../../../value/text/wording.ts';
import type { CheckFinding, RehearsedChange } from '../check.ts';
import { findingOn, unreadOn } from '../consequence.ts';
import type { Edit } from '../graph/graph.ts';
import type { Cascade } from './cascade.ts';
import { examplesOf } from './contents.ts';

const NOTHING_DECLARED: Structural = {};
const FIELDS_NAMED = 5;

export async function fieldsLost(cascade: Cascade, change: RehearsedChange): Promise<CheckFinding[]> {
  const updates = change.graph.edits.filter(({ ref }) => sameKind(ref, CRD) && !cascade.deletes(ref));
  return (await Promise.all(updates.map((edit) => lostBy(edit, cascade, change)))).flat();
}

async function lostBy(edit: Edit, cascade: Cascade, change: RehearsedChange): Promise<CheckFinding[]> {
  const { ref, before, after } = edit;
  if (!before || !after) return [];
  const schemasFor = (version: string): [Structural, Structural] | undefined => {
    const [old, next] = [schemaOf(before, version), schemaOf(after, convertsByWebhook(after) ? version : undefined)];
    return old && next && [old, next];
  };
  const mayDrop = objectsIn(before, 'spec', 'versions').some((version) => {
    const schemas = schemasFor(stringIn(version, 'name') ?? '');
    return schemas && !equal(before.spec, after.spec) && narrows(...schemas);
  });
  if (!mayDrop) return [];

  const { objects, gap } = await change.before.list(customKindOf(before));
  const inGit = new Map([...change.objects.keys()].map((each) => [refKey(each.ref), each]));
  const losses = objects.flatMap((object) => {
    const schemas = schemasFor(splitApiVersion(stringIn(object, 'apiVersion') ?? '').version);
    if (!schemas || cascade.deletes(refOf(object))) return [];
    // A controller writes the status anew.
    const dropped = (holder: JsonObject = {}): string[] =>
      droppedFrom({ ...holder, status: null }, ...schemas, '', true);
    const { base, manifest } = inGit.get(refKey(refOf(object))) ?? {};
    // The change itself takes these out of the manifest.
    const givenUp = dropped(base?.object).filter((field) => !dropped(manifest?.object).includes(field));
    return dropped(object).flatMap((field) => (givenUp.includes(field) ? [] : { field, object }));
  });
  const fields = [...new Set(losses.map(({ field }) => field))].sort(compareText);
  const doubt = `Whether stored objects set a field that the schema of ${ref.name} drops: ${gap}.`;
  const unread = gap === undefined ? [] : [unreadOn(edit, doubt, 'object-skipped')];
  if (fields.length === 0) return unread;
  const example = examplesOf(losses.map(({ object }) => object));
  const message = `The new schema lacks ${listed(fields, FIELDS_NAMED)}, which stored objects such as ${example} set, so those values vanish as soon as this is deployed.`;
  const fix = 'Keep the field in the schema until no object sets it.';
  return [findingOn(edit, { code: 'data-loss', certain: true, message, fix }), ...unread];
}

/** Of a version or, with none given, of the one that is stored. */
function schemaOf(definition: JsonObject, name: string | undefined): Structural | undefined {
  const versions = objectsIn(definition, 'spec', 'versions');
  const version = versions.find((each) => (name === undefined ? each.storage === true : each.name === name));
  return version && rootSchemaOf(definition, version);
}

/** Whether `next` could drop a value that `old` keeps. Most upgrades only add, and then no object is read. */
function narrows(old: Structural, next: Structural): boolean {
  const isOpen = (node: Structural): boolean =>
    node[PRESERVES_UNKNOWN] === true || node.additionalProperties !== undefined;
  if (isOpen(old) && !equal(old, next)) return true;
  const items = itemsOf(old);
  if (items) return narrows(items, itemsOf(next) ?? NOTHING_DECLARED);
  return Object.entries(objectIn(old, 'properties') ?? {}).some(([key, member]) => {
    const kept = memberOf(next, key);
    return kept ? narrows(objectIn(member) ?? {}, kept) : !isOpen(next);
  });
}

/** The fields that are set and that `next` prunes. A default, or an empty value, is nobody's data. */
function droppedFrom(
  value: Json,
  old: Structural,
  next: Structural,
  path: string,
  isResource = false,
  keeps = false,
): string[] {
  const preserves = keeps || next[PRESERVES_UNKNOWN] === true;
  if (Array.isArray(value)) {
    const [oldItems = NOTHING_DECLARED, nextItems = NOTHING_DECLARED] = [itemsOf(old), itemsOf(next)];
    return value.flatMap((item) => droppedFrom(item, oldItems, nextItems, `${path}[]`, false, preserves));
  }
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, member]) => {
    if ((isResource || next[EMBEDDED] === true) && RESOURCE_KEYS.has(key)) return [];
    const [was, is] = [memberOf(old, key), memberOf(next, key)];
    // The keys of a map are live values, which a message does not quote.
    const at = `${path}.${objectIn(old, 'properties', key) ? key : '*'}`;
    if (is || next.additionalProperties !== undefined)
      return droppedFrom(member, was ?? NOTHING_DECLARED, is ?? NOTHING_DECLARED, at);
    return preserves || isUnset(member, was) ? [] : [at];
  });
}

function isUnset(value: Json, node: Structural | undefined): boolean {
  if (value === null || value === '' || equal(value, node?.default)) return true;
  if (Array.isArray(value)) return isEmpty(value);
  return (
    isObject(value) && Object.entries(value).every(([key, member]) => isUnset(member, node && memberOf(node, key)))
  );
}
