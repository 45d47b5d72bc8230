import { Budget } from '../budget.ts';
import { withPlainBreaks, YamlSyntaxError } from './read.ts';
import { countBreaks, spendNodes } from './reading.ts';

/** One document of a stream, not yet parsed. */
export interface DocumentText {
  readonly text: string;
  /** The line on which the text starts. */
  readonly line: number;
}

/** What even an empty document takes to hold. */
const DOCUMENT_NODES = 10;

/** Cuts a file as kubectl does: at lines that start with `---`, and between JSON objects that follow one another. */
export function splitDocuments(stream: string): DocumentText[] {
  const plain = withPlainBreaks(stream);
  const text = plain.endsWith('\n') ? plain : `${plain}\n`;
  const documents: DocumentText[] = [];
  const budget = Budget.current();
  let [start, line] = [0, 1];
  const cut = (end: number, next: number): void => {
    const document = text.slice(start, end);
    if (/^%(?:YAML|TAG) /.test(document))
      throw new YamlSyntaxError('kubectl does not read a directive such as %YAML; remove it', line);
    if (/\S/.test(document)) documents.push({ text: document, line });
    spendNodes(budget, DOCUMENT_NODES, line);
    line += countBreaks(document);
    start = next;
  };
  for (const end of jsonBoundaries(text)) cut(end, end);
  for (let at = separatorFrom(text, 0); at >= 0; at = separatorFrom(text, start)) {
    cut(at, text.indexOf('\n', at) + 1);
    const rest = text.slice(at + '---'.length, start);
    if (!/^\s*(?:#|$)/.test(rest)) throw new YamlSyntaxError('only a comment may follow the separator "---"', line);
    line += 1;
  }
  cut(text.length, text.length);
  return documents;
}

/** Where the next line that starts with `---` is, from the start of a line on. */
function separatorFrom(text: string, lineStart: number): number {
  if (text.startsWith('---', lineStart)) return lineStart;
  const found = text.indexOf('\n---', lineStart);
  return found < 0 ? found : found + 1;
}

/** Where the second and later objects of a JSON stream start. */
function* jsonBoundaries(text: string): Generator<number> {
  // Within one JSON value, a closing brace is followed by an opening one only inside a string.
  if (!/^\s*\{/.test(text) || !/\}\s*\{/.test(text)) return;
  let depth = 0;
  for (let at = text.indexOf('{'); at < text.length; at += 1) {
    const character = text.charAt(at);
    if (character === '{') {
      if (depth === 0) yield at;
      depth += 1;
    } else if (depth === 0) {
      if (/\S/.test(character)) return;
    } else if (character === '}') {
      depth -= 1;
    } else if (character === '"') {
      for (at += 1; at < text.length && text[at] !== '"'; at += 1) if (text[at] === '\\') at += 1;
    } else if (text.startsWith('\n---', at)) {
      return;
    }
  }
}

/** The line of the document's first content, after comments. */
export function firstContentLine({ text, line }: DocumentText): number {
  return line + countBreaks(text.slice(0, Math.max(text.search(/^[ \t\ufeff]*[^\s#]/m), 0)));
}
