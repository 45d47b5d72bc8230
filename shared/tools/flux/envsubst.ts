// Flux's `${...}` expressions. They look like the shell's, but `$A` stays, every kind of default acts as `:-` does, and
// lengths count bytes.
import { GO_TEXT, matchesGlob } from '../../value/text/glob.ts';

/** A text that Flux refuses. The message never quotes it. */
export class ExpressionError extends Error {}

/**
 * Gives a variable's value, or undefined to leave its expression as written. `hasDefault`: the expression can do without.
 * `isNested`: it stands within another, which may not need it.
 */
export type Resolver = (name: string, hasDefault: boolean, isNested: boolean) => string | undefined;

const DEEPEST = 100;
const NAME = /[\p{L}\p{Nd}_]+/uy;
const OPERATOR = /:[-=?+]|[=:]|[,^]{1,2}|\/[/#%]?|##?|%%?/y;
const DEFAULT = /^(?:=|:[-=?+])$/;

export function expand(text: string, resolve: Resolver): string {
  return new Expansion(text, resolve).run();
}

class Expansion {
  readonly #text: string;
  readonly #resolve: Resolver;
  #at = 0;

  constructor(text: string, resolve: Resolver) {
    this.#text = text;
    this.#resolve = resolve;
  }

  run(): string {
    let output = '';
    while (this.#at < this.#text.length) {
      const start = this.#at;
      if (this.#take(/\$\{/y)) output += this.#expression(0) ?? this.#text.slice(start, this.#at);
      else output += this.#take(/\$\$/y) ? '$' : this.#take(/[^][^$]*/y);
    }
    return output;
  }

  /** From after `${` to after `}`. Undefined if it needs a value that is not known. */
  #expression(depth: number): string | undefined {
    if (depth > DEEPEST) throw new ExpressionError('expressions are nested too deeply');
    const isLength = this.#take(/#/y) !== '';
    const name = this.#need(NAME, 'a variable has no name');
    const operator = isLength ? '' : this.#take(OPERATOR);
    const operands = this.#operands(operator, depth);
    this.#need(/\}/y, `the expression with ${name} has no closing brace, or an operator that Flux lacks`);
    const value = this.#resolve(name, DEFAULT.test(operator), depth > 0);
    if (value === undefined) return undefined;
    if (value !== '' && DEFAULT.test(operator)) return value;
    if (!operands.every((operand) => operand !== undefined)) return undefined;
    return isLength ? String(bytesOf(value).length) : evaluate(operator, value, operands);
  }

  #operands(operator: string, depth: number): (string | undefined)[] {
    const operand = (text: RegExp, read = (written: string): string => written): string | undefined =>
      this.#take(/\$\{/y) ? this.#expression(depth + 1) : read(this.#need(text, 'an expression is incomplete'));
    const toBrace = /(?:(?!\$\{)[^}])+/y;
    const isClosed = (): boolean => this.#text[this.#at] === '}';
    if (DEFAULT.test(operator)) {
      const parts = [];
      while (!isClosed()) parts.push(operand(toBrace));
      return parts;
    }
    if (operator === ':') return [operand(/(?:(?!\$\{)[^:}])+/y), ...(this.#take(/:+/y) ? [operand(toBrace)] : [])];
    if (/^[#%]/.test(operator)) return [operand(toBrace)];
    if (!operator.startsWith('/')) return [];
    const unescape = (written: string): string => written.replace(/\$(\$)|\\([/\\])/g, '$1$2');
    const sought = operand(/(?:\$\$|\\[/\\]|(?!\$\{)[^/])+/y, unescape);
    this.#need(/\/+/y, 'a replacement has no second "/"');
    return isClosed() ? [sought] : [sought, operand(/(?:\$\$|(?!\$\{)[^}])+/y, unescape)];
  }

  #take(pattern: RegExp): string {
    pattern.lastIndex = this.#at;
    const [found = ''] = pattern.exec(this.#text) ?? [];
    this.#at += found.length;
    return found;
  }

  #need(pattern: RegExp, problem: string): string {
    const found = this.#take(pattern);
    if (found === '') throw new ExpressionError(problem);
    return found;
  }
}

function evaluate(operator: string, value: string, operands: readonly string[]): string {
  const [first = '', second] = operands;
  switch (operator) {
    case '^':
      return value.replace(/^[^]/u, (letter) => letter.toUpperCase());
    case '^^':
      return value.toUpperCase();
    case ',':
      return value.replace(/^[^]/u, (letter) => letter.toLowerCase());
    case ',,':
      return value.toLowerCase();
    case ':':
      return substring(value, first, second);
    case '#':
    case '##':
      return withoutPrefix(value, first, operator === '##');
    case '%':
    case '%%':
      return reversed(withoutPrefix(reversed(value), reversed(first), operator === '%%'));
    case '/':
      return value.replace(first, () => second ?? '');
    case '//':
      return value.replaceAll(first, () => second ?? '');
    case '/#':
      return second !== undefined && value.startsWith(first) ? second + value.slice(first.length) : value;
    case '/%':
      return second !== undefined && value.endsWith(first)
        ? value.slice(0, value.length - first.length) + second
        : value;
    default:
      return value || operands.join('');
  }
}

function substring(value: string, offset: string, length: string | undefined): string {
  if (![offset, length ?? '0'].every((number) => /^[-+]?\d+$/.test(number))) return value;
  const bytes = bytesOf(value);
  const start = Number(offset) < 0 ? Math.max(bytes.length + Number(offset), 0) : Number(offset);
  const end = length === undefined ? bytes.length : start + Number(length);
  if (end < start && end < bytes.length) throw new ExpressionError('a substring has a negative length');
  return new TextDecoder().decode(bytes.subarray(start, end));
}

function withoutPrefix(value: string, pattern: string, isLongest: boolean): string {
  const ends = Array.from({ length: value.length }, (_, index) => (isLongest ? value.length - index : index + 1));
  return value.slice(ends.find((end) => matchesGlob(pattern, value.slice(0, end), GO_TEXT)) ?? 0);
}

function reversed(text: string): string {
  return Array.from(text).reverse().join('');
}

function bytesOf(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}
