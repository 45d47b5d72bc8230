// Finding and comparing values without a schema, which the cluster may have replaced since the forecast.
import { formatStep, keyStep, parseStep, type Path, valueStep } from '../../../shared/apiserver/fields/path.ts';
import { MASK } from '../../../shared/release/secret/mask.ts';
import { stringifyJson } from '../../../shared/value/json-text.ts';
import { equal, isEmpty, isNumber, isObject, type Json, own } from '../../../shared/value/json.ts';
import { compareQuantities, parseQuantity, type Quantity } from '../../../shared/value/quantity.ts';

/**
 * `whole`: the forecast has all of the value. `part`: the server may add to it, as it allocates a node port.
 * `written`: it is as the manifest has it, so the server may also spell it otherwise, and drop or fill what is empty.
 */
export type Strictness = 'whole' | 'part' | 'written';

export function valueIn(root: Json | undefined, path: Path): Json | undefined {
  return path.reduce((value: Json | undefined, step) => {
    const parsed = parseStep(step);
    if (parsed.type === 'field') return isObject(value) ? (own(value, parsed.name) ?? undefined) : undefined;
    if (!Array.isArray(value)) return undefined;
    if (parsed.type === 'index') return value[parsed.index];
    if (parsed.type === 'value') return value.find((item) => equal(item, parsed.value));
    // A manifest may leave out a key that has a default, such as a port's protocol.
    const keys = Object.entries(parsed.key);
    const items = value.filter(
      (item) =>
        isObject(item) &&
        keys.some(([name]) => name in item) &&
        keys.every(([name, key]) => equal(own(item, name) ?? key, key)),
    );
    // Items that share a key are forecast together.
    return items.length > 1 ? items : items[0];
  }, root);
}

export function isHidden(value: Json | undefined): boolean {
  return value !== undefined && stringifyJson(value).includes(MASK);
}

/** A hidden value fits any that is there. */
export function fits(forecast: Json | undefined, live: Json | undefined, strictness: Strictness): boolean {
  const isBlank = forecast === null || forecast === '' || (typeof forecast === 'object' && isEmpty(forecast));
  if (strictness === 'written' && (isBlank || (live === undefined && !forecast))) return true;
  if (forecast === undefined || live === undefined) return (forecast ?? null) === (live ?? null);
  if (forecast === MASK) return true;
  if (Array.isArray(forecast) && Array.isArray(live))
    return forecast.length === live.length && forecast.every((item, index) => fits(item, live[index], strictness));
  if (isObject(forecast) && isObject(live)) {
    const keys = [
      ...Object.keys(forecast),
      ...(strictness === 'whole' && !(MASK in forecast) ? Object.keys(live) : []),
    ];
    return keys.every((key) => key === MASK || fits(own(forecast, key), own(live, key), strictness));
  }
  const [one, other] = strictness === 'written' ? [amountOf(forecast), amountOf(live)] : [];
  return equal(forecast, live) || Boolean(one && other && compareQuantities(one, other) === 0);
}

export function amountOf(value: Json): Quantity | undefined {
  return typeof value === 'string' || isNumber(value) ? parseQuantity(String(value)) : undefined;
}

/** Where a change only moves a list's items, its values name them. This gives the live items' names, in their order. */
export function orderIn(live: Json | undefined, from: Json | undefined, to: Json | undefined): Json | undefined {
  if (!Array.isArray(live) || !Array.isArray(from) || !Array.isArray(to) || from.length !== to.length) return undefined;
  const names = to.filter(
    (name): name is string => typeof name === 'string' && /^\[\w*=/.test(name) && from.includes(name),
  );
  if (names.length !== to.length) return undefined;
  const keys = Array.from(names[0]?.matchAll(/[[,](\w+)=/g) ?? [], ([, key = '']) => key);
  const stepOf = (item: Json): string =>
    isObject(item)
      ? keyStep(Object.fromEntries(Object.entries(item).filter(([key]) => keys.includes(key))))
      : valueStep(item);
  return [...new Set(live.map((item) => formatStep(stepOf(item))))].filter((name) => names.includes(name));
}
