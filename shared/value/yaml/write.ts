import { isEmpty, type Json, type JsonObject } from '../json.ts';
import { plainValue } from './scalar.ts';

/** One line of written YAML, for callers that print something beside each field. */
export interface YamlLine {
  readonly text: string;
  /** Map keys and list positions of the innermost field that starts on this line. Absent within a block of text. */
  readonly at?: readonly (string | number)[];
}

/** Block-style YAML that `parseYaml` and kubectl read back as the same value. Keys keep their order. */
export function stringifyYaml(value: Json): string {
  return `${yamlLines(value)
    .map(({ text }) => text)
    .join('\n')}\n`;
}

export function yamlLines(value: Json): YamlLine[] {
  const lines: YamlLine[] = [];
  if (hasMembers(value)) writeMembers(lines, value, [], '', '');
  else lines.push({ text: inline(value), at: [] });
  return lines;
}

type Position = readonly (string | number)[];

/** A longer key must be introduced by `?`. */
const LONGEST_SIMPLE_KEY = 1000;

/** `lead` starts the first line: the margin, with the dashes of the list items that open there. */
function writeMembers(
  lines: YamlLine[],
  container: JsonObject | Json[],
  at: Position,
  lead: string,
  margin: string,
): void {
  let start = lead;
  for (const [member, value] of Array.isArray(container) ? container.entries() : Object.entries(container)) {
    const here = [...at, member];
    if (typeof member === 'string') writeEntry(lines, inline(member), value, here, start, margin);
    else if (hasMembers(value)) writeMembers(lines, value, here, `${start}- `, `${margin}  `);
    else writeScalar(lines, value, here, `${start}- `, `${margin}  `);
    start = margin;
  }
}

function writeEntry(lines: YamlLine[], key: string, value: Json, at: Position, start: string, margin: string): void {
  const isLong = key.length > LONGEST_SIMPLE_KEY;
  if (isLong) lines.push({ text: `${start}? ${key}` });
  const head = isLong ? `${margin}:` : `${start}${key}:`;
  if (!hasMembers(value)) return writeScalar(lines, value, at, `${head} `, `${margin}  `);
  lines.push({ text: head, at });
  const inner = Array.isArray(value) ? margin : `${margin}  `;
  writeMembers(lines, value, at, inner, inner);
}

function writeScalar(lines: YamlLine[], value: Json, at: Position, head: string, margin: string): void {
  if (typeof value !== 'string' || !fitsBlock(value)) {
    lines.push({ text: head + inline(value), at });
    return;
  }
  lines.push({ text: head + (value.endsWith('\n') ? '|' : '|-'), at });
  for (const line of value.replace(/\n$/, '').split('\n')) lines.push({ text: line && margin + line });
}

export function hasMembers(value: Json | undefined): value is JsonObject | Json[] {
  return typeof value === 'object' && value !== null && !isEmpty(value);
}

/** Control and format characters are always escaped, so the text is also safe to print on a terminal. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029\ufffe\uffff]/u;

function fitsBlock(text: string): boolean {
  return (
    text.includes('\n') && !/^\s|[ \t]\n|[ \t]$|\n\n$/.test(text) && !UNPRINTABLE.test(text.replace(/[\n\t]/g, ''))
  );
}

/** A scalar, or an empty map or list. */
export function inline(value: Json): string {
  if (typeof value === 'string') return fitsPlain(value) ? value : quote(value);
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? '[]' : '{}';
  // Beyond int64, digits alone could be read as a different integer.
  return typeof value === 'number' && Math.abs(value) >= 2 ** 63 ? value.toExponential() : String(value);
}

/** Dates and times such as `1:30` are text to Kubernetes, but are quoted for the sake of other readers. */
const NEEDS_QUOTES = /^(?:[\s?:,[\]{}#&*!|>'"%@`=]|-(?: |$)|---|\.\.\.|<<$|\d+[-:]\d)|: | #|[:\s]$/;

function fitsPlain(text: string): boolean {
  return !NEEDS_QUOTES.test(text) && !UNPRINTABLE.test(text) && plainValue(text) === text;
}

function quote(text: string): string {
  return JSON.stringify(text).replace(new RegExp(UNPRINTABLE, 'gu'), (character) => {
    const code = (character.codePointAt(0) ?? 0).toString(16);
    return code.length > 4 ? `\\U${code.padStart(8, '0')}` : `\\u${code.padStart(4, '0')}`;
  });
}
