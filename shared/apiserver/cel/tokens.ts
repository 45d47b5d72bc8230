import { CompileError, type Literal } from './syntax.ts';

export interface Token {
  readonly text: string;
  readonly offset: number;
  readonly literal?: Literal;
  readonly isName?: boolean;
}

const SPACE = /(?:[ \t\r\n\f]|\/\/[^\n]*)*/y;
const STRING_START = /([bB]?)([rR]?)("""|'''|"|')/y;
const NUMBER = /(\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+)|(0x[\da-fA-F]+|\d+)([uU]?)/y;
const NAME = /[A-Za-z_]\w*/y;
const SIGN = /==|!=|<=|>=|&&|\|\||[-+*/%!<>?:.,()[\]{}]/y;
const ESCAPE = /\\(?:[xX]([\da-fA-F]{2})|([0-3][0-7]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|([abfnrtv\\?"'`]))/y;
const CONTROLS: Readonly<Record<string, string>> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const CONSTANTS = new Map<string, Literal>([
  ['true', { kind: 'literal', type: 'bool', value: true }],
  ['false', { kind: 'literal', type: 'bool', value: false }],
  ['null', { kind: 'literal', type: 'null', value: null }],
]);

export function syntaxError(source: string, offset: number, problem: string): CompileError {
  const lines = source.slice(0, offset).split('\n');
  return new CompileError(`<input>:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: Syntax error: ${problem}`);
}

function matchAt(pattern: RegExp, source: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(source);
}

export function tokensOf(source: string): Token[] {
  const tokens: Token[] = [];
  for (let offset = 0; ; ) {
    offset += matchAt(SPACE, source, offset)?.[0].length ?? 0;
    if (offset === source.length) return tokens;
    const token = stringAt(source, offset) ?? numberAt(source, offset) ?? wordAt(source, offset);
    tokens.push(token);
    offset += token.text.length;
  }
}

function wordAt(source: string, offset: number): Token {
  const name = matchAt(NAME, source, offset)?.[0];
  if (name) return { text: name, offset, literal: CONSTANTS.get(name), isName: !CONSTANTS.has(name) && name !== 'in' };
  const text = matchAt(SIGN, source, offset)?.[0];
  if (!text) throw syntaxError(source, offset, `token recognition error at: '${source[offset]}'`);
  return { text, offset };
}

function numberAt(source: string, offset: number): Token | undefined {
  const [text, real, whole = '', unsigned] = matchAt(NUMBER, source, offset) ?? [];
  if (!text) return undefined;
  if (real) return { text, offset, literal: { kind: 'literal', type: 'double', value: Number(real) } };
  return { text, offset, literal: { kind: 'literal', type: unsigned ? 'uint' : 'int', value: BigInt(whole) } };
}

function stringAt(source: string, offset: number): Token | undefined {
  const [opening, isBytes, isRaw, quote = ''] = matchAt(STRING_START, source, offset) ?? [];
  if (!opening) return undefined;
  /** A number is one byte of a bytes literal. */
  const parts: (string | number)[] = [];
  let at = offset + opening.length;
  while (!source.startsWith(quote, at)) {
    const character = at < source.length ? String.fromCodePoint(source.codePointAt(at) ?? 0) : '';
    if (!character || (quote.length === 1 && /[\r\n]/.test(character)))
      throw syntaxError(source, offset, 'unterminated string');
    const [written, part] =
      character === '\\' && !isRaw ? escapeAt(source, at, Boolean(isBytes)) : [character, character];
    parts.push(part);
    at += written.length;
  }
  const text = source.slice(offset, at + quote.length);
  if (!isBytes) return { text, offset, literal: { kind: 'literal', type: 'string', value: parts.join('') } };
  const bytes = parts.flatMap((part) => (typeof part === 'number' ? [part] : [...new TextEncoder().encode(part)]));
  return { text, offset, literal: { kind: 'literal', type: 'bytes', value: Uint8Array.from(bytes) } };
}

function escapeAt(source: string, offset: number, isBytes: boolean): [written: string, part: string | number] {
  const [written, hex, octal, short, long, plain] = matchAt(ESCAPE, source, offset) ?? [];
  if (written && plain) return [written, CONTROLS[plain] ?? plain];
  const code = octal ? Number.parseInt(octal, 8) : Number.parseInt(hex ?? short ?? long ?? '', 16);
  if (!written || code > 0x10ffff)
    throw syntaxError(source, offset, `invalid escape '${source.slice(offset, offset + 2)}'`);
  return [written, isBytes ? code : String.fromCodePoint(code)];
}
