import { equal, isObject, type Json, own } from '../../../value/json.ts';
import { patternFault } from '../../custom/pattern.ts';
import { pruneObject } from '../../custom/pruning.ts';
import { EMBEDDED, LIST_TYPE, PRESERVES_UNKNOWN } from '../../custom/structural.ts';
import { valueErrors } from '../../custom/validation.ts';
import type { Cursor } from '../../validation/cursor.ts';

const INT_OR_STRING = 'x-kubernetes-int-or-string';
const MAP_KEYS = 'x-kubernetes-list-map-keys';
const MAP_TYPE = 'x-kubernetes-map-type';

const TYPES = ['array', 'boolean', 'integer', 'number', 'object', 'string'];
const UNSUPPORTED = [
  'id',
  '$ref',
  'additionalItems',
  'patternProperties',
  'definitions',
  'dependencies',
  'uniqueItems',
];
/** Under `allOf`, `anyOf`, `oneOf` and `not`, a schema may restrict values but not shape them. */
const SHAPING = [
  'type',
  'additionalProperties',
  'default',
  'title',
  'description',
  'nullable',
  PRESERVES_UNKNOWN,
  EMBEDDED,
  INT_OR_STRING,
  MAP_KEYS,
  LIST_TYPE,
  MAP_TYPE,
];

/** These can tie the status to the rest of the object, which is validated apart from it. */
const SPANNING = [
  'allOf',
  'anyOf',
  'oneOf',
  'not',
  'enum',
  'default',
  'minProperties',
  'maxProperties',
  EMBEDDED,
  MAP_TYPE,
];

const JUNCTORS = ['allOf', 'oneOf', 'anyOf'];

function junctorsOf(node: Cursor): Cursor[] {
  return [node.get('not'), ...JUNCTORS.flatMap((list) => node.get(list).items)].filter((part) => part.isSet);
}

/** The nodes of a schema that the server has accepted before, and so need no second look. */
export type Accepted = ReadonlySet<Json | undefined>;

/** The nodes that stand in the stored schema too, in the same place. */
export function unchangedNodes(schema: Json | undefined, stored: Json | undefined): Set<Json | undefined> {
  const unchanged = new Set<Json | undefined>();
  const isSame = (node: Json | undefined, old: Json | undefined): boolean => {
    if (!isObject(node) || !isObject(old)) return equal(node, old);
    let same = Object.keys(node).length === Object.keys(old).length;
    for (const key in node) same = isSame(node[key], own(old, key)) && same;
    if (same) unchanged.add(node);
    return same;
  };
  isSame(schema, stored);
  return unchanged;
}

function membersOf(node: Cursor, accepted: Accepted): Cursor[] {
  const members = [...node.get('properties').entries, node.get('additionalProperties'), node.get('items')];
  return members.filter(({ value }) => isObject(value) && !accepted.has(value));
}

/** A CRD's `openAPIV3Schema`. As on the server, each stage is reached only when those before it find nothing. */
export function checkRootSchema(root: Cursor, hasStatus: boolean, accepted: Accepted): void {
  const spanning = hasStatus ? SPANNING.find((keyword) => root.has(keyword)) : undefined;
  if (spanning)
    root.holding(spanning).invalid('is not allowed at the root of the schema if the status subresource is enabled');
  root.get('nullable').ifSet()?.forbidden('nullable cannot be true at the root');
  if (!root.passes(() => checkKeywords(root, accepted)) || !root.passes(() => checkStructure(root, accepted))) return;
  if (root.passes(checkRoot)) checkDefaults(root, accepted);
}

function checkKeywords(node: Cursor, accepted: Accepted): void {
  node.get('type').ifSet()?.oneOf(TYPES);
  for (const keyword of UNSUPPORTED) if (node.has(keyword)) node.get(keyword).forbidden(`${keyword} is not supported`);
  if (Array.isArray(node.get('items').value))
    node.get('items').forbidden('items must be a schema object and not an array');
  const others = node.get('additionalProperties');
  if (node.has('properties') && others.isSet && !others.isTrue)
    others.forbidden('additionalProperties and properties are mutual exclusive');
  if (node.get(PRESERVES_UNKNOWN).value === false) node.get(PRESERVES_UNKNOWN).invalid('must be true or undefined');
  for (const rule of node.get('x-kubernetes-validations').items) rule.get('rule').required('rule is not specified');
  checkTopology(node);
  for (const part of [...membersOf(node, accepted), ...junctorsOf(node)]) checkKeywords(part, accepted);
}

function requireType(node: Cursor, type: string, why: string): void {
  if (node.get('type').text !== type) node.get('type').invalid(`must be ${type} ${why}`);
}

function checkTopology(node: Cursor): void {
  const [listType, mapType, items] = [node.get(LIST_TYPE), node.get(MAP_TYPE), node.get('items')];
  mapType.ifSet()?.oneOf(['atomic', 'granular']);
  listType.ifSet()?.oneOf(['atomic', 'set', 'map']);
  if (mapType.isSet) requireType(node, 'object', `if ${MAP_TYPE} is specified`);
  if (listType.isSet) requireType(node, 'array', `if ${LIST_TYPE} is specified`);
  if (node.has(MAP_KEYS) && listType.text !== 'map') listType.invalid(`must be map if ${MAP_KEYS} is non-empty`);
  if (listType.text === 'set' || listType.text === 'map')
    items.get('nullable').ifSet()?.forbidden(`cannot be nullable when ${LIST_TYPE} is ${listType.text}`);
  if (listType.text === 'map') checkKeyedList(node);
  if (listType.text !== 'set') return;
  const whole = `must be atomic as item of a list with ${LIST_TYPE}=set`;
  if (items.get('type').text === 'object' && items.get(MAP_TYPE).text !== 'atomic') items.get(MAP_TYPE).invalid(whole);
  if (items.has(LIST_TYPE) && items.get(LIST_TYPE).text !== 'atomic') items.get(LIST_TYPE).invalid(whole);
}

