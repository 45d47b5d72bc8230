// Static types, and those that a CRD's schema gives its values.
import { EMBEDDED, itemsOf, type Structural } from '../custom/structural.ts';
import { isObject, type Json, listIn, objectIn } from '../../value/json.ts';
import { escaped } from './field-names.ts';

export interface Type {
  /** A single capital is a variable. */
  readonly name: string;
  readonly parameters?: readonly Type[];
  /** Of an object. Undefined for a field that it lacks. */
  readonly field?: (name: string) => Type | undefined;
  /** The most characters, items or entries that the server reckons with. Only a type from a schema has it. */
  readonly size?: number;
}

export const TYPE_NAMES: ReadonlySet<string> = new Set(
  'bool bytes double int list map null_type string type uint'.split(' '),
);
export const DYN: Type = { name: 'dyn' };
export const BOOL: Type = { name: 'bool' };
/** The server bounds what has no bound by the size of a request. */
export const REQUEST_BYTES = 3 * 1024 * 1024;

export const generic = (name: string, ...parameters: Type[]): Type => ({ name, parameters });

export function describeType({ name, parameters }: Type): string {
  return parameters ? `${name}(${parameters.map(describeType).join(', ')})` : name;
}

const FORMATS = new Map<Json | undefined, { type: string; bytes: number }>([
  ['duration', { type: 'duration', bytes: 3 }],
  ['date', { type: 'timestamp', bytes: 12 }],
  ['date-time', { type: 'timestamp', bytes: 21 }],
]);
const SCALARS = new Map<Json | undefined, string>([
  ['boolean', 'bool'],
  ['integer', 'int'],
  ['number', 'double'],
]);
const TEXT: Structural = { type: 'string' };
const RESOURCE = {
  apiVersion: TEXT,
  kind: TEXT,
  metadata: { type: 'object', properties: { name: TEXT, generateName: TEXT } },
};

/** Undefined for a value without a type, which rules cannot read. */
export function typeOfSchema(node: Structural, isResource = node[EMBEDDED] === true): Type | undefined {
  if (node['x-kubernetes-int-or-string'] === true) return { ...DYN, size: REQUEST_BYTES - 2 };
  if (node.type === 'string') return textType(node);
  const member = node.type === 'array' ? itemsOf(node) : objectIn(node, 'additionalProperties');
  if (member) {
    const [isList, type] = [node.type === 'array', typeOfSchema(member)];
    const size = boundOf(node) ?? Math.floor((REQUEST_BYTES - 2) / (leastBytes(member) + (isList ? 1 : 6)));
    return type && { ...(isList ? generic('list', type) : generic('map', { name: 'string', size: 0 }, type)), size };
  }
  if (node.type !== 'object')
    return SCALARS.has(node.type) ? { name: SCALARS.get(node.type) ?? '', size: 1 } : undefined;
  const declared = objectIn(node, 'properties');
  const metadata = {
    type: 'object',
    properties: { ...RESOURCE.metadata.properties, ...objectIn(declared, 'metadata', 'properties') },
  };
  const properties = Object.entries(isResource ? { ...RESOURCE, ...declared, metadata } : (declared ?? {}));
  const field = (name: string): Type | undefined => {
    const [, property] = properties.find(([key]) => escaped(key).includes(name)) ?? [];
    return isObject(property) ? typeOfSchema(property) : undefined;
  };
  return { name: 'object', field, size: 0 };
}

/** Of a list's items or a map's entries. */
export function boundOf({ maxItems, maxProperties }: Structural): number | undefined {
  const bound = maxItems ?? maxProperties;
  return bound === undefined ? undefined : Number(bound);
}

function textType(node: Structural): Type {
  const format = FORMATS.get(node.format);
  if (format) return { name: format.type, size: 1 };
  const most = node.maxLength === undefined ? undefined : Number(node.maxLength);
  if (node.format === 'byte') return { name: 'bytes', size: most ?? REQUEST_BYTES - 2 };
  const choices = listIn(node, 'enum').map((choice) => (typeof choice === 'string' ? choice.length : 0));
  const unbounded = choices.length > 0 ? choices.reduce((a, b) => Math.max(a, b)) : REQUEST_BYTES - 2;
  return { name: 'string', size: most === undefined ? unbounded : 4 * most };
}

/** The shortest JSON that fits a schema. */
export function leastBytes(node: Structural): number {
  if (node.type === 'string') return FORMATS.get(node.format)?.bytes ?? 2;
  if (node.type === 'boolean') return 4;
  if (node.type !== 'object' && node.type !== 'array') return 1;
  return listIn(node, 'required').reduce<number>((sum, name) => {
    const property = typeof name === 'string' ? objectIn(node, 'properties', name) : undefined;
    return property && property.default === undefined ? sum + (name as string).length + leastBytes(property) + 4 : sum;
  }, 2);
}
