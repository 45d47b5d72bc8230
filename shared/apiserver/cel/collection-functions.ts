// Equality, optionals, lists and sets.
import { type CelValue, isCelList, isCelUint } from '@bufbuild/cel';
import { fail, Meter, undecided } from './meter.ts';
import { type Overload, on } from './overload.ts';
import { areEqual, isMap, itemsIn, listOf, NONE, OPTIONAL, UNORDERED } from './values.ts';

type Binary<T> = (a: CelValue, b: CelValue) => T;

/** The server charges for each item, whether or not it comes to it. */
function onList(work: (items: CelValue[], second?: CelValue, third?: CelValue) => CelValue | undefined): Overload {
  return (first, second, third) => {
    if (!isCelList(first)) return undefined;
    Meter.active.cost(0, first.size);
    return work(itemsIn(first), second, third);
  };
}

const holds = (items: readonly CelValue[], value: CelValue): boolean => items.some((item) => areEqual(value, item));
const holdsAll = (items: readonly CelValue[], others: readonly CelValue[]): boolean =>
  others.every((other) => holds(items, other));
const optional = (value: CelValue | undefined): CelValue => (value === undefined ? NONE : OPTIONAL.of(value));
const unwrapped = onList((items) =>
  listOf(items.map((item) => OPTIONAL.in(item)).filter((item) => item !== undefined)),
);

function onSets(work: (first: CelValue[], second: CelValue[]) => boolean): Overload {
  return onList((items, other) => {
    const others = itemsIn(other);
    Meter.active.cost(0, 2 * items.length * others.length);
    return work(items, others);
  });
}

function distinct(items: readonly CelValue[]): CelValue[] {
  const kept: CelValue[] = [];
  for (const item of items) if (!holds(kept, item)) kept.push(item);
  return kept;
}

function concatenated(first: CelValue, second?: CelValue): CelValue | undefined {
  if (!isCelList(first) || !isCelList(second)) return undefined;
  const type = UNORDERED.get(first);
  if (type === 'map') return undecided('it adds to a list of type map');
  const items = [...itemsIn(first), ...itemsIn(second)];
  const list = listOf(type ? distinct(items) : items);
  if (type) UNORDERED.set(list, type);
  return list;
}

function isZero(value: CelValue): boolean {
  if (isCelList(value) || isMap(value)) return value.size === 0;
  return value instanceof Uint8Array ? value.length === 0 : !(isCelUint(value) ? value.value : value);
}

function flattened(items: readonly CelValue[], depth: number): CelValue[] {
  Meter.active.allocate(8 * items.length);
  return items.flatMap((item) => (depth > 0 && isCelList(item) ? flattened(itemsIn(item), depth - 1) : [item]));
}

export function collectionFunctions(isLess: Binary<boolean>, add: Binary<CelValue>): Record<string, Overload> {
  const order: Binary<number> = (a, b) => {
    Meter.active.work(4);
    return isLess(a, b) ? -1 : Number(isLess(b, a));
  };
  const extreme = (name: string, sign: number): Overload =>
    onList((items) =>
      items.length === 0
        ? fail(`${name} called on empty list`)
        : items.reduce((best, item) => (order(item, best) === sign ? item : best)),
    );
  return {
    '_==_': (a, b = null) => areEqual(a, b),
    '_!=_': (a, b = null) => !areEqual(a, b),
    '_+_': concatenated,
    '@in': (value, within) => {
      if (isMap(within)) return within.get(value as string) !== undefined;
      return within === undefined ? undefined : onList((items) => holds(items, value))(within);
    },

    'optional.of': optional,
    'optional.none': () => NONE,
    'optional.ofNonZeroValue': (value) => optional(isZero(value) ? undefined : value),
    'optional.unwrap': unwrapped,
    unwrapOpt: unwrapped,
    hasValue: on(OPTIONAL, (held) => held !== undefined),
    value: on(OPTIONAL, (held) => (held === undefined ? fail('optional.none() dereference') : held)),
    first: onList((items) => optional(items[0])),
    last: onList((items) => optional(items.at(-1))),

    isSorted: onList((items) => items.slice(1).every((item, index) => order(items[index] ?? null, item) <= 0)),
    sum: onList((items) => (items.length === 0 ? 0n : items.reduce((sum, item) => add(sum, item)))),
    min: extreme('min', -1),
    max: extreme('max', 1),
    indexOf: onList((items, value = null) => BigInt(items.findIndex((item) => areEqual(item, value)))),
    lastIndexOf: onList((items, value = null) => BigInt(items.findLastIndex((item) => areEqual(item, value)))),
    distinct: onList((items) => listOf(distinct(items))),
    reverse: onList((items) => listOf(items.toReversed())),
    sort: onList((items) => listOf(items.toSorted(order))),
    '@sortBy': onList((flat) => {
      const pairs = flat.flatMap((item, index) => (index % 2 === 0 ? [{ item, key: flat[index + 1] ?? null }] : []));
      return listOf(pairs.sort((a, b) => order(a.key, b.key)).map(({ item }) => item));
    }),
    flatten: onList((items, depth = 1n) =>
      Number(depth) < 0 ? fail('level must be non-negative') : listOf(flattened(items, Number(depth))),
    ),
    slice: onList((items, from, to) => {
      const [start, end] = [Number(from), Number(to)];
      return start >= 0 && start <= end && end <= items.length
        ? listOf(items.slice(start, end))
        : fail(`cannot slice(${start}, ${end})`);
    }),
    'lists.range': (count) => {
      Meter.active.allocate(32 * Math.max(Number(count), 0));
      return listOf(Array.from({ length: Number(count) }, (_, index) => BigInt(index)));
    },

    'sets.contains': onSets(holdsAll),
    'sets.equivalent': onSets((a, b) => holdsAll(a, b) && holdsAll(b, a)),
    'sets.intersects': onSets((a, b) => b.some((item) => holds(a, item))),
  };
}
