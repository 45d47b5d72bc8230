import { isNumber, isObject, type Json, type JsonObject } from '../../value/json.ts';

/** One row that a generator gives. It becomes one Application. */
export type Parameters = JsonObject;

/** `{a: {b: [1]}}` becomes `{"a.b.0": "1"}`, as plain templates and selectors see a row. */
export function flattened(parameters: Parameters): Record<string, string> {
  const entriesOf = (value: Json, key: string): [string, string][] =>
    typeof value === 'object' && value !== null
      ? Object.entries(value).flatMap(([name, member]) => entriesOf(member, `${key}.${name}`))
      : [[key, goText(value)]];
  return Object.fromEntries(Object.entries(parameters).flatMap(([key, value]) => entriesOf(value, key)));
}

/** As Go prints what it has read from JSON, where every number is a float. */
export function goText(value: Json): string {
  if (value === null) return '<nil>';
  if (Array.isArray(value)) return `[${value.map(goText).join(' ')}]`;
  if (isObject(value)) {
    const members = Object.keys(value)
      .sort()
      .map((key) => `${key}:${goText(value[key] ?? null)}`);
    return `map[${members.join(' ')}]`;
  }
  if (!isNumber(value)) return String(value);
  const size = Math.abs(Number(value));
  const isPlain = size === 0 || (size >= 1e-4 && size < 1e6);
  return isPlain
    ? String(value)
    : Number(value)
        .toExponential()
        .replace(/(?<=e[+-])\d$/, '0$&');
}

/** Argo CD's `normalize`. */
export function normalizedName(name: string): string {
  const allowed = name.toLowerCase().replace(/[^-a-z\d.]/gu, '-');
  return allowed.slice(0, 253).replace(/^[-.]+|[-.]+$/g, '');
}
