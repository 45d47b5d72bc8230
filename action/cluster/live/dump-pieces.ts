// A dump is cut as bytes, so that neither its whole text nor all of its objects need be in memory at once.

/** One document of a dump. If it is a List, `frame` has a lone 0 in place of its `items`. */
export interface DumpDocument {
  readonly frame: Buffer;
  readonly items?: readonly Buffer[];
}

const code = (character: string): number => character.charCodeAt(0);
const [QUOTE, BACKSLASH, COMMA, BREAK] = [code('"'), code('\\'), code(','), code('\n')];
const [OPEN_MAP, CLOSE_MAP, OPEN_LIST, CLOSE_LIST] = [code('{'), code('}'), code('['), code(']')];
const LAST_SPACE = code(' ');
const ITEMS_KEY = Buffer.from('"items"');

/** JSON objects one after another. Undefined for any other text. What is cut is not yet known to be valid. */
export function cutJson(bytes: Buffer): DumpDocument[] | undefined {
  const documents: DumpDocument[] = [];
  let [depth, start, itemStart] = [0, 0, 0];
  let isAfterItemsKey = false;
  let list: { start: number; end?: number; items: Buffer[] } | undefined;
  for (let at = 0; at < bytes.length; at += 1) {
    const byte = bytes[at] ?? 0;
    if (byte <= LAST_SPACE) continue;
    if (depth === 0) {
      if (byte !== OPEN_MAP) return undefined;
      [start, list] = [at, undefined];
    }
    if (byte === QUOTE) {
      const from = at;
      for (at += 1; at < bytes.length && bytes[at] !== QUOTE; at += 1) if (bytes[at] === BACKSLASH) at += 1;
      if (depth === 1) isAfterItemsKey = ITEMS_KEY.equals(bytes.subarray(from, at + 1));
    } else if (byte === OPEN_MAP || byte === OPEN_LIST) {
      depth += 1;
      if (depth !== 2 || byte !== OPEN_LIST || !isAfterItemsKey) continue;
      if (list) return undefined;
      itemStart = at + 1;
      list = { start: itemStart, items: [] };
    } else if (depth === 2 && list && list.end === undefined && (byte === COMMA || byte === CLOSE_LIST)) {
      list.items.push(bytes.subarray(itemStart, at));
      itemStart = at + 1;
      if (byte === CLOSE_LIST) [list.end, depth] = [at, 1];
    } else if ((byte === CLOSE_MAP || byte === CLOSE_LIST) && --depth === 0) {
      documents.push(documentOf(bytes, start, at + 1, list, '0'));
    }
  }
  return depth === 0 ? documents : undefined;
}

/** YAML as kubectl prints it: documents after `---`, and items that start with a dash in the first column. */
export function cutYaml(bytes: Buffer): DumpDocument[] {
  const documents: DumpDocument[] = [];
  let [start, itemStart] = [0, 0];
  let list: { start: number; end?: number; items: Buffer[] } | undefined;
  for (let at = 0, next = 0; at <= bytes.length; at = next) {
    next = at === bytes.length ? at + 1 : bytes.indexOf(BREAK, at) + 1 || bytes.length;
    if (at < bytes.length && (bytes[at] ?? 0) <= LAST_SPACE) continue;
    const line = bytes.toString('latin1', at, Math.min(next, at + 16));
    if (list && list.end === undefined) {
      if (at > itemStart) list.items.push(bytes.subarray(itemStart, at));
      itemStart = at;
      if (!line.startsWith('- ')) list.end = at;
    }
    if (!list && /^items:\r?\n$/.test(line) && bytes.toString('latin1', next, next + 2) === '- ') {
      itemStart = next;
      list = { start: next, items: [] };
    } else if (/^---\r?\n$/.test(line) || at === bytes.length) {
      documents.push(documentOf(bytes, start, at, list, '- 0\n'));
      [start, list] = [next, undefined];
    }
  }
  return documents;
}

function documentOf(
  bytes: Buffer,
  start: number,
  end: number,
  list: { start: number; end?: number; items: Buffer[] } | undefined,
  placeholder: string,
): DumpDocument {
  if (!list) return { frame: bytes.subarray(start, end) };
  const [only, second] = list.items;
  const isEmpty = !second && only?.every((byte) => byte <= LAST_SPACE);
  const frame = Buffer.concat([
    bytes.subarray(start, list.start),
    Buffer.from(placeholder),
    bytes.subarray(list.end, end),
  ]);
  return { frame, items: isEmpty ? [] : list.items };
}
