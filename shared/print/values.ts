import type { Change } from '../release/report/report.ts';
import type { Json } from '../value/json.ts';
import { stringifyJson } from '../value/json-text.ts';
import { shortened } from '../value/text/wording.ts';
import { briefYaml } from '../value/yaml/brief.ts';
import type { Diff, DiffLine } from './diff-line.ts';
import { changeDiff, remarkOn } from './object-diff.ts';

const VALUE_LENGTH = 160;
const LEAD_IN = 30;

/** Values that are shown side by side, as JSON. Long ones are cut down to where they start to differ. */
export function showValues(values: readonly (Json | undefined)[]): (string | undefined)[] {
  const texts = values.map((value) => (value === undefined ? undefined : stringifyJson(value)));
  const long = [...new Set(texts)].filter((text): text is string => text !== undefined && text.length > VALUE_LENGTH);
  const start = Math.max(0, (long.length > 1 ? sharedStart(long) : 0) - LEAD_IN);
  return texts.map((text) =>
    text === undefined || text.length <= VALUE_LENGTH
      ? text
      : shortened(start > 0 ? `…${text.slice(start)}` : text, VALUE_LENGTH),
  );
}

function sharedStart([first = '', ...others]: readonly string[]): number {
  let length = 0;
  while (length < first.length && others.every((other) => other[length] === first[length])) length += 1;
  return length;
}

/** Whether `showValues` would leave out some of it. */
export function isLong(value: Json | undefined): boolean {
  return (
    value !== undefined && (briefYaml(value, VALUE_LENGTH) === undefined || stringifyJson(value).length > VALUE_LENGTH)
  );
}

/** A change under its whole path, as a terminal shows it: short values as JSON, and others as a diff of their YAML. */
export function diffLines(change: Change): Diff {
  const { path, from, to } = change;
  const field = shortened(path, 500);
  const values = [from, to].filter((value) => value !== undefined);
  if (values.length === 0) return changeDiff(field, change);
  if (values.some((value) => isLong(value) || (typeof value === 'string' && value.includes('\n'))))
    return changeDiff(`${field}:`, change);
  const remark = remarkOn(change) && `  (${remarkOn(change)})`;
  const lines: DiffLine[] = [];
  if (from !== undefined)
    lines.push({ sign: '-', text: `${field}: ${stringifyJson(from)}${to === undefined ? remark : ''}` });
  if (to !== undefined) lines.push({ sign: '+', text: `${field}: ${stringifyJson(to)}${remark}` });
  return lines;
}

export function* diffLinesOf(changes: readonly Change[]): Diff {
  for (const change of changes) yield* diffLines(change);
}
