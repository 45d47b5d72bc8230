import { decodeBase64, encodeBase64 } from '../../value/text/base64.ts';
import { isNumber, type Json } from '../../value/json.ts';
import { exactInteger } from '../../value/json-text.ts';
import { canonicalQuantity, isHeldAsCanonical } from '../../value/quantity.ts';
import { OPAQUE, SCHEMALESS, type Schema } from './schema.ts';
import { canonicalTime } from './time.ts';
import type { Leaf } from './type-data.ts';

/** A Go type with an encoding of its own. */
export interface LeafType {
  readonly form: 'leaf';
  readonly schema: Schema;
  /** For errors: `a string`. */
  readonly expected: string;
  /** How an unset value is written. */
  readonly zero: Json;
  /** The value that `omitempty` leaves out, if that is not `zero`. */
  readonly empty?: Json;
  /** The canonical form of a value, or undefined if it does not fit the type. */
  read(value: Json): Json | undefined;
  /** Whether the server's memory shows that `value` was not spelled as `canonical`. */
  showsSpelling?(value: Json, canonical: Json): boolean;
}

const STRING: Schema = { scalar: 'string' };
const NUMBER: Schema = { scalar: 'number' };
const ANY_SCALAR: Schema = { scalar: 'any' };

function leaf(schema: Schema, expected: string, zero: Json, read: LeafType['read']): LeafType {
  return { form: 'leaf', schema, expected, zero, read };
}

const isInt32 = (value: Json): boolean => typeof value === 'number' && (value | 0) === value;
const isInt64 = (value: Json): boolean =>
  typeof value === 'bigint' || (typeof value === 'number' && Number.isInteger(value) && Math.abs(value) < 2 ** 63);

function readBytes(value: Json): string | undefined {
  const bytes = typeof value === 'string' ? decodeBase64(value) : undefined;
  return bytes && encodeBase64(bytes);
}

function time(precision: 'seconds' | 'microseconds'): LeafType {
  return leaf(ANY_SCALAR, `an RFC 3339 time in ${precision}`, null, (value) =>
    typeof value === 'string' ? canonicalTime(value, precision) : undefined,
  );
}

function quantity(precision: 'nano' | 'milli'): LeafType {
  const textOf = (value: Json): string => (typeof value === 'object' ? '' : String(value).trim());
  const type = leaf(ANY_SCALAR, 'a quantity, such as 250m or 64Mi', '0', (value) =>
    // The server trims the text while it is still escaped, so only spaces go.
    (typeof value === 'string' && !/[\t-\r]/.test(value)) || isNumber(value)
      ? canonicalQuantity(textOf(value), precision)
      : undefined,
  );
  return { ...type, showsSpelling: (value, canonical) => !isHeldAsCanonical(textOf(value), textOf(canonical)) };
}

export const LEAVES: Readonly<Record<Leaf, LeafType>> = {
  string: leaf(STRING, 'a string', '', (value) => (typeof value === 'string' ? value : undefined)),
  boolean: leaf({ scalar: 'boolean' }, 'a boolean', false, (value) => (typeof value === 'boolean' ? value : undefined)),
  int32: leaf(NUMBER, 'a 32-bit integer', 0, (value) => (isInt32(value) ? value : undefined)),
  int64: leaf(NUMBER, 'a 64-bit integer', 0, (value) => (isInt64(value) ? value : undefined)),
  double: leaf(NUMBER, 'a number', 0, (value) => (isNumber(value) ? asDouble(value) : undefined)),
  bytes: { ...leaf(STRING, 'base64 text', null, readBytes), empty: '' },
  time: time('seconds'),
  microTime: time('microseconds'),
  quantity: quantity('nano'),
  milliQuantity: quantity('milli'),
  intOrString: leaf(ANY_SCALAR, 'a 32-bit integer or a string', 0, (value) =>
    typeof value === 'string' || isInt32(value) ? value : undefined,
  ),
  raw: leaf(OPAQUE, 'any value', null, (value) => value),
  json: leaf(SCHEMALESS, 'any value', null, (value) => value),
};

/** A long integer loses digits in a double, and is then read back from the shortest text for that double. */
function asDouble(value: number | bigint): number | bigint {
  return typeof value === 'bigint' ? exactInteger(BigInt(String(Number(value)))) : value;
}