function checkKeyedList(node: Cursor): void {
  const [keys, items] = [node.get(MAP_KEYS), node.get('items')];
  keys.required(`must not be empty if ${LIST_TYPE} is map`);
  if (!items.present(`must have a schema if ${LIST_TYPE} is map`)) return;
  requireType(items, 'object', `if parent array's ${LIST_TYPE} is map`);
  if (items.get('type').text !== 'object') return;
  if (new Set(keys.texts).size < keys.texts.length) keys.invalid('must not contain duplicate entries');
  const required = new Set(items.get('required').texts);
  for (const key of keys.texts) {
    const property = items.get('properties').entry(key);
    if (!property.isSet) keys.invalid('entries must all be names of item properties');
    else if (!required.has(key))
      property
        .get('default')
        .present(`this property is in ${MAP_KEYS}, so it must have a default or be a required property`);
    if (['array', 'object'].includes(property.get('type').text))
      property.get('type').invalid('must be a scalar type, as the key of a list');
    property.get('nullable').ifSet()?.forbidden(`this property is in ${MAP_KEYS}, so it cannot be nullable`);
  }
}

function checkStructure(node: Cursor, accepted: Accepted): void {
  const isOpen = node.has(PRESERVES_UNKNOWN);
  if (node.has(EMBEDDED)) {
    requireType(node, 'object', `if ${EMBEDDED} is true`);
    node.get('additionalProperties').ifSet()?.forbidden(`must not be used if ${EMBEDDED} is set`);
    if (!isOpen)
      node.get('properties').required(`must not be empty if ${EMBEDDED} is true without ${PRESERVES_UNKNOWN}`);
    checkResourceFields(node);
  } else if (!isOpen && !node.has(INT_OR_STRING)) node.get('type').required('must not be empty for specified fields');
  if (node.has(INT_OR_STRING))
    for (const flag of [PRESERVES_UNKNOWN, EMBEDDED])
      node.get(flag).ifSet()?.invalid(`must be false if ${INT_OR_STRING} is true`);
  if (node.get('type').text === 'array') node.get('items').present('must be specified');
  checkPattern(node);
  restrictionsOf(node).forEach(checkRestriction);
  for (const member of membersOf(node, accepted)) checkStructure(member, accepted);
}

function checkRestriction(part: Cursor): void {
  for (const keyword of SHAPING) part.get(keyword).ifSet()?.forbidden('must be empty to be structural');
  checkPattern(part);
  for (const inner of [...part.get('properties').entries, part.get('items'), ...restrictionsOf(part)]) {
    if (inner.isSet) checkRestriction(inner);
  }
}

/** Leaves out the `anyOf` that spells int-or-string, the one restriction that may name types. */
function restrictionsOf(node: Cursor): Cursor[] {
  const spellsIntOrString = equal(node.get('anyOf').value, [{ type: 'integer' }, { type: 'string' }]);
  return junctorsOf(node).slice(0, spellsIntOrString ? -2 : undefined);
}

function checkPattern(node: Cursor): void {
  const fault = node.has('pattern') && patternFault(node.get('pattern').text);
  if (fault) node.get('pattern').invalid(`must be a valid regular expression, but isn't: ${fault}`);
}

function checkResourceFields(node: Cursor): void {
  for (const [field, type] of Object.entries({ apiVersion: 'string', kind: 'string', metadata: 'object' })) {
    const property = node.get('properties').entry(field);
    if (property.isSet) requireType(property, type, 'in a resource');
  }
}

/** What a restriction names must be declared outside it. The server asks this only of the root's restrictions. */
function checkDeclared(part: Cursor, node: Cursor): void {
  if (!node.present(`because it is defined in ${part.path}`)) return;
  for (const inner of junctorsOf(part)) checkDeclared(inner, node);
  if (part.has('items')) checkDeclared(part.get('items'), node.get('items'));
  for (const inner of part.get('properties').entries) checkDeclared(inner, node.get('properties').entry(inner.key));
}

function checkRoot(root: Cursor): void {
  if (root.has('type')) requireType(root, 'object', 'at the root');
  root.get('additionalProperties').ifSet()?.forbidden('must not be used at the root');
  checkResourceFields(root);
  for (const part of junctorsOf(root)) checkDeclared(part, root);
  const metadata = root.get('properties').entry('metadata');
  const saysMore =
    metadata.keys.some((keyword) => !['type', 'default', 'properties'].includes(keyword)) ||
    metadata.get('properties').keys.some((field) => field !== 'name' && field !== 'generateName');
  if (saysMore)
    metadata.forbidden(
      'must not specify anything other than name and generateName, but metadata is implicitly specified',
    );
}

function checkDefaults(node: Cursor, accepted: Accepted): void {
  const fallback = node.get('default');
  if (fallback.value !== undefined && isObject(node.value)) {
    const holder = { properties: { default: node.value } };
    pruneObject({ default: fallback.value }, holder, () => fallback.invalid('must not have unknown fields'));
    for (const { field, message } of valueErrors(fallback.value, undefined, node.value, fallback.path, node.minor)) {
      fallback.filedAt(field).invalid(`does not fit its schema (${message})`);
    }
  }
  for (const member of [...node.get('properties').entries, node.get('items')])
    if (member.isSet && !accepted.has(member.value)) checkDefaults(member, accepted);
}
