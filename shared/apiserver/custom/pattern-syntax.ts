/** A regular expression in Go's syntax, which is that of a CRD's `pattern`, reduced to what decides a match. */
export type Expression =
  | { readonly type: 'character'; readonly accepts: (character: string) => boolean }
  | { readonly type: 'position'; readonly holds: (before: string, after: string) => boolean }
  | { readonly type: 'sequence' | 'choice'; readonly parts: readonly Expression[] }
  | { readonly type: 'repeat'; readonly part: Expression; readonly least: number; readonly most: number };

export class PatternSyntaxError extends Error {
  override readonly name = 'PatternSyntaxError';
}

const MOST_REPEATS = 1000;
const MOST_DEPTH = 200;
const LAST_CODE_POINT = 0x10ffff;
const WORD = /\w/;

/** The classes that Go names, as members of a JavaScript class. */
const NAMED_CLASSES = new Map(
  Object.entries({
    d: '0-9',
    s: '\\t\\n\\f\\r ',
    w: '0-9A-Za-z_',
    alnum: '0-9A-Za-z',
    alpha: 'A-Za-z',
    ascii: '\\x00-\\x7f',
    blank: '\\t ',
    cntrl: '\\x00-\\x1f\\x7f',
    digit: '0-9',
    graph: '!-~',
    lower: 'a-z',
    print: ' -~',
    punct: '!-/:-@\\[-`{-~',
    space: '\\t-\\r ',
    upper: 'A-Z',
    word: '0-9A-Za-z_',
    xdigit: '0-9A-Fa-f',
  }),
);
const CONTROLS = new Map(Object.entries({ a: 7, t: 9, n: 10, v: 11, f: 12, r: 13 }));

const position = (holds: (before: string, after: string) => boolean): Expression => ({ type: 'position', holds });
const POSITIONS = {
  A: position((before) => before === ''),
  z: position((_, after) => after === ''),
  b: position((before, after) => WORD.test(before) !== WORD.test(after)),
  B: position((before, after) => WORD.test(before) === WORD.test(after)),
};
const LINE_START = position((before) => before === '' || before === '\n');
const LINE_END = position((_, after) => after === '' || after === '\n');

const escaped = (code: number): string => `\\u{${code.toString(16)}}`;

export function parsePattern(source: string): Expression {
  return new Parser(source).whole();
}

class Parser {
  #at = 0;
  #depth = 0;
  #flags: ReadonlySet<string> = new Set();

  constructor(private readonly source: string) {}

  whole(): Expression {
    const expression = this.#choice();
    if (this.#at < this.source.length) this.#refuse();
    return expression;
  }

  #take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.#at;
    const found = token.exec(this.source);
    if (found) this.#at = token.lastIndex;
    return found;
  }

