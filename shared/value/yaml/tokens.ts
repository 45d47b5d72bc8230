import { CST, Parser } from 'yaml';
import { LIMITS } from '../../limits.ts';
import { Budget } from '../budget.ts';
import { LenientLexer } from './lexer.ts';
import { countBreaks, YamlLimitError, YamlSyntaxError } from './reading.ts';

// The library follows YAML 1.2 and Kubernetes follows libyaml. Each accepts some text that the other refuses.

export const TOO_DEEP = `nesting is deeper than the limit of ${LIMITS.nesting} levels`;
export const TAB_AS_INDENT = 'a tab is used for indentation';
export const BAD_ESCAPE = 'a double-quoted string has an invalid escape';

/** The library's syntax tokens for a text, by Kubernetes' rules. `isJson` allows what only JSON does. */
export function* tokensOf(text: string, lineAt: (offset: number) => number, isJson: boolean): Generator<CST.Token> {
  const parser = new Parser();
  const dialect = new Dialect(text, lineAt, isJson);
  const lexer = new LenientLexer(text);
  const budget = Budget.current();
  let tokens = 0;
  for (let lexeme = lexer.next(); lexeme !== undefined; lexeme = lexer.next()) {
    if (dialect.isAtBlockNode) lexeme = lexer.ignoringIndent(lexeme, dialect.offset);
    const weight = weightOf(lexeme);
    tokens += weight;
    if (tokens > budget.limits.documentTokens) throw tooManyTokens(budget.limits.documentTokens, lineAt(0));
    if (!budget.spend('yamlTokens', weight)) throw tooManyTokens(LIMITS.yamlTokens, lineAt(0));
    const pieces = dialect.translate(lexeme);
    // The `|` of a block may stand right below its key, where the library wants it further in.
    const parent = parser.stack.at(-1);
    const isBlockParent = parent?.type === 'block-map' || parent?.type === 'block-seq';
    if (isBlockParent && dialect.blockHeaderColumn === parent.indent) {
      pieces.unshift(' ');
      lexer.indentBlock(dialect.offset - lexeme.length, parent.indent);
    }
    for (const piece of pieces) yield* parser.next(piece);
    parser.offset = dialect.offset;
    // Besides the open maps and lists, the stack holds the document and a scalar.
    if (parser.stack.length > LIMITS.nesting + 2) throw new YamlSyntaxError(TOO_DEEP, lineAt(parser.offset));
  }
  dialect.end();
  yield* parser.end();
}

