import { type Field, SCHEMALESS, type Schema } from '../schema/schema.ts';
import { getIn, type Json } from '../../value/json.ts';
import { canonicalJson } from '../../value/json-text.ts';

export const PATCH = '$patch';
export const RETAIN_KEYS = '$retainKeys';
export const ELEMENT_ORDER = '$setElementOrder/';
export const DELETE_FROM_LIST = '$deleteFromPrimitiveList/';

export function isDirective(key: string): boolean {
  return key === PATCH || key === RETAIN_KEYS || key.startsWith(ELEMENT_ORDER) || key.startsWith(DELETE_FROM_LIST);
}

export function patchField({ map }: Schema, key: string): Field {
  return map?.fields.get(key) ?? { schema: map?.others ?? SCHEMALESS };
}

export function hasStrategy(field: Field, strategy: 'merge' | 'retainKeys' | 'replace'): boolean {
  return field.patchStrategy?.includes(strategy) === true;
}

/** What matches the items of a merging list: the merge key's value, or a scalar item itself. Empty if there is none. */
export function mergeIdentity(item: Json, { patchMergeKey }: Field): string {
  const value = patchMergeKey === undefined ? item : getIn(item, patchMergeKey);
  return value === undefined ? '' : canonicalJson(value);
}
