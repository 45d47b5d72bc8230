import { compareText, type Json, type JsonObject, listIn, objectIn, objectsIn, stringIn } from '../../value/json.ts';
import { type ApiError, badRequest, type FieldError } from '../meta/status.ts';
import { Cursor } from '../validation/cursor.ts';
import { labelValue, qualifiedName } from '../validation/formats.ts';

/** One term of a label selector. `a=b` is `in` with one value, and `a!=b` is `notin`. */
export interface LabelRequirement {
  readonly key: string;
  readonly operator: 'in' | 'notin' | 'exists' | 'absent' | 'greater' | 'less';
  readonly values: readonly string[];
}

export interface FieldRequirement {
  readonly field: string;
  readonly value: string;
  readonly negated: boolean;
}

const TOKEN = /[!=]=|[=!(),<>]|[^=!(),<> \t\r\n]+/g;
const SYMBOL = /^[=!(),<>]/;
const OPERATORS: ReadonlyMap<string, LabelRequirement['operator']> = new Map([
  ['=', 'in'],
  ['==', 'in'],
  ['in', 'in'],
  ['!=', 'notin'],
  ['notin', 'notin'],
  ['>', 'greater'],
  ['<', 'less'],
]);

/** Reads `app=web,tier in (a,b),!canary`. Throws a 400. */
export function parseLabelSelector(text: string): LabelRequirement[] {
  // Reversed, so that the next token is the one to pop.
  const tokens = (text.match(TOKEN) ?? []).reverse();
  if (tokens.length === 0) return [];
  const requirements = [readRequirement(tokens)];
  while (accept(tokens, ',')) requirements.push(readRequirement(tokens));
  if (tokens.length > 0) throw unexpected(tokens, "',' or the end");
  return requirements.map(checked);
}

function readRequirement(tokens: string[]): LabelRequirement {
  const negated = accept(tokens, '!');
  const key = readWord(tokens);
  if (key === '') throw unexpected(tokens, 'a label key');
  const symbol = tokens.at(-1) ?? ',';
  if (negated || symbol === ',') return { key, operator: negated ? 'absent' : 'exists', values: [] };
  const operator = OPERATORS.get(symbol);
  if (!operator) throw unexpected(tokens, [...OPERATORS.keys()].join(', '));
  tokens.pop();
  if (SYMBOL.test(symbol)) return { key, operator, values: [readWord(tokens)] };

  if (!accept(tokens, '(')) throw unexpected(tokens, "'('");
  const values = [readWord(tokens)];
  while (accept(tokens, ',')) values.push(readWord(tokens));
  if (!accept(tokens, ')')) throw unexpected(tokens, "',' or ')'");
  return { key, operator, values };
}

function accept(tokens: string[], symbol: string): boolean {
  return tokens.at(-1) === symbol && tokens.pop() !== undefined;
}

/** Empty if a symbol or the end comes next: a label's value may be empty. */
function readWord(tokens: string[]): string {
  return SYMBOL.test(tokens.at(-1) ?? '') ? '' : (tokens.pop() ?? '');
}

function unexpected(tokens: readonly string[], expected: string): ApiError {
  return badRequest(`unable to parse requirement: found '${tokens.at(-1) ?? ''}', expected: ${expected}`);
}

function checked(requirement: LabelRequirement): LabelRequirement {
  const { key, operator, values } = requirement;
  const errors: FieldError[] = [];
  Cursor.on(key, errors, 'key').is(qualifiedName);
  for (const value of values) Cursor.on(value, errors, 'values').is(labelValue);
  const [error] = errors;
  if (error) throw badRequest(`unable to parse requirement: ${error.field}: ${error.message}`);
  if ((operator === 'greater' || operator === 'less') && integerOf(values[0]) === undefined) {
    throw badRequest(`unable to parse requirement: '<' and '>' compare ${key} with an integer`);
  }
  return requirement;
}

function integerOf(text: string | undefined): bigint | undefined {
  const value = text !== undefined && /^\d{1,63}$/.test(text) ? BigInt(text) : undefined;
  return value !== undefined && BigInt.asIntN(64, value) === value ? value : undefined;
}

export function matchesLabels(requirements: readonly LabelRequirement[], object: JsonObject): boolean {
  return requirements.every(({ key, operator, values }) => {
    const label = stringIn(object, 'metadata', 'labels', key);
    if (operator === 'exists' || operator === 'absent') return (label !== undefined) === (operator === 'exists');
    if (operator === 'in' || operator === 'notin') {
      return (label !== undefined && values.includes(label)) === (operator === 'in');
    }
    const [actual, bound] = [integerOf(label), integerOf(values[0])];
    return actual !== undefined && bound !== undefined && (operator === 'greater' ? actual > bound : actual < bound);
  });
}

/** Writes a valid LabelSelector as text, in order of key, as a Scale's `status.selector` has it. */
export function formatSelector(selector: Json | undefined): string {
  const labels = objectIn(selector, 'matchLabels') ?? {};
  const terms = [
    ...Object.keys(labels).map((key) => ({ key, text: `${key}=${stringIn(labels, key) ?? ''}` })),
    ...objectsIn(selector, 'matchExpressions').map(formatExpression),
  ];
  terms.sort((a, b) => compareText(a.key, b.key));
  return terms.map(({ text }) => text).join();
}

function formatExpression(expression: JsonObject): { key: string; text: string } {
  const [key = '', operator = ''] = ['key', 'operator'].map((field) => stringIn(expression, field));
  if (operator === 'Exists') return { key, text: key };
  if (operator === 'DoesNotExist') return { key, text: `!${key}` };
  const values = listIn(expression, 'values').filter((value) => typeof value === 'string');
  return { key, text: `${key} ${operator.toLowerCase()} (${values.sort(compareText).join()})` };
}

/** Reads `metadata.name=web,status.phase!=Failed`. In a value, `\` escapes `,`, `=` and itself. Throws a 400. */
export function parseFieldSelector(text: string): FieldRequirement[] {
  const terms = text.match(/(?:\\.?|[^\\,])+/gs) ?? [];
  return terms.flatMap((term) => {
    const operator = /!=|==?/.exec(term);
    const escaped = term.slice(operator ? operator.index + operator[0].length : 0);
    if (!operator || /[\\=]/.test(escaped.replace(/\\[\\,=]/g, ''))) {
      throw badRequest(`invalid field selector: cannot understand '${term}'`);
    }
    const [field, value] = [term.slice(0, operator.index), escaped.replace(/\\(.)/g, '$1')];
    return field === '' && value === '' ? [] : [{ field, value, negated: operator[0] === '!=' }];
  });
}