/** The library takes memory for each line of a scalar, and for each character of a quoted one. */
function weightOf(lexeme: string): number {
  return 1 + (lexeme.length > 1 ? countBreaks(lexeme) : 0) + (/^["']/.test(lexeme) ? lexeme.length >> 3 : 0);
}

function tooManyTokens(limit: number, line: number): YamlLimitError {
  const what = 'YAML with tags, merges, repeated keys, a mistake or other rare syntax';
  return new YamlLimitError(`${what} is over the limit of ${limit} tokens: split it, or write it as JSON`, line);
}

const JSON_ESCAPE = /^\\(?:\/|(?:u|U0000)[dD][89a-fA-F])/;

class Dialect {
  /** The end of the text that has been translated. */
  offset = 0;
  readonly #text: string;
  readonly #lineAt: (offset: number) => number;
  readonly #isJson: boolean;
  /** Where the open brackets stand. */
  readonly #brackets: number[] = [];
  /** The type of the last lexeme that was no white space. */
  #last: CST.TokenType | 'plain' | 'block' | null = null;
  #lastStart = 0;
  #isInBlockHeader = false;
  #isAtLineStart = true;
  /** Lexemes to come that were taken into an earlier one. */
  #taken = 0;

  constructor(text: string, lineAt: (offset: number) => number, isJson: boolean) {
    this.#text = text;
    this.#lineAt = lineAt;
    this.#isJson = isJson;
  }

  /** Whether the next lexeme is neither within brackets, nor the text of a plain scalar or a block. */
  get isAtBlockNode(): boolean {
    return this.#brackets.length === 0 && this.#last !== 'scalar';
  }

  /** Defined if the last lexeme was the header of a block. */
  get blockHeaderColumn(): number | undefined {
    const isHeader = this.#last === 'block-scalar-header' && !/\s/.test(this.#text.charAt(this.offset - 1));
    return isHeader ? this.#lastStart - this.#text.lastIndexOf('\n', this.#lastStart) - 1 : undefined;
  }

  /** The lexemes that make the library's parser read this one as Kubernetes does. */
  translate(lexeme: string): string[] {
    const isText = this.#last === 'scalar';
    const type = isText ? (this.#isInBlockHeader ? 'block' : 'plain') : CST.tokenType(lexeme);
    const start = this.offset;
    if (type !== 'scalar' && type !== 'doc-mode' && type !== 'flow-error-end') this.offset += lexeme.length;
    if (this.#taken > 0) {
      this.#taken -= 1;
      this.#last = type;
      return [];
    }
    if (type === 'space' || type === 'newline') {
      if (lexeme.includes('\t')) this.#checkTab(start);
      this.#isAtLineStart ||= type === 'newline';
      return [lexeme];
    }
    this.#isAtLineStart = type === 'block' || type === 'doc-mode';
    const lastStart = this.#lastStart;
    [this.#last, this.#lastStart] = [type, start];
    if (isText) this.#isInBlockHeader = false;
    const isInFlow = this.#brackets.length > 0;
    switch (type) {
      case 'flow-map-start':
      case 'flow-seq-start':
        this.#brackets.push(start);
        break;
      case 'flow-map-end':
      case 'flow-seq-end':
        this.#brackets.pop();
        break;
      case 'block-scalar-header':
        this.#isInBlockHeader = true;
        break;
      case 'block':
        return [this.#block(lexeme, start)];
      case 'plain':
        return [isInFlow ? this.#plainInFlow(lexeme, start) : lexeme];
      case 'map-value-ind':
        if (isInFlow && !this.#isJson && this.#text.slice(lastStart, start).includes('\n')) {
          this.#fail('a comma or a closing bracket is missing', lastStart);
        }
        break;
      case 'seq-item-ind':
        // As in `[kubectl, apply, -f, -]`.
        return isInFlow && this.#takeItemEnd(this.offset, 0) ? [CST.SCALAR, lexeme] : [lexeme];
      case 'single-quoted-scalar':
      case 'double-quoted-scalar':
        return [this.#quoted(lexeme, start)];
      case 'anchor':
      case 'alias':
        return this.#anchorOrAlias(lexeme, start);
      default:
    }
    return [lexeme];
  }

  end(): void {
    const [open] = this.#brackets;
    if (open !== undefined) this.#fail('a bracket is not closed', open);
  }

  /** A tab cannot stand where a key could start, except in the indented blank lines after a plain scalar. */
  #checkTab(start: number): void {
    if (this.#brackets.length > 0 || this.#isJson) return;
    const isAfterPlain = this.#last === 'plain' && (this.#text[start] === ' ' || this.#text[start - 1] === ' ');
    const isAfterIndicator = this.#last === 'seq-item-ind' || this.#last === 'explicit-key-ind';
    if (isAfterIndicator || (this.#isAtLineStart && !isAfterPlain)) this.#fail(TAB_AS_INDENT, start);
  }

  #block(lexeme: string, start: number): string {
    const header = this.#text.slice(this.#text.lastIndexOf('\n', start - 2) + 1, start);
    const first = lexeme.search(/[^ \n]/);
    if (lexeme[first] === '\t' && !/[|>][-+]?\d/.test(header)) this.#fail(TAB_AS_INDENT, start + first);
    return lexeme;
  }

  #plainInFlow(lexeme: string, start: number): string {
    if (lexeme.startsWith(':') || lexeme.includes('?')) {
      this.#fail('within brackets, a value that holds "?" or starts with ":" must be quoted', start);
    }
    if (/^:[[{]/.test(this.#text.slice(this.offset, this.offset + 2)))
      this.#fail('a colon needs a space after it', start);
    // A colon without a space after it is part of the text.
    return this.#text[this.offset] === ':' && this.#takeItemEnd(this.offset + 1, 1) ? `${lexeme}:` : lexeme;
  }

  /** Whether an item in brackets ends here. Before a comma the lexer adds an empty scalar, which is two lexemes. */
  #takeItemEnd(offset: number, lexemes: number): boolean {
    const next = this.#text.charAt(offset);
    if (!/[,\]}]/.test(next)) return false;
    this.#taken = lexemes + (next === ',' ? 2 : 0);
    return true;
  }

  #quoted(lexeme: string, start: number): string {
    if (lexeme.length < 2 || lexeme.at(-1) !== lexeme[0]) this.#fail('a quote is not closed', start);
    if (lexeme[0] === "'" || this.#isJson) return lexeme;
    return lexeme.replace(/\\[^]/g, (escape, at: number) => {
      if (JSON_ESCAPE.test(lexeme.slice(at, at + 8))) this.#fail(BAD_ESCAPE, start + at);
      return escape === "\\'" ? "'" : escape;
    });
  }

  #anchorOrAlias(lexeme: string, start: number): string[] {
    if (/^\*[\w-]+:$/.test(lexeme)) return [lexeme.slice(0, -1), ':'];
    if (/^.[\w-]+$/.test(lexeme)) return [lexeme];
    this.#fail(
      'a value that starts with "*" or "&" must be quoted; the name of an anchor has only letters, digits, "_" and "-"',
      start,
    );
  }

  #fail(problem: string, offset: number): never {
    throw new YamlSyntaxError(`not valid YAML: ${problem}`, this.#lineAt(offset));
  }
}
