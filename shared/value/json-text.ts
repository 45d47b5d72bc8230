import { LIMITS } from '../limits.ts';
import { isObject, type Json, type JsonObject, mapValues } from './json.ts';
import { unlessThrown } from './unless-thrown.ts';

/** Text that is not JSON, or is nested too deeply. The message never quotes the text, which may hold a secret. */
export class JsonSyntaxError extends Error {
  override readonly name = 'JsonSyntaxError';
}

const LONG_NUMBER = /(?:^|[:,[])\s*-?\d{16}/;
/** Written out, which lets the search skip ahead. */
const MANY_DIGITS = new RegExp('\\d'.repeat(16));
const STRUCTURE = /"|-?\d[\d.eE+-]*/g;

const hasLongNumber = (text: string): boolean => MANY_DIGITS.test(text) && LONG_NUMBER.test(text);

/** An integer literal as Kubernetes reads it: exact within int64, a float beyond. */
export function exactInteger(value: bigint): number | bigint {
  const rounded = Number(value);
  return Number.isSafeInteger(rounded) || BigInt.asIntN(64, value) !== value ? rounded : value;
}

/** Reads JSON from outside. `envelope` is the nesting that a wrapper, such as a List, adds around objects. */
export function parseJson(text: string, envelope = 0): Json {
  const value = parseNatively(text);
  if (exceedsNesting(value, LIMITS.nesting + envelope)) {
    throw new JsonSyntaxError(`nesting is deeper than the limit of ${LIMITS.nesting} levels`);
  }
  return hasLongNumber(text) ? restoreIntegers(value, parseNatively(quoteLongIntegers(text))) : value;
}

/** Undefined for text that `parseJson` refuses. */
export function tryParseJson(text: string): Json | undefined {
  return unlessThrown(JsonSyntaxError, () => parseJson(text));
}

/** Reads an object that this program wrote with `stringifyJson`. */
export function parseStored(text: string): JsonObject {
  const value = JSON.parse(text) as JsonObject;
  return hasLongNumber(text) ? (restoreIntegers(value, parseNatively(quoteLongIntegers(text))) as JsonObject) : value;
}

function parseNatively(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch (error) {
    const position = /at position (\d+)(?: \(line \d+ column \d+\))?$/.exec(String(error))?.[1];
    const line = position && text.slice(0, Number(position)).split('\n').length;
    throw new JsonSyntaxError(line ? `not valid JSON at line ${line}` : 'not valid JSON');
  }
}

export function exceedsNesting(value: Json | undefined, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) return value.some((item) => exceedsNesting(item, levels - 1));
  for (const key in value) if (exceedsNesting(value[key], levels - 1)) return true;
  return false;
}

/** Turns the long integers of valid JSON text into strings. */
function quoteLongIntegers(text: string): string {
  const tokens = new RegExp(STRUCTURE);
  let result = '';
  let copied = 0;
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    if (token[0] === '"') {
      let at = tokens.lastIndex;
      while (text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
      tokens.lastIndex = at + 1;
    } else if (/^-?\d{16,19}$/.test(token[0])) {
      result += `${text.slice(copied, token.index)}"${token[0]}"`;
      copied = tokens.lastIndex;
    }
  }
  return result + text.slice(copied);
}

/** Walks two fresh readings of one text: where one has a number and the other its digits, the digits win. */
function restoreIntegers(rounded: Json, quoted: Json | undefined): Json {
  if (typeof rounded === 'number' && typeof quoted === 'string') return exactInteger(BigInt(quoted));
  if (Array.isArray(rounded) && Array.isArray(quoted))
    return rounded.map((item, i) => restoreIntegers(item, quoted[i]));
  if (!isObject(rounded) || !isObject(quoted)) return rounded;
  return mapValues(rounded, (item, key) => restoreIntegers(item, quoted[key]));
}

/** `JSON.stringify` that also writes bigints. Takes any plain data, such as a report. */
export function stringifyJson(value: unknown, indent = 0): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    return write(value, ' '.repeat(indent), '\n');
  }
}

/** JSON as Go writes it, with sorted keys and HTML characters escaped. Equal values give equal text. */
export function canonicalJson(value: Json): string {
  return writeSorted(value).replace(
    /[<>&\u2028\u2029]/g,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function writeSorted(value: Json): string {
  if (typeof value !== 'object' || value === null)
    return typeof value === 'bigint' ? `${value}` : JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(writeSorted).join(',')}]`;
  let members = '';
  for (const key of Object.keys(value).sort()) {
    const member = value[key];
    if (member !== undefined) members += `${members && ','}${JSON.stringify(key)}:${writeSorted(member)}`;
  }
  return `{${members}}`;
}

function write(value: unknown, indent: string, margin: string): string {
  if (typeof value === 'bigint') return value.toString();
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? 'null';
  const inner = margin + indent;
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  const parts = Array.isArray(value)
    ? value.map((item) => write(item, indent, inner))
    : Object.entries(value)
        .filter(([, member]) => member !== undefined)
        .map(([key, member]) => JSON.stringify(key) + (indent ? ': ' : ':') + write(member, indent, inner));
  const body = indent && parts.length > 0 ? inner + parts.join(`,${inner}`) + margin : parts.join(',');
  return `${open}${body}${close}`;
}
