// Two values as a diff of their YAML. It follows their structure, so what is equal is never written out, the order of
// keys does not matter, and each edit stands under all the keys that lead to it.
import { isNear } from '../forecast/findings/outline.ts';
import { compareText, equal, isObject, type Json, type JsonObject, own } from '../value/json.ts';
import { counted } from '../value/text/wording.ts';
import { briefYaml } from '../value/yaml/brief.ts';
import { hasMembers, inline } from '../value/yaml/write.ts';
import { aligned, around } from './alignment.ts';
import { asItem, type Diff, type DiffLine, diffLine, indented } from './diff-line.ts';
import { narrowed, textDiff } from './text-diff.ts';

/** Items are often whole maps, so a list has less context than a text. */
const ITEMS_OF_CONTEXT = 1;

/** `head` is a map's `key:`, or nothing for a bare value. An absent side is undefined. */
export function* valueDiff(head: string, from: Json | undefined, to: Json | undefined): Diff {
  const [isMap, isList] = [isObject(from) && isObject(to), Array.isArray(from) && Array.isArray(to)];
  if ((isMap || isList) && hasMembers(from) && hasMembers(to) && from !== to) {
    if (head) yield diffLine(' ', head);
    if (isList) yield* listDiff(from as Json[], to as Json[]);
    else yield* under(head, mapDiff(from as JsonObject, to as JsonObject));
  } else if (typeof from === 'string' && typeof to === 'string' && from !== to) yield* stringDiff(head, from, to);
  else {
    if (from !== undefined) yield* whole('-', head, from);
    if (to !== undefined) yield* whole('+', head, to);
  }
}

export const headOf = (key: string): string => `${inline(key)}:`;
const joined = (head: string, text: string): string => (head ? `${head} ${text}` : text);
const under = (head: string, diff: Diff): Diff => (head ? indented(diff) : diff);

function* whole(sign: '-' | '+', head: string, value: Json): Diff {
  const words = Array.isArray(value) && !value.some(hasMembers) ? briefYaml(value) : undefined;
  if (words !== undefined) yield diffLine(sign, joined(head, words));
  else if (typeof value === 'string' && value.includes('\n')) {
    yield diffLine(sign, joined(head, value.endsWith('\n') ? '|' : '|-'));
    for (const line of value.replace(/\n$/, '').split('\n')) yield diffLine(sign, `  ${line}`);
  } else if (hasMembers(value)) {
    if (head) yield diffLine(sign, head);
    if (Array.isArray(value)) for (const item of value) yield* asItem(whole(sign, '', item));
    else for (const key of keysOf(value)) yield* under(head, whole(sign, headOf(key), own(value, key) ?? null));
  } else yield diffLine(sign, joined(head, inline(value)));
}

function* stringDiff(head: string, from: string, to: string): Diff {
  if (from.includes('\n') || to.includes('\n')) {
    const bothEnd = from.endsWith('\n') && to.endsWith('\n');
    const linesOf = (text: string): string[] => (bothEnd ? text.slice(0, -1) : text).split('\n');
    yield diffLine(' ', joined(head, '|'));
    yield* indented(textDiff(linesOf(from), linesOf(to)));
  } else {
    const [was, is] = narrowed(inline(from), inline(to));
    yield diffLine('-', joined(head, was));
    yield diffLine('+', joined(head, is));
  }
}

/** A name tells which item this is, so it comes first. */
function keysOf(...maps: JsonObject[]): string[] {
  const keys = [...new Set(maps.flatMap((map) => Object.keys(map)))];
  return keys.sort((a, b) => Number(b === 'name') - Number(a === 'name') || compareText(a, b));
}

function* mapDiff(from: JsonObject, to: JsonObject): Diff {
  const members = keysOf(from, to).map((key) => ({ key, was: own(from, key), is: own(to, key) }));
  const differs = members.map(({ was, is }) => !equal(was, is));
  // Beside a map that only leads to a change, context would be noise. A rule in a list is known by its neighbours.
  const isChange = (at: number): boolean => differs[at] === true && !isObject(members[at]?.is);
  for (const [at, { key, was, is }] of members.entries()) {
    if (differs[at]) yield* valueDiff(headOf(key), was, is);
    else if (key === 'name' || isNear(at, isChange)) {
      const text = briefYaml(is ?? null);
      if (text !== undefined) yield diffLine(' ', `${headOf(key)} ${text}`);
    }
  }
}

function* listDiff(from: readonly Json[], to: readonly Json[]): Diff {
  for (const [index, stretch] of aligned(from, to, equal).entries()) {
    const { trailing, leading } = around(stretch, index === 0, ITEMS_OF_CONTEXT);
    const [after, before] = [trailing.flatMap(contextItem), leading.flatMap(contextItem)];
    const unseen = stretch.kept.length - after.length - before.length;
    yield* after;
    if (unseen > 0) yield diffLine(' ', `… ${counted(unseen, 'unchanged item')}`);
    yield* before;
    for (const { kept, removed, added } of aligned(stretch.removed, stretch.added, isSameItem)) {
      for (const [was, is] of kept) yield* asItem(valueDiff('', was, is));
      for (const item of removed) yield* asItem(whole('-', '', item));
      for (const item of added) yield* asItem(whole('+', '', item));
    }
  }
}

function contextItem(item: Json): DiffLine[] {
  const name = isObject(item) ? own(item, 'name') : undefined;
  const text = briefYaml(item) ?? (typeof name === 'string' ? `{name: ${inline(name)}, …}` : undefined);
  return text === undefined ? [] : [diffLine(' ', `- ${text}`)];
}

/** Whether one item is better shown as an edit of the other. */
function isSameItem(a: Json, b: Json): boolean {
  if (typeof a === 'string' && typeof b === 'string') return briefYaml(a) === undefined && briefYaml(b) === undefined;
  return isObject(a) && isObject(b) && equal(own(a, 'name'), own(b, 'name')) && !equal(a, b);
}
