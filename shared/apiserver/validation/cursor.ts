import { type FieldError, fieldErrors } from '../meta/status.ts';
import { isEmpty, isObject, type Json, own } from '../../value/json.ts';
import { compareQuantities, parseQuantity } from '../../value/quantity.ts';
import type { Format } from './formats.ts';
import { sameMeaning } from './same-meaning.ts';

interface Run {
  readonly errors: FieldError[];
  /** The minor version of the server whose rules apply. */
  readonly minor: number;
}

const NONE: readonly Cursor[] = [];

/**
 * A place in a decoded object under validation. It reads like a Go field, so what is missing gives its zero value,
 * and it files errors under its own path.
 */
export class Cursor {
  // Checks make thousands of these, and fields that are only declared take less time to set up.
  declare readonly value: Json | undefined;
  /** The field name, map key or list index that led here. */
  declare readonly key: string;
  declare private readonly parent: Cursor | undefined;
  declare private readonly bracketed: boolean;
  declare private readonly run: Run;

  private constructor(value: Json | undefined, key: string, run: Run, parent?: Cursor, bracketed = false) {
    this.value = value ?? undefined;
    this.key = key;
    this.run = run;
    this.parent = parent;
    this.bracketed = bracketed;
  }

  /** The root of a value. Errors are added to `errors`. */
  static on(value: Json | undefined, errors: FieldError[] = [], path = '', minor = Infinity): Cursor {
    return new Cursor(value, path, { errors, minor });
  }

  get minor(): number {
    return this.run.minor;
  }

  /** Whether the server is older than Kubernetes 1.`minor`. */
  before(minor: number): boolean {
    return this.run.minor < minor;
  }

  get path(): string {
    const before = this.parent?.path ?? '';
    if (this.bracketed) return `${before}[${this.key}]`;
    return before ? `${before}.${this.key}` : this.key;
  }

  get isSet(): boolean {
    return this.value !== undefined;
  }

  /** Unset, or an empty text, list or map. */
  get isEmpty(): boolean {
    const { value } = this;
    return value === undefined || value === '' || (typeof value === 'object' && value !== null && isEmpty(value));
  }

  get text(): string {
    return typeof this.value === 'string' ? this.value : '';
  }

  get number(): number {
    return typeof this.value === 'number' || typeof this.value === 'bigint' ? Number(this.value) : 0;
  }

  get isTrue(): boolean {
    return this.value === true;
  }

  get items(): readonly Cursor[] {
    if (!Array.isArray(this.value)) return NONE;
    return this.value.map((item, index) => new Cursor(item, String(index), this.run, this, true));
  }

  get texts(): string[] {
    return this.items.map((item) => item.text);
  }

  get keys(): string[] {
    return isObject(this.value) ? Object.keys(this.value) : [];
  }

  /** The members of a map, whose paths end in `[key]`. */
  get entries(): readonly Cursor[] {
    return isObject(this.value) ? this.keys.map((key) => this.entry(key)) : NONE;
  }

  get(key: string, ...deeper: readonly string[]): Cursor {
    let cursor = new Cursor(memberOf(this.value, key), key, this.run, this);
    for (let at = 0; at < deeper.length; at += 1) cursor = cursor.get(deeper[at] as string);
    return cursor;
  }

  entry(key: string): Cursor {
    return new Cursor(memberOf(this.value, key), key, this.run, this, true);
  }

  has(key: string): boolean {
    return (memberOf(this.value, key) ?? null) !== null;
  }

  /** This path with another value. The server often files an error beside or above the field at fault. */
  holding(value: Json | undefined): Cursor {
    return new Cursor(value, this.key, this.run, this.parent, this.bracketed);
  }

  /** This value under another last name. */
  named(key: string): Cursor {
    return new Cursor(this.value, key, this.run, this.parent);
  }

  /** This value under a path from the root. */
  filedAt(path: string): Cursor {
    return new Cursor(this.value, path, this.run);
  }

  ifSet(): Cursor | undefined {
    return this.isSet ? this : undefined;
  }

  unlessEmpty(): Cursor | undefined {
    return this.isEmpty ? undefined : this;
  }

  /** Files an error if the value is empty, and then ends a `?.` chain. */
  required(why?: string): Cursor | undefined {
    if (this.isEmpty) this.missing(why);
    return this.unlessEmpty();
  }

  /** As `required`, for a struct or a number, of which an empty or zero one will do. */
  present(why?: string): Cursor | undefined {
    if (!this.isSet) this.missing(why);
    return this.ifSet();
  }

  missing(why?: string): void {
    this.run.errors.push(fieldErrors.required(this.path, why));
  }

  invalid(why: string, rule?: FieldError['rule']): void {
    this.run.errors.push({ ...fieldErrors.invalid(this.path, this.value, why), ...(rule && { rule }) });
  }

  forbidden(why: string): void {
    this.run.errors.push(fieldErrors.forbidden(this.path, why));
  }

  duplicate(): void {
    this.run.errors.push(fieldErrors.duplicate(this.path, this.value));
  }

  notFound(): void {
    this.run.errors.push(fieldErrors.notFound(this.path, this.value));
  }

  tooLong(bytes: number): void {
    this.run.errors.push(fieldErrors.tooLong(this.path, bytes));
  }

  atMostItems(most: number): void {
    const count = Array.isArray(this.value) ? this.value.length : this.keys.length;
    if (count > most) this.run.errors.push(fieldErrors.tooMany(this.path, count, most));
  }

  oneOf(supported: readonly string[]): void {
    if (supported.includes(this.text)) return;
    const error = fieldErrors.unsupported(this.path, this.text, supported);
    this.run.errors.push(this.text ? { ...error, rule: 'open-list' } : error);
  }

  /** Whether the text has the format; files an error if not. */
  is(format: Format): boolean {
    const fault = format(this.text);
    if (fault) this.holding(this.text).invalid(fault);
    return !fault;
  }

  atLeast(least: number): void {
    if (this.number < least) this.holding(this.value ?? 0).invalid(`must be greater than or equal to ${least}`);
  }

  between(least: number, most: number): void {
    if (this.number >= least && this.number <= most) return;
    this.holding(this.value ?? 0).invalid(`must be between ${least} and ${most}, inclusive`);
  }

  /** Files an error if `seen` has the text already, and adds it. */
  uniqueIn(seen: Set<string>, identity = this.text): void {
    if (seen.has(identity)) this.duplicate();
    seen.add(identity);
  }

  /** Runs checks, and tells whether they filed nothing. */
  passes(check: (cursor: Cursor) => void): boolean {
    const before = this.run.errors.length;
    check(this);
    return this.run.errors.length === before;
  }

  /** Compares quantities by amount. */
  compareTo(other: Cursor): number {
    const [mine, theirs] = [parseQuantity(this.text || '0'), parseQuantity(other.text || '0')];
    return mine && theirs ? compareQuantities(mine, theirs) : 0;
  }

  equals(other: Cursor): boolean {
    return sameMeaning(this.value, other.value);
  }
}

function memberOf(value: Json | undefined, key: string): Json | undefined {
  return isObject(value) ? own(value, key) : undefined;
}
