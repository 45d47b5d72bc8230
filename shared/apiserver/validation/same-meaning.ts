import { isObject, type Json, own } from '../../value/json.ts';
import { compareQuantities, parseQuantity } from '../../value/quantity.ts';

const QUANTITY_FIELDS: ReadonlySet<string> = new Set([
  'capacity',
  'divisor',
  'limits',
  'overhead',
  'requests',
  'sizeLimit',
]);

const isNothing = (value: Json | undefined): boolean =>
  value === undefined || value === null || (Array.isArray(value) && value.length === 0);

/** Equality as the server judges a change: an empty list is no list, and `1Gi` is `1073741824`. */
export function sameMeaning(a: Json | undefined, b: Json | undefined, inQuantities = false): boolean {
  if (a === b || (isNothing(a) && isNothing(b))) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => sameMeaning(item, b[index]));
  }
  if (isObject(a) && isObject(b)) {
    return (
      Object.keys(a).every((key) => sameMeaning(a[key], own(b, key), inQuantities || QUANTITY_FIELDS.has(key))) &&
      Object.keys(b).every((key) => Object.hasOwn(a, key) || isNothing(b[key]))
    );
  }
  if (!inQuantities || typeof a !== 'string' || typeof b !== 'string') return false;
  const [first, second] = [parseQuantity(a), parseQuantity(b)];
  return first !== undefined && second !== undefined && compareQuantities(first, second) === 0;
}
