// Quantities and semantic versions, which share the names of their comparisons.
import type { CelValue } from '@bufbuild/cel';
import { compareText } from '../../value/json.ts';
import { addQuantities, compareQuantities, parseQuantity, type Quantity } from '../../value/quantity.ts';
import { fail } from './meter.ts';
import { type Overload, on, onText } from './overload.ts';
import { Opaque } from './values.ts';

interface Version {
  readonly numbers: readonly bigint[];
  readonly preRelease: readonly string[];
}

const QUANTITY = new Opaque<Quantity>('quantity', (a, b) => compareQuantities(a, b) === 0);
const VERSION = new Opaque<Version>('semver', (a, b) => compareVersions(a, b) === 0);
const SEMVER = /^(0|[1-9]\d{0,18})\.(0|[1-9]\d{0,18})\.(0|[1-9]\d{0,18})(?:-([\da-z.-]+))?(?:\+([\da-z.-]+))?$/i;
const QUANTITY_FAULT = "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";

/** The server takes a quantity for an integer by how it holds it, so `1.0` is none. */
function integerOf({ digits, exponent }: Quantity): bigint | undefined {
  const value = exponent >= 0 && exponent < 19 ? digits * 10n ** BigInt(exponent) : undefined;
  return value !== undefined && value === BigInt.asIntN(64, value) ? value : undefined;
}

function adding(sign: bigint): Overload {
  return on(QUANTITY, (held, other) => {
    const term: Quantity =
      typeof other === 'bigint' ? { digits: other, exponent: 0, notation: 'exponent' } : QUANTITY.in(other);
    return QUANTITY.of(addQuantities(held, { ...term, digits: sign * term.digits }));
  });
}

/** Normalising takes a leading `v`, leading zeros and missing numbers. */
function readVersion(text: string, normalizes: CelValue | undefined): Version | undefined {
  const [, major, minor, patch, rest] =
    (normalizes === true && /^v?(\d{1,40})(?:\.(\d{1,40})(?:\.(\d{1,40})(.*))?)?$/.exec(text)) || [];
  const spelled = major ? `${[major, minor, patch].map((part) => BigInt(part ?? 0)).join('.')}${rest ?? ''}` : text;
  const match = SEMVER.exec(spelled);
  if (!match) return undefined;
  const [preRelease = [], build = []] = [match[4]?.split('.'), match[5]?.split('.')];
  if ([...preRelease, ...build].includes('') || preRelease.some((part) => /^0\d+$/.test(part))) return undefined;
  return { numbers: match.slice(1, 4).map(BigInt), preRelease };
}

function compareVersions(a: Version, b: Version): number {
  for (const [index, number] of a.numbers.entries())
    if (number !== b.numbers[index]) return number < (b.numbers[index] ?? 0n) ? -1 : 1;
  if (a.preRelease.length === 0 || b.preRelease.length === 0)
    return Math.sign(b.preRelease.length - a.preRelease.length);
  // Numbers come before words, and compare by value.
  const rank = (part: string): string => (/^\d+$/.test(part) ? `0${part.padStart(20, '0')}` : `1${part}`);
  return compareText(a.preRelease.map(rank).join(' '), b.preRelease.map(rank).join(' '));
}

function comparing(answer: (order: number) => CelValue): Overload {
  return (a, b) => {
    if (QUANTITY.is(a)) return answer(compareQuantities(QUANTITY.in(a), QUANTITY.in(b)));
    return VERSION.is(a) ? answer(compareVersions(VERSION.in(a), VERSION.in(b))) : undefined;
  };
}

export const orderedFunctions: Record<string, Overload> = {
  quantity: onText((text) => QUANTITY.of(parseQuantity(text) ?? fail(QUANTITY_FAULT))),
  isQuantity: onText((text) => parseQuantity(text) !== undefined),
  sign: on(QUANTITY, ({ digits }) => (digits < 0n ? -1n : BigInt(digits > 0n))),
  isInteger: on(QUANTITY, (held) => integerOf(held) !== undefined),
  asInteger: on(QUANTITY, (held) => integerOf(held) ?? fail('cannot convert value to integer')),
  asApproximateFloat: on(QUANTITY, ({ digits, exponent }) => Number(digits) * 10 ** exponent),
  add: adding(1n),
  sub: adding(-1n),

  semver: onText((text, normalizes) => VERSION.of(readVersion(text, normalizes) ?? fail('invalid semantic version'))),
  isSemver: onText((text, normalizes) => readVersion(text, normalizes) !== undefined),
  major: on(VERSION, ({ numbers }) => numbers[0]),
  minor: on(VERSION, ({ numbers }) => numbers[1]),
  patch: on(VERSION, ({ numbers }) => numbers[2]),

  compareTo: comparing(BigInt),
  isLessThan: comparing((order) => order < 0),
  isGreaterThan: comparing((order) => order > 0),
};
