import { Lexer } from 'yaml';

/**
 * The library's lexer asks for more indentation than Kubernetes does, and has no option for that. But it knows only of
 * the text that it has seen, so a new one takes over where the two differ.
 */
export class LenientLexer {
  readonly #text: string;
  #lexemes: Iterator<string, void>;
  /** The end of the line on which the present lexer started. */
  #startLineEnd = 0;

  constructor(text: string) {
    this.#text = text;
    this.#lexemes = new Lexer().lex(text);
  }

  next(): string | undefined {
    return this.#lexemes.next().value ?? undefined;
  }

  /** Reads the lexeme at `offset` again if it opens brackets or quotes, within which indentation does not count. */
  ignoringIndent(lexeme: string, offset: number): string {
    // A quoted key keeps its lexer, which needs the key's column. No key ends a line.
    const opens = /^[[{]/.test(lexeme) || (/^["']/.test(lexeme) && this.#text[offset + lexeme.length] === '\n');
    if (!opens || offset < this.#startLineEnd) return lexeme;
    this.#startLineEnd = this.#lineEnd(offset);
    this.#lexemes = new Lexer().lex(this.#text.slice(offset));
    // The first lexeme only marks the start of a document.
    this.next();
    return this.next() ?? lexeme;
  }

  /** Goes on after the block's header at `offset` as if it followed a dash in that column. */
  indentBlock(offset: number, column: number): void {
    const body = this.#lineEnd(offset);
    if (body === this.#text.length) return;
    const lexer = new Lexer();
    const line = [...lexer.lex(`${' '.repeat(column)}- ${this.#text.slice(offset, body)}`, true)];
    const afterHeader = line.slice(line.findIndex((lexeme) => /^[|>]/.test(lexeme)) + 1);
    this.#lexemes = chained(afterHeader, lexer.lex(this.#text.slice(body)));
  }

  #lineEnd(offset: number): number {
    return this.#text.indexOf('\n', offset) + 1 || this.#text.length;
  }
}

function* chained(first: Iterable<string>, second: Iterable<string>): Generator<string, void> {
  yield* first;
  yield* second;
}