  #refuse(): never {
    throw new PatternSyntaxError(`it cannot be read at character ${this.#at + 1}`);
  }

  #choice(): Expression {
    const parts = [this.#sequence()];
    while (this.#take(/\|/y)) parts.push(this.#sequence());
    return { type: 'choice', parts };
  }

  #sequence(): Expression {
    const parts: Expression[] = [];
    while (this.#at < this.source.length && !'|)'.includes(this.source.charAt(this.#at))) {
      const switches = this.#take(/\(\?([imsU]*)(?:-([imsU]+))?\)/y);
      const quoted = switches ? null : this.#take(/\\Q([^]*?)(?:\\E|$)/y);
      if (switches) this.#switchFlags(switches);
      else if (quoted)
        for (const character of quoted[1] ?? '') parts.push(this.#literal(character.codePointAt(0) ?? 0));
      else parts.push(this.#atom());
      const bounds = this.#bounds();
      if (bounds) parts.push({ type: 'repeat', part: parts.pop() ?? this.#refuse(), ...bounds });
    }
    return { type: 'sequence', parts };
  }

  #switchFlags([, on = '', off = '']: RegExpExecArray): void {
    this.#flags = new Set([...this.#flags, ...on.split('')].filter((flag) => !off.includes(flag)));
  }

  #bounds(): { least: number; most: number } | undefined {
    const [token, sign, from, comma, to] = this.#take(/(?:([*+?])|\{(0|[1-9]\d*)(?:(,)(0|[1-9]\d*)?)?\})\??/y) ?? [];
    if (!token) return undefined;
    const least = sign ? Number(sign === '+') : Number(from);
    const most = sign === '?' ? 1 : sign || comma ? Number(to ?? Infinity) : least;
    if (least > most || least > MOST_REPEATS || (most > MOST_REPEATS && most < Infinity)) this.#refuse();
    return { least, most };
  }

  #atom(): Expression {
    const opening = this.#take(/\((?:\?P?<\w+>|\?([imsU]*)(?:-([imsU]+))?:|(?!\?))/y);
    if (opening) return this.#group(opening);
    if (this.#take(/\[/y)) return this.#bracketed();
    if (this.#take(/\./y)) return this.#anyOf([this.#flags.has('s') ? '[^]' : '[^\\n]']);
    if (this.#take(/\^/y)) return this.#flags.has('m') ? LINE_START : POSITIONS.A;
    if (this.#take(/\$/y)) return this.#flags.has('m') ? LINE_END : POSITIONS.z;
    const anchor = this.#take(/\\([AzbB])/y)?.[1];
    if (anchor) return POSITIONS[anchor as keyof typeof POSITIONS];
    if ('(*+?'.includes(this.source.charAt(this.#at))) this.#refuse();
    const named = this.#namedClass();
    return named ? this.#anyOf([named]) : this.#literal(this.#codePoint());
  }

  #group(opening: RegExpExecArray): Expression {
    const outer = this.#flags;
    this.#switchFlags(opening);
    if (++this.#depth > MOST_DEPTH) this.#refuse();
    const inner = this.#choice();
    if (!this.#take(/\)/y)) this.#refuse();
    this.#depth -= 1;
    this.#flags = outer;
    return inner;
  }

  #bracketed(): Expression {
    const negated = this.#take(/\^/y) !== null;
    const members: string[] = [];
    do {
      const [, not = '', name] = this.#take(/\[:(\^?)([a-z]{2,6}):\]/y) ?? [];
      const named = name ? `[${not}${NAMED_CLASSES.get(name) ?? this.#refuse()}]` : this.#namedClass();
      const first = named ? '' : escaped(this.#codePoint());
      members.push(named ?? (this.#take(/-(?=[^\]])/y) ? `[${first}-${escaped(this.#codePoint())}]` : first));
    } while (!this.#take(/\]/y));
    return this.#anyOf(members, negated);
  }

  #namedClass(): string | undefined {
    const letter = this.#take(/\\([dswDSW])/y)?.[1];
    if (letter) return `[${letter < 'a' ? '^' : ''}${NAMED_CLASSES.get(letter.toLowerCase())}]`;
    const [, sign, short, caret, long] = this.#take(/\\([pP])(?:([A-Z])|\{(\^?)(\w+)\})/y) ?? [];
    const name = short ?? long;
    if (!name) return undefined;
    const property = name === 'Any' || (name.length <= 2 && name !== 'Yi') ? name : `Script=${name}`;
    return `[${(sign === 'P') !== Boolean(caret) ? '^' : ''}\\p{${property}}]`;
  }

  #codePoint(): number {
    const [token, plain, braced, pair, octal, letter = ''] =
      this.#take(/([^\\])|\\(?:x\{([\da-fA-F]{1,6})\}|x([\da-fA-F]{2})|(0[0-7]{0,2}|[1-7][0-7]{1,2})|([^]))/uy) ?? [];
    if (!token) this.#refuse();
    if (braced ?? pair) return Number.parseInt(braced ?? pair ?? '', 16);
    if (octal) return Number.parseInt(octal, 8);
    if (plain) return plain.codePointAt(0) ?? 0;
    return CONTROLS.get(letter) ?? (/[ -/:-@[-`{-~]/.test(letter) ? letter.charCodeAt(0) : this.#refuse());
  }

  #literal(code: number): Expression {
    if (this.#flags.has('i') || code > LAST_CODE_POINT) return this.#anyOf([escaped(code)]);
    const literal = String.fromCodePoint(code);
    return { type: 'character', accepts: (character) => character === literal };
  }

  /** JavaScript's engine judges one character at a time, where it cannot backtrack. */
  #anyOf(members: readonly string[], negated = false): Expression {
    try {
      const test = new RegExp(members.join('|'), this.#flags.has('i') ? 'iu' : 'u');
      return { type: 'character', accepts: (character) => test.test(character) !== negated };
    } catch {
      return this.#refuse();
    }
  }
}
