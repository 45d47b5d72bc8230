import { isObject, type Json, type JsonObject, memberAt } from '../../value/json.ts';

/** A value in an object, and the map keys and list positions that lead to it. */
interface Place {
  readonly keys: readonly (string | number)[];
  readonly value: Json | undefined;
}

type Filter = (place: Place) => Place[];

const STRING = String.raw`"(?:[^"\\]|\\["\\/])*"`;
const STEP = String.raw`\.[A-Za-z_]\w*|\.${STRING}|\.?\[\s*(?:${STRING}|\d+)?\s*\]`;
const PATH = String.raw`(?:(?:${STEP})\??)+`;
const TEST = String.raw`(${PATH})\s*(?:([=!]=)\s*(${STRING}|true|false|null|\d+)|\|\s*(startswith|endswith|contains)\(\s*(${STRING})\s*\))`;
const NEXT_FILTER = new RegExp(
  String.raw`\s*(?:(${STEP})\??|select\(((?:${STRING}|[^()"]|\(\s*${STRING}\s*\))*)\)|\|)\s*`,
  'gy',
);
const NEXT_TEST = new RegExp(String.raw`\s*${TEST}\s*(and\b|or\b|$)`, 'gy');

/**
 * Reads the part of jq that `jqPathExpressions` commonly use: fields, `[]`, `[0]`, pipes, and `select` with `==`, `!=`,
 * `startswith`, `endswith`, `contains`, `and` and `or`. Undefined for anything else.
 */
export function jqPath(expression: string): ((object: JsonObject) => Place['keys'][]) | undefined {
  const filter = filterOf(expression);
  return filter && ((value) => filter({ keys: [], value }).flatMap(({ keys, value }) => (value == null ? [] : [keys])));
}

function filterOf(expression: string): Filter | undefined {
  const filters: Filter[] = [];
  for (const [, step, condition] of wholeMatch(expression, NEXT_FILTER) ?? []) {
    if (step !== undefined) filters.push(stepOf(step));
    if (condition === undefined) continue;
    const selection = selectionOf(condition);
    if (!selection) return undefined;
    filters.push(selection);
  }
  if (filters.length === 0) return undefined;
  return (start) => filters.reduce((places, filter) => places.flatMap(filter), [start]);
}

function stepOf(step: string): Filter {
  const text = step.replace(/^\.?\[\s*|\s*\]$|^\./g, '');
  return ({ keys, value }) => {
    const members = Array.isArray(value) ? [...value.keys()] : isObject(value) ? Object.keys(value) : [];
    const chosen =
      text === '' ? members : [/^["\d]/.test(text) ? (JSON.parse(text.replace(/^0+\B/, '')) as string | number) : text];
    return chosen.map((key) => ({ keys: [...keys, key], value: memberAt(value, key) }));
  };
}

function selectionOf(condition: string): Filter | undefined {
  const tests = wholeMatch(condition, NEXT_TEST);
  if (!tests?.length) return undefined;
  const alternatives: ((place: Place) => boolean)[][] = [[]];
  for (const [, path = '', operator, literal, method, argument, joint] of tests) {
    const wanted = JSON.parse((literal ?? argument ?? '').replace(/^0+\B/, '')) as Json;
    const holds = ({ value = null }: Place): boolean => {
      if (operator) return (value === wanted) === (operator === '==');
      if (typeof value !== 'string' || typeof wanted !== 'string') return false;
      return value[method === 'contains' ? 'includes' : method === 'endswith' ? 'endsWith' : 'startsWith'](wanted);
    };
    const subject = filterOf(path);
    alternatives.at(-1)?.push((place) => subject?.(place).some(holds) ?? false);
    if (joint === 'or') alternatives.push([]);
  }
  return (place) => (alternatives.some((all) => all.every((test) => test(place))) ? [place] : []);
}

function wholeMatch(text: string, sticky: RegExp): RegExpExecArray[] | undefined {
  const matches = [...text.replace(/\p{Cc}/gu, ' ').matchAll(sticky)];
  return matches.reduce((length, [match]) => length + match.length, 0) === text.length ? matches : undefined;
}
