import { canonicalJson } from '../../value/json-text.ts';
import { Cursor } from './cursor.ts';
import { dnsSubdomain, portName, qualifiedName } from './formats.ts';

export const PROTOCOLS = ['SCTP', 'TCP', 'UDP'];
export const ZERO = Cursor.on('0');

export function requireFields(struct: Cursor, ...fields: readonly string[]): void {
  for (const field of fields) struct.get(field).required();
}

export function checkNotNegative(struct: Cursor, ...fields: readonly string[]): void {
  for (const field of fields) if (struct.has(field)) struct.get(field).atLeast(0);
}

export function checkQuantityNotNegative(quantity: Cursor): void {
  if (quantity.text.startsWith('-')) quantity.invalid('must be greater than or equal to 0');
}

/** The member of a one-of that is set. Any further one is refused; `members` are in the server's order. */
export function chosenMember(union: Cursor, members: readonly string[], what: string): Cursor | undefined {
  const set = union.keys.filter((key) => members.includes(key) && union.has(key));
  const first = set.sort((a, b) => members.indexOf(a) - members.indexOf(b)).shift();
  if (first === undefined) union.missing(`must specify a ${what}`);
  for (const other of set) union.get(other).forbidden(`may not specify more than 1 ${what}`);
  return first === undefined ? undefined : union.get(first);
}

/** Refuses each item that repeats an earlier one. */
export function checkUnique(items: readonly Cursor[]): void {
  const seen = new Set<string>();
  for (const item of items) item.uniqueIn(seen, canonicalJson(item.value ?? null));
}

export function countSet(struct: Cursor, members: readonly string[]): number {
  return members.filter((member) => struct.has(member)).length;
}

export function checkPortNumber(port: Cursor): void {
  port.between(1, 65535);
}

export function checkPortNumberOrName(port: Cursor): void {
  if (typeof port.value === 'string') port.is(portName);
  else checkPortNumber(port);
}

export function checkAppProtocol(port: Cursor): void {
  port.get('appProtocol').ifSet()?.is(qualifiedName);
}

/** The number in a count or a percentage. */
export function amountOf({ value, number, text }: Cursor): number {
  return typeof value === 'string' ? (/^\d+%$/.test(text) ? Number.parseInt(text, 10) : 0) : number;
}

export function checkCountOrPercent(amount: Cursor, mostPercent = Infinity): void {
  if (typeof amount.value !== 'string') amount.atLeast(0);
  else if (!/^\d+%$/.test(amount.text))
    amount.invalid("a valid percent string must be a numeric string followed by an ending '%'");
  else if (amountOf(amount) > mostPercent) amount.invalid(`must not be greater than ${mostPercent}%`);
}

export function checkNoBacksteps(path: Cursor): void {
  if (/(?:^|\/)\.\.(?:\/|$)/.test(path.text)) path.invalid("must not contain '..'");
}

export function checkDescendingPath(path: Cursor): void {
  if (path.text.startsWith('/')) path.invalid('must be a relative path');
  checkNoBacksteps(path);
}

export function checkDriverName(name: Cursor): void {
  if (!name.required()) return;
  if (name.text.length > 63) name.tooLong(63);
  name.is((text) => dnsSubdomain(text.toLowerCase()));
}

/** The standard `conditions` of a status. */
export function checkConditions(conditions: Cursor): void {
  const types = new Set<string>();
  for (const condition of conditions.items) {
    condition.get('type').uniqueIn(types);
    condition.get('type').is(qualifiedName);
    condition.get('status').oneOf(['False', 'True', 'Unknown']);
    condition.get('observedGeneration').atLeast(0);
    requireFields(condition, 'lastTransitionTime', 'reason');
  }
}
