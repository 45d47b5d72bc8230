import { LIMITS } from '../../limits.ts';
import { Budget } from '../budget.ts';
import { type Json, type JsonObject, setOwn } from '../json.ts';
import { type Anchor, Anchors } from './anchors.ts';
import { type Offsets, recordOffset, spendNodes } from './reading.ts';
import { plainKey, plainValue } from './scalar.ts';

/**
 * Reads the YAML that nearly all manifests are written in, many times faster than the library. Gives undefined for
 * all else (tags, merges, duplicate keys, odd tabs, any mistake), so the library alone decides what is an error.
 */
export function readOrdinaryYaml(text: string, offsets?: Offsets, firstLine = 1): Json | undefined {
  try {
    return new OrdinaryReader(text, offsets, firstLine).document();
  } catch (error) {
    if (error === UNUSUAL) return undefined;
    throw error;
  }
}

const UNUSUAL = new Error('not ordinary YAML');

function giveUp(): never {
  throw UNUSUAL;
}

const LONGEST_KEY = 1000;
const MARKERS = ['---', '...'];
const PLAIN_START = /[^\s?:,[\]{}#&*!|>'"%@`-]|-[^\s,[\]{}]|:\w/y;
/** Nearly every key of a block map, with its colon. It starts with a letter, so it is no number. */
const SIMPLE_KEY = /[A-Za-z][\w./-]{0,200}:[ \n]/y;
/** Ends a plain scalar's line. Each alternative consumes one character. */
const BLOCK_STOP = /[\n\t]|:(?=[ \n\t])| (?=#)/g;
const FLOW_STOP = /[\n\t,[\]{}?]|:(?=[ \n\t,[\]{}])| (?=#)/g;
const BLOCK_HEADER = /([|>])([-+]?) *\n/y;
const ANCHOR = /&([\w-]+)(?=[ \n])/y;
const ALIAS = /\*([\w-]+)(?=[ \n,\]}])/y;
/** A string that is built up piece by piece takes memory for each, until they are joined. */
const PIECES_AT_ONCE = 1024;

class OrdinaryReader {
  readonly #text: string;
  readonly #terminated: boolean;
  readonly #offsets: Offsets | undefined;
  readonly #firstLine: number;
  readonly #budget = Budget.current();
  readonly #anchors: Anchors;
  #nodes = 1;
  #at = 0;
  #lineStart = 0;
  /** The column of the current line's content; -1 at the end of the text. */
  #indent = 0;

  constructor(text: string, offsets: Offsets | undefined, firstLine: number) {
    this.#terminated = text.endsWith('\n');
    this.#text = this.#terminated ? text : `${text}\n`;
    this.#offsets = offsets;
    this.#firstLine = firstLine;
    this.#anchors = new Anchors(this.#budget, offsets);
  }

  document(): Json {
    const text = this.#text;
    this.#nextContent();
    if (this.#indent === 0 && text.startsWith('---\n', this.#at)) {
      this.#at += '---'.length;
      this.#endLine();
    }
    const start = this.#lineStart;
    if (MARKERS.some((marker) => text.startsWith(marker, start) || text.includes(`\n${marker}`, start))) giveUp();
    const value = this.#indent < 0 ? null : this.#node(-1, 0);
    if (this.#indent >= 0) giveUp();
    this.#budget.spend('aliasNodes', this.#anchors.added);
    spendNodes(this.#budget, this.#nodes + this.#anchors.added, this.#firstLine);
    return value;
  }

  /** Notes where a key or an item starts. The budget is charged only for a text that is not left to the library. */
  #member(container: JsonObject | Json[], member: string | number, start: number): void {
    if (this.#offsets) recordOffset(this.#offsets, container, member, start);
    this.#nodes += 1;
    const budget = this.#budget;
    if (budget.nodes + this.#nodes > budget.limits.nodes) spendNodes(budget, this.#nodes, this.#firstLine);
  }

  /** Reads an anchor, if one follows the key or the dash. */
  #anchor(): Anchor | undefined {
    if (this.#skipSpaces() !== '&') return undefined;
    return this.#anchors.open(this.#name(ANCHOR));
  }

  #name(token: RegExp): string {
    token.lastIndex = this.#at;
    const name = token.exec(this.#text)?.[1] ?? giveUp();
    this.#at = token.lastIndex;
    return name;
  }

  #anchored(anchor: Anchor | undefined, start: number, value: Json): Json {
    if (!anchor) return value;
    if (this.#text[start] === '*') giveUp();
    return (anchor.value = value);
  }

  /** From the start of a line, moves past blank lines and comments. */
  #nextContent(): void {
    while (this.#at < this.#text.length) {
      this.#lineStart = this.#at;
      const first = this.#skipSpaces();
      this.#indent = this.#at - this.#lineStart;
      if (first !== '\n' && first !== '#') return;
      this.#at = this.#text.indexOf('\n', this.#at) + 1;
    }
    this.#indent = -1;
  }

  #skipSpaces(): string {
    const text = this.#text;
    let at = this.#at;
    while (text.charCodeAt(at) === 32) at += 1;
    this.#at = at;
    return text.charAt(at);
  }

  /** Moves to the next content if only a comment is left on this line. */
  #endLine(): boolean {
    const next = this.#skipSpaces();
    if (next !== '\n' && !(next === '#' && this.#text[this.#at - 1] === ' ')) return false;
    this.#at = this.#text.indexOf('\n', this.#at) + 1;
    this.#nextContent();
    return true;
  }

  #atIndicator(indicator: string): boolean {
    const next = this.#text[this.#at + 1];
    return this.#text[this.#at] === indicator && (next === ' ' || next === '\n');
  }

  /** A node that starts a line or follows a dash. `parent` is the column of the enclosing map or list. */
  #node(parent: number, depth: number): Json {
    if (depth >= LIMITS.nesting) giveUp();
    const start = this.#at;
    const column = start - this.#lineStart;
    if (this.#atIndicator('-')) return this.#list(column, depth);
    const isMap = this.#key(BLOCK_STOP) !== undefined;
    this.#at = start;
    return isMap ? this.#map(column, depth) : this.#value(parent, depth);
  }

  #list(column: number, depth: number): Json[] {
    const list: Json[] = [];
    do {
      this.#at += 1;
      const anchor = this.#anchor();
      const onNextLine = this.#endLine();
      const start = this.#at;
      if (onNextLine && this.#indent <= column) giveUp();
      this.#member(list, list.length, start);
      // An anchor on the line of a key is the key's.
      const item = anchor && !onNextLine ? this.#value(column, depth + 1) : this.#node(column, depth + 1);
      list.push(this.#anchored(anchor, start, item));
    } while (this.#indent === column && this.#atIndicator('-'));
    return this.#indent > column ? giveUp() : list;
  }

  #map(column: number, depth: number): JsonObject {
    const map: JsonObject = {};
    do {
      const key = this.#newKey(map, BLOCK_STOP);
      const anchor = this.#anchor();
      const onNextLine = this.#endLine();
      const start = this.#at;
      const value = onNextLine ? this.#below(column, depth) : this.#value(column, depth + 1);
      setOwn(map, key, this.#anchored(anchor, start, value));
    } while (this.#indent === column);
    return this.#indent > column ? giveUp() : map;
  }

  /** The value that starts on a line below its key. */
  #below(column: number, depth: number): Json {
    const isThere = this.#indent > column || (this.#indent === column && this.#atIndicator('-'));
    return isThere ? this.#node(column, depth + 1) : null;
  }

  #newKey(map: JsonObject, stop: RegExp): string {
    const start = this.#at;
    const key = this.#key(stop);
    if (key === undefined || key === '<<' || Object.hasOwn(map, key) || this.#at - start > LONGEST_KEY) giveUp();
    this.#member(map, key, start);
    return key;
  }

  /** Reads a key and its colon, if that is what comes next. */
  #key(stop: RegExp): string | undefined {
    const start = (SIMPLE_KEY.lastIndex = this.#at);
    if (SIMPLE_KEY.test(this.#text)) {
      this.#at = SIMPLE_KEY.lastIndex - 1;
      return plainKey(this.#text.slice(start, this.#at - 1)) ?? giveUp();
    }
    const isQuoted = this.#atQuote();
    const source = isQuoted ? this.#quoted(Infinity) : this.#plainLine(stop);
    const hasColon = isQuoted && stop === FLOW_STOP ? this.#text[this.#at] === ':' : this.#atIndicator(':');
    if (source === undefined || !hasColon) return undefined;
    this.#at += 1;
    return isQuoted ? source : (plainKey(source) ?? giveUp());
  }

  /** A scalar or a bracketed collection, and the rest of its line. */
  #value(parent: number, depth: number): Json {
    const first = this.#text[this.#at];
    if (first === '|' || first === '>') return this.#block(parent);
    const isDelimited = first === '[' || first === '{' || first === '*' || this.#atQuote();
    const value = isDelimited ? this.#flow(parent, depth) : finite(plainValue(this.#plain(parent)));
    return this.#endLine() ? value : giveUp();
  }

  #plainLine(stop: RegExp): string | undefined {
    PLAIN_START.lastIndex = this.#at;
    // In brackets, a colon starts no scalar.
    const starts = PLAIN_START.test(this.#text) && (stop === BLOCK_STOP || this.#text[this.#at] !== ':');
    return starts ? this.#textUntil(stop) : undefined;
  }

  #textUntil(stop: RegExp): string {
    const start = (stop.lastIndex = this.#at);
    stop.test(this.#text);
    this.#at = stop.lastIndex - 1;
    return trimSpaces(this.#text, start, this.#at);
  }

  /** A plain scalar goes on for as long as its lines are indented further than its parent. */
  #plain(parent: number): string {
    let source = this.#plainLine(BLOCK_STOP) ?? giveUp();
    while (this.#text[this.#at] === '\n') {
      const end = this.#at;
      const fold = this.#fold(parent);
      if (fold === undefined || this.#text[this.#at] === '#') {
        this.#at = end;
        break;
      }
      // Only the first line may not start with a quote or another indicator.
      source += fold + (/\s/.test(this.#text.charAt(this.#at)) ? giveUp() : this.#textUntil(BLOCK_STOP));
    }
    return source;
  }

  /** Moves from a line break to the next text, and gives what the breaks fold to if that text is beyond `parent`. */
  #fold(parent: number): string | undefined {
    let breaks = 0;
    let lineStart: number;
    do {
      breaks += 1;
      lineStart = this.#at += 1;
    } while (this.#skipSpaces() === '\n');
    if (this.#at - lineStart <= parent || this.#at === this.#text.length) return undefined;
    return breaks === 1 ? ' ' : '\n'.repeat(breaks - 1);
  }

  #atQuote(): boolean {
    const first = this.#text[this.#at];
    return first === '"' || first === "'";
  }

  /** Undefined if the string goes on in a line that is not indented beyond `parent`. */
  #quoted(parent: number): string | undefined {
    const text = this.#text;
    const quote = text.charAt(this.#at);
    const stop = quote === '"' ? /["\\\n\t]/g : /['\n\t]/g;
    let value = '';
    let pieces: string[] = [];
    for (this.#at += 1; ; ) {
      if (pieces.length > PIECES_AT_ONCE) [value, pieces] = [value + pieces.join(''), []];
      const start = (stop.lastIndex = this.#at);
      stop.test(text);
      const end = (this.#at = stop.lastIndex - 1);
      const found = text[end];
      pieces.push(found === '\n' ? trimSpaces(text, start, end) : text.slice(start, end));
      if (found === '\n') {
        const fold = this.#fold(parent);
        if (fold === undefined) return undefined;
        pieces.push(fold);
      } else if (found === '\\') {
        this.#at += text[end + 1] === 'u' ? 6 : 2;
        pieces.push(unescape(text.slice(end + 1, this.#at)));
      } else if (found === "'" && text[end + 1] === "'") {
        this.#at += 2;
        pieces.push(found);
      } else {
        this.#at += 1;
        return found === quote ? value + pieces.join('') : giveUp();
      }
    }
  }

  #block(parent: number): string {
    BLOCK_HEADER.lastIndex = this.#at;
    const [, style, chomping] = BLOCK_HEADER.exec(this.#text) ?? giveUp();
    const start = (this.#at = BLOCK_HEADER.lastIndex);
    const first = this.#skipSpaces();
    const indent = this.#at - start;
    if (parent < 0 || indent <= parent || first === '\n' || first === '\t' || !this.#terminated) giveUp();
    const lines: string[] = [];
    for (this.#at = start; this.#at < this.#text.length; ) {
      const lineStart = this.#at;
      const isBlank = this.#skipSpaces() === '\n';
      const spaces = this.#at - lineStart;
      this.#at = lineStart;
      if (isBlank && spaces > indent) giveUp();
      if (!isBlank && spaces < indent) break;
      this.#at = this.#text.indexOf('\n', lineStart) + 1;
      lines.push(isBlank ? '' : this.#text.slice(lineStart + indent, this.#at - 1));
    }
    this.#nextContent();
    const content = lines.slice(0, lines.findLastIndex((line) => line !== '') + 1);
    const breaks = chomping === '-' ? 0 : chomping === '+' ? 1 + lines.length - content.length : 1;
    return (style === '|' ? content.join('\n') : foldLines(content)) + '\n'.repeat(breaks);
  }

  #flow(parent: number, depth: number): Json {
    if (this.#atQuote()) return this.#quoted(parent) ?? giveUp();
    const open = this.#text[this.#at];
    if (open === '*') {
      const value = this.#anchors.expand(this.#name(ALIAS), depth);
      return value === undefined ? giveUp() : value;
    }
    if (open !== '[' && open !== '{') return finite(plainValue(this.#plainLine(FLOW_STOP) ?? giveUp()));
    if (depth >= LIMITS.nesting) giveUp();
    const collection: Json[] | JsonObject = open === '[' ? [] : {};
    const close = open === '[' ? ']' : '}';
    this.#at += 1;
    while (this.#nextInFlow(parent) !== close) {
      if (Array.isArray(collection)) {
        this.#member(collection, collection.length, this.#at);
        collection.push(this.#flow(parent, depth + 1));
      } else {
        const key = this.#newKey(collection, FLOW_STOP);
        this.#skipSpaces();
        setOwn(collection, key, this.#flow(parent, depth + 1));
      }
      const next = this.#nextInFlow(parent);
      if (next === ',') this.#at += 1;
      else if (next !== close) giveUp();
    }
    this.#at += 1;
    return collection;
  }

  #nextInFlow(parent: number): string {
    if (this.#skipSpaces() === '\n' && this.#fold(parent) === undefined) giveUp();
    return this.#text.charAt(this.#at);
  }
}

const ESCAPES = new Map(Object.entries({ '"': '"', '\\': '\\', n: '\n', r: '\r', t: '\t', ' ': ' ' }));

function unescape(code: string): string {
  if (/^u(?![dD][89a-fA-F])[\da-fA-F]{4}$/.test(code)) return String.fromCharCode(Number.parseInt(code.slice(1), 16));
  return ESCAPES.get(code) ?? giveUp();
}

/** The simplest `>` block only: no blank lines and no further indentation. */
function foldLines(lines: string[]): string {
  return lines.every((line) => /^[^ \t]/.test(line)) ? lines.join(' ') : giveUp();
}

function trimSpaces(text: string, start: number, end: number): string {
  let last = end;
  while (last > start && text.charCodeAt(last - 1) === 32) last -= 1;
  return text.slice(start, last);
}

function finite(value: Json): Json {
  return typeof value === 'number' && !Number.isFinite(value) ? giveUp() : value;
}
