// The values that Kubernetes adds to CEL, and equality, which must know of them.
import {
  type CelList,
  type CelMap,
  type CelValue,
  celList,
  celMap,
  isCelList,
  isCelMap,
  isCelUint,
} from '@bufbuild/cel';
import { fail, Meter, undecided } from './meter.ts';

/** The library has no type for these, so each travels as an empty map that is known here. */
export class Opaque<T> {
  static readonly #all = new WeakMap<object, { readonly type: Opaque<never>; readonly held: unknown }>();
  static readonly #empty = new Map<string, CelValue>();
  readonly name: string;
  readonly #areEqual: (a: never, b: never) => boolean;

  constructor(name: string, areEqual: (a: T, b: T) => boolean = Object.is) {
    this.name = name;
    this.#areEqual = areEqual;
  }

  static nameOf(value: CelValue): string | undefined {
    return Opaque.#find(value)?.type.name;
  }

  /** Undefined if neither is opaque. */
  static areEqual(a: CelValue, b: CelValue): boolean | undefined {
    const [first, second] = [Opaque.#find(a), Opaque.#find(b)];
    if (!first || !second) return (first ?? second) && false;
    return first.type === second.type && first.type.#areEqual(first.held as never, second.held as never);
  }

  static #find(value: CelValue | undefined): { readonly type: Opaque<never>; readonly held: unknown } | undefined {
    return typeof value === 'object' && value !== null ? Opaque.#all.get(value) : undefined;
  }

  of(held: T): CelValue {
    const value = celMap(Opaque.#empty);
    Opaque.#all.set(value, { type: this as unknown as Opaque<never>, held });
    return value;
  }

  is(value: CelValue | undefined): boolean {
    return Opaque.#find(value)?.type.name === this.name;
  }

  in(value: CelValue | undefined): T {
    return this.is(value) ? (Opaque.#find(value)?.held as T) : fail('no such overload');
  }
}

export const OPTIONAL = new Opaque<CelValue | undefined>('optional', (a, b) =>
  a === undefined || b === undefined ? a === b : areEqual(a, b),
);
export const NONE = OPTIONAL.of(undefined);
/** Holds why the value is not known. */
export const UNKNOWN = new Opaque<string>('unknown');
/** A map whose members are worked out when they are read. */
export const LAZY = new Opaque<(key: string) => CelValue | undefined>('lazy');

/** Lists of type `set` or `map`, which equal a list of the same items in any order. */
export const UNORDERED = new WeakMap<CelList, 'set' | 'map'>();

export function known(value: CelValue): CelValue {
  return UNKNOWN.is(value) ? undecided(UNKNOWN.in(value)) : value;
}

export function isMap(value: CelValue | undefined): value is CelMap {
  return isCelMap(value) && Opaque.nameOf(value) === undefined;
}

export function itemsIn(value: CelValue | undefined): CelValue[] {
  if (!isCelList(value)) return fail('no such overload');
  Meter.active.work(value.size);
  return [...value].map(known);
}

export function listOf(items: readonly CelValue[]): CelList {
  Meter.active.allocate(8 * items.length);
  return celList(items);
}

export function textOf(text: string): string {
  Meter.active.allocate(text.length);
  return text;
}

export function areEqual(a: CelValue, b: CelValue): boolean {
  Meter.active.work(typeof a === 'string' ? 1 + (a.length >> 8) : 1);
  const opaque = Opaque.areEqual(known(a), known(b));
  if (opaque !== undefined) return opaque;
  if (isCelList(a)) return isCelList(b) && a.size === b.size && areEqualLists(a, b);
  if (isCelMap(a)) {
    if (!isCelMap(b) || a.size !== b.size) return false;
    for (const [key, value] of a) {
      const other = b.get(key);
      if (other === undefined || !areEqual(value, other)) return false;
    }
    return true;
  }
  const [first, second] = [comparable(a), comparable(b)];
  // An integer equals a double of the same value.
  if (typeof first === 'number' && typeof second === 'bigint') return first === Number(second);
  return typeof first === 'bigint' && typeof second === 'number' ? Number(first) === second : first === second;
}

function areEqualLists(a: CelList, b: CelList): boolean {
  const [mine, theirs] = [itemsIn(a), itemsIn(b)];
  if (mine.every((item, index) => areEqual(item, theirs[index] ?? null))) return true;
  return UNORDERED.has(a) && theirs.every((item) => mine.some((own) => areEqual(own, item)));
}

/** A primitive that is the same for equal values. Bytes, times and types become text with a mark that no CEL string has. */
function comparable(value: CelValue): unknown {
  if (typeof value !== 'object' || value === null || isCelList(value) || isCelMap(value)) return value;
  if (isCelUint(value)) return value.value;
  if (value instanceof Uint8Array) return textOf(`\uD800${value.join()}`);
  if (!('desc' in value && 'message' in value)) return `\uD800${value.name}`;
  const { seconds, nanos } = value.message as { seconds?: bigint; nanos?: number };
  return `\uD800${value.desc.typeName} ${seconds} ${nanos}`;
}
