import type { Scalar } from '../json.ts';
import { exactInteger } from '../json-text.ts';

// Kubernetes reads scalars by go-yaml v2's rules, which are neither YAML 1.1's nor 1.2's.

function spellings(value: Scalar | null, words: string): [string, Scalar | null][] {
  return words.split(' ').map((word) => [word, value]);
}

const WORDS = new Map<string, Scalar | null>([
  ...spellings(true, 'y Y yes Yes YES on On ON true True TRUE'),
  ...spellings(false, 'n N no No NO off Off OFF false False FALSE'),
  ...spellings(null, '~ null Null NULL'),
  ...spellings(Number.NaN, '.nan .NaN .NAN'),
  ...spellings(Infinity, '.inf .Inf .INF +.inf +.Inf +.INF'),
  ...spellings(-Infinity, '-.inf -.Inf -.INF'),
  ['', null],
]);
const LONGEST_WORD = 5;

const SMALL_INTEGER = /^[1-9]\d{0,8}$/;
const INTEGER = /^([-+]?)(?:(0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+|[1-9]\d*)|(0[0-7]*))$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const FRACTION = /^\.\d(?:_?\d)*(?:[eE][-+]?\d(?:_?\d)*)?$/;
/** Longer than any 64-bit integer that anyone spells, and short enough for BigInt to be quick. */
const LONGEST_INTEGER = 128;

/** The value of an unquoted scalar. It may be a number that JSON cannot hold, such as `.inf`. */
export function plainValue(source: string): Scalar | null {
  const word = source.length <= LONGEST_WORD ? WORDS.get(source) : undefined;
  if (word !== undefined) return word;
  if (!startsLikeNumber(source)) return source;
  if (SMALL_INTEGER.test(source)) return Number(source);
  const integer = integerOf(source);
  if (integer !== undefined) return exactInteger(integer);
  const float = floatOf(source);
  if (float === undefined) return source;
  // A whole float is written to JSON without a fraction, and the server reads that as an integer.
  return Number.isInteger(float) && Math.abs(float) < 1e19 ? exactInteger(BigInt(String(float))) : float;
}

/** The map key that an unquoted scalar becomes: `on` is "true" and `010` is "8". Undefined if it cannot be one. */
export function plainKey(source: string): string | undefined {
  const value = plainValue(source);
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean') return String(value);
  if (value === null) return undefined;
  const integer = integerOf(source);
  if (integer === undefined) return floatKey(Number(value));
  return BigInt.asIntN(64, integer) === integer ? String(integer) : undefined;
}

function startsLikeNumber(source: string): boolean {
  const first = source.charAt(0);
  return (first >= '0' && first <= '9') || first === '-' || first === '+' || first === '.';
}

/** An integer that fits 64 bits, signed or not. */
function integerOf(source: string): bigint | undefined {
  const parts = source.length <= LONGEST_INTEGER ? INTEGER.exec(source.replaceAll('_', '')) : null;
  if (!parts) return undefined;
  const [, sign, digits, octal] = parts;
  const size = BigInt(digits ?? `0o${octal}`);
  const value = sign === '-' ? -size : size;
  return (sign ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value)) === value ? value : undefined;
}

function floatOf(source: string): number | undefined {
  const bare = source.replaceAll('_', '');
  const isFloat = source.startsWith('.') ? FRACTION.test(source) : FLOAT.test(bare);
  return isFloat && Number.isFinite(Number(bare)) ? Number(bare) : undefined;
}

/** Go's shortest `%g` of the value as a 32-bit float. */
function floatKey(value: number): string {
  const single = Math.fround(value);
  if (Number.isNaN(single)) return '.nan';
  if (!Number.isFinite(single)) return single > 0 ? '.inf' : '-.inf';
  let digits = 1;
  while (Math.fround(Number(single.toPrecision(digits))) !== single) digits += 1;
  const shortest = Number(single.toPrecision(digits));
  const exponent = Number(shortest.toExponential().split('e')[1]);
  return exponent < -4 || exponent >= 6 ? shortest.toExponential().replace(/e([-+])(\d)$/, 'e$10$2') : String(shortest);
}
