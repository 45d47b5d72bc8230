import { type FieldError, fieldErrors } from '../meta/status.ts';
import { pathSegment } from '../validation/formats.ts';
import { decodeMetadata, validateMetadata } from '../validation/metadata.ts';
import { isObject, type Json, type JsonObject, own } from '../../value/json.ts';
import { canonicalJson } from '../../value/json-text.ts';
import { EMBEDDED, itemsOf, LIST_TYPE, listKeysOf, memberOf, type Structural } from './structural.ts';

/** The checks that Kubernetes' own schema extensions ask for: unique list items, and well-formed embedded resources. */
export function extensionErrors(object: JsonObject, old: JsonObject | undefined, root: Structural): FieldError[] {
  const errors = errorsIn(object, root);
  // An object that already repeats an item may go on doing so, anywhere.
  const excused = old && errors.some(isDuplicate) && errorsIn(old, root).some(isDuplicate);
  return excused ? errors.filter((error) => !isDuplicate(error)) : errors;
}

/** What identifies an item of a list whose type is `map`. */
export function mapKeyOf(item: Json, keys: readonly string[]): JsonObject {
  const entries = keys.map((key) => [key, isObject(item) ? own(item, key) : undefined] as const);
  return Object.fromEntries(entries.filter((entry): entry is [string, Json] => entry[1] !== undefined));
}

const isDuplicate = ({ reason }: FieldError): boolean => reason === 'FieldValueDuplicate';

function errorsIn(object: JsonObject, root: Structural): FieldError[] {
  const errors: FieldError[] = [];
  const visit = (value: Json, node: Structural | undefined, path: string): void => {
    if (!node) return;
    if (Array.isArray(value)) {
      for (const error of repeatedItems(value, node, path)) errors.push(error);
      for (const [index, item] of value.entries()) visit(item, itemsOf(node), `${path}[${index}]`);
    } else if (isObject(value)) {
      if (path && node[EMBEDDED] === true) for (const error of resourceErrors(value, path)) errors.push(error);
      for (const [key, member] of Object.entries(value)) {
        if (typeof member === 'object') visit(member, memberOf(node, key), path ? `${path}.${key}` : key);
      }
    }
  };
  visit(object, root, '');
  return errors;
}

function repeatedItems(items: readonly Json[], node: Structural, path: string): FieldError[] {
  const type = node[LIST_TYPE];
  if (type !== 'set' && type !== 'map') return [];
  const keys = listKeysOf(node);
  const counts = new Map<string, number>();
  return items.flatMap((item, index) => {
    const identity = type === 'set' ? item : mapKeyOf(item, keys);
    const text = canonicalJson(identity);
    const count = (counts.get(text) ?? 0) + 1;
    counts.set(text, count);
    return count === 2 ? [fieldErrors.duplicate(`${path}[${index}]`, identity)] : [];
  });
}

function resourceErrors(resource: JsonObject, path: string): FieldError[] {
  const at = `${path}.metadata`;
  // An embedded resource needs no name.
  const metadata = { name: 'unnamed', ...decodeMetadata(resource.metadata ?? null, undefined, at) };
  const errors = validateMetadata(metadata, undefined, { at, name: pathSegment });
  const { apiVersion, kind } = resource;
  for (const [key, value, form] of [
    ['apiVersion', apiVersion, /^[^/]*(\/[^/]*)?$/],
    ['kind', kind, /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/i],
  ] as const) {
    if (!value) errors.push(fieldErrors.required(`${path}.${key}`, 'must not be empty'));
    else if (typeof value !== 'string' || !form.test(value)) {
      errors.push(fieldErrors.invalid(`${path}.${key}`, value, `is not a valid ${key}`));
    }
  }
  return errors;
}
