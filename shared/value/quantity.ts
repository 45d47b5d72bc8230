import { rememberingCommon } from './remember.ts';

/** A Kubernetes quantity, exactly: `digits` × 10^`exponent`. The exponent is never multiplied out, so it may be huge. */
export interface Quantity {
  readonly digits: bigint;
  readonly exponent: number;
  /** The family of its suffix, which the canonical spelling keeps. */
  readonly notation: 'decimal' | 'binary' | 'exponent';
}

const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const NANO = -9;
const MILLI = -3;
const INT64_MAX = 2n ** 63n - 1n;
/** Far beyond any real amount; it keeps the arithmetic quick. */
const MAX_LENGTH = 1000;

const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?(?:([numkMGTPE]?)|([KMGTPE]i)|[eE]([+-]?\d{1,9}))$/;

interface Spelling extends Quantity {
  /** Whether the server takes the text for canonical, and keeps it. It is generous: `1.500` and `+1` pass. */
  readonly kept: boolean;
}

const magnitude = (value: bigint): bigint => (value < 0n ? -value : value);
const width = (value: bigint): number => magnitude(value).toString().length;

function read(text: string): Spelling | undefined {
  const match = text !== '' && text.length <= MAX_LENGTH && SYNTAX.exec(text);
  if (!match) return undefined;
  const [, sign, padded = '', fraction = '', decimal = '', binary, power] = match;
  const whole = padded.replace(/^0+/, '') || '0';
  const written = whole + fraction;
  const digits = BigInt(sign + written);
  if (binary) {
    const steps = BINARY_SUFFIXES.indexOf(binary);
    const isSmall = fraction === '' && whole.length + 3 * steps <= 14;
    if (!isSmall && padded + fraction === '') return undefined;
    const exact: Quantity = { digits: digits * 1024n ** BigInt(steps), exponent: -fraction.length, notation: 'binary' };
    return { ...capped(roundUp(exact, NANO)), kept: isSmall && digits % 8n !== 0n };
  }
  const exponent = (power ? Number(power) : NANO + 3 * DECIMAL_SUFFIXES.indexOf(decimal)) - fraction.length;
  const isSmall = written.length <= 18 && exponent >= NANO;
  if (!isSmall && padded + fraction === '') return undefined;
  const kept = isSmall && exponent % 3 === 0 && whole !== '0' && !written.endsWith('000');
  return { ...roundUp({ digits, exponent, notation: power ? 'exponent' : 'decimal' }, NANO), kept };
}

function capped(quantity: Quantity): Quantity {
  const limit: Quantity = { digits: INT64_MAX, exponent: 0, notation: 'binary' };
  if (compareQuantities({ ...quantity, digits: magnitude(quantity.digits) }, limit) <= 0) return quantity;
  return quantity.digits < 0n ? { ...limit, digits: -INT64_MAX } : limit;
}

/** Rounds away from zero, to a multiple of 10^`exponent`. */
function roundUp(quantity: Quantity, exponent: number): Quantity {
  if (quantity.exponent >= exponent) return quantity;
  const { digits, notation } = quantity;
  const divisor = 10n ** BigInt(Math.min(exponent - quantity.exponent, width(digits)));
  const rounded = (magnitude(digits) + divisor - 1n) / divisor;
  return { digits: digits < 0n ? -rounded : rounded, exponent, notation };
}

function withoutTrailingZeros({ digits, exponent, notation }: Quantity): Quantity {
  const text = digits.toString();
  let zeros = 0;
  while (zeros < text.length - 1 && text.at(-1 - zeros) === '0') zeros += 1;
  return { digits: digits / 10n ** BigInt(zeros), exponent: digits === 0n ? 0 : exponent + zeros, notation };
}

function formatBinary(value: bigint): string {
  let steps = 0;
  let rest = value;
  for (; rest % 1024n === 0n; steps += 1) rest /= 1024n;
  return `${rest}${BINARY_SUFFIXES[steps]}`;
}

export function formatQuantity(quantity: Quantity): string {
  const { digits, exponent, notation } = withoutTrailingZeros(quantity);
  if (digits === 0n) return '0';
  if (notation === 'binary' && exponent >= 0) {
    const value = digits * 10n ** BigInt(exponent);
    if (magnitude(value) >= 1024n) return formatBinary(value);
  }
  const power = Math.floor(exponent / 3) * 3;
  const suffix = notation === 'exponent' && power !== 0 ? undefined : DECIMAL_SUFFIXES[(power - NANO) / 3];
  return `${digits}${'0'.repeat(exponent - power)}${suffix ?? `e${power}`}`;
}

const spellingOf = rememberingCommon(read);
export const parseQuantity: (text: string) => Quantity | undefined = spellingOf;

/** The spelling that the server stores, or undefined if the text is no quantity. Resource lists round up to `milli`. */
export function canonicalQuantity(text: string, precision: 'nano' | 'milli' = 'nano'): string | undefined {
  const quantity = spellingOf(text);
  if (!quantity) return undefined;
  if (precision === 'milli' && quantity.exponent < MILLI) return formatQuantity(roundUp(quantity, MILLI));
  return quantity.kept ? text : formatQuantity(quantity);
}

/** Whether the server holds this text in memory just as it holds the canonical spelling, which it reads from storage. */
export function isHeldAsCanonical(text: string, canonical: string): boolean {
  // It keeps no text for a whole binary amount that is a multiple of 8, so two of those cannot be told apart.
  const isBareBinary = (each: string): boolean => /^\d+[KMGT]i$/.test(each) && read(each)?.kept === false;
  return text === canonical || (isBareBinary(text) && isBareBinary(canonical));
}

/** Negative, zero or positive, as `a` is less than, equal to or greater than `b`. */
export function compareQuantities(a: Quantity, b: Quantity): number {
  // Beyond this shift the other number is outweighed, however many digits it has.
  const limit = Math.max(width(a.digits), width(b.digits));
  const shifted = (one: Quantity, other: Quantity): bigint =>
    one.digits * 10n ** BigInt(Math.min(Math.max(one.exponent - other.exponent, 0), limit));
  const difference = shifted(a, b) - shifted(b, a);
  return difference < 0n ? -1 : difference > 0n ? 1 : 0;
}

/** The sum, for comparing. A term that is some hundred digits smaller than the other is left out. */
export function addQuantities(a: Quantity, b: Quantity): Quantity {
  if (a.digits === 0n || b.digits === 0n) return a.digits === 0n ? b : a;
  const [coarse, fine] = a.exponent > b.exponent ? [a, b] : [b, a];
  const shift = coarse.exponent - fine.exponent;
  if (shift > width(fine.digits) + 100) return coarse;
  return { digits: coarse.digits * 10n ** BigInt(shift) + fine.digits, exponent: fine.exponent, notation: a.notation };
}

export function isWholeQuantity(quantity: Quantity): boolean {
  return withoutTrailingZeros(quantity).exponent >= 0;
}
