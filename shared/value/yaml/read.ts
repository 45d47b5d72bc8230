import { LIMITS } from '../../limits.ts';
import { Budget, withinBudget } from '../budget.ts';
import { JsonSyntaxError, parseJson } from '../json-text.ts';
import type { Json } from '../json.ts';
import { countJsonNodes } from '../size.ts';
import { unlessThrown } from '../unless-thrown.ts';
import { readFullYaml, type YamlReading } from './full.ts';
import { readOrdinaryYaml } from './ordinary.ts';
import { lineFinder, type Offsets, spendNodes, YamlLimitError, YamlSyntaxError } from './reading.ts';

export type { DuplicateKey, YamlReading } from './full.ts';
export { YamlSyntaxError } from './reading.ts';

// oxlint-disable-next-line no-control-regex -- these are the characters that YAML forbids
const FORBIDDEN = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]/;

/** A shorter one may grow as far as one of this length. */
const SHORT_DOCUMENT = 250;

/** What pasting and merging leave on a line, and a parser can only call bad indentation. */
const COMMON_CAUSES: readonly (readonly [sign: RegExp, cause: string])[] = [
  [/^(?:<{7}|={7}|>{7})/, 'a merge conflict is not resolved'],
  [/^```/, 'the text is in a Markdown code fence'],
  [/^\s*\/[/*]/, 'a comment starts with "#", and JSON has none'],
  [/(?:^ *|[:-])\u00a0/, 'a no-break space stands for a space'],
];

/**
 * Reads one YAML or JSON document as Kubernetes does; of several, the first. Throws YamlSyntaxError.
 * `firstLine` is the text's place in its file.
 */
export function parseYaml(text: string, firstLine = 1): YamlReading {
  const source = withPlainBreaks(text);
  const lineAt = lineFinder(source, firstLine);
  const forbidden = source.search(FORBIDDEN);
  if (forbidden >= 0) {
    const hint = source[forbidden] === '\0' ? ', as in UTF-16 without a byte-order mark' : '';
    throw new YamlSyntaxError(`not valid YAML: a control character${hint}`, lineAt(forbidden));
  }
  try {
    return read(source, firstLine, lineAt);
  } catch (error) {
    if (!(error instanceof YamlSyntaxError) || error instanceof YamlLimitError) throw error;
    const line = source.split('\n')[error.line - firstLine] ?? '';
    const [, cause] = COMMON_CAUSES.find(([sign]) => sign.test(line)) ?? [];
    throw cause ? new YamlSyntaxError(`not valid YAML: ${cause}`, error.line) : error;
  }
}

export function parseYamlValue(text: string, firstLine = 1): Json {
  return parseYamlQuickly(text, firstLine).value;
}

/** As kubectl reads a file: JSON takes a quicker way, on which duplicate keys go unnoticed. */
export function parseYamlQuickly(text: string, firstLine = 1): YamlReading {
  // YAML in braces looks like JSON, and YAML's errors come with a line.
  const value = /^\s*\{\s*"/.test(text) && unlessThrown(JsonSyntaxError, () => readJson(text, firstLine));
  return value ? { value, duplicateKeys: [] } : parseYaml(text, firstLine);
}

function readJson(text: string, line: number): Json {
  const budget = Budget.current();
  if (budget.limits.nodes < Infinity) spendNodes(budget, countJsonNodes(text), line);
  return parseJson(text);
}

/** A document's value together with the places of its parts. */
export interface Located {
  readonly value: Json;
  /** The line on which a key or item of a map or list within `value` starts. */
  lineOf(container: Json | undefined, member: string | number): number | undefined;
}

/** Reads a document again, this time for its lines. One that would take too much for that has none. */
export function locateYaml(text: string, firstLine = 1): Located {
  const source = withPlainBreaks(text);
  const lineAt = lineFinder(source, firstLine);
  const offsets: Offsets = new Map();
  const budget = new Budget({ documentTokens: LIMITS.documentTokens });
  return {
    value: unlessThrown(YamlLimitError, () => budget.run(() => read(source, firstLine, lineAt, offsets).value)) ?? null,
    lineOf(container, member) {
      const offset = typeof container === 'object' && container ? offsets.get(container)?.get(member) : undefined;
      return offset === undefined ? undefined : lineAt(offset);
    },
  };
}

function read(source: string, firstLine: number, lineAt: (offset: number) => number, offsets?: Offsets): YamlReading {
  return withinBudget(() => {
    const budget = Budget.current();
    const before = budget.nodes;
    const value = readOrdinaryYaml(source, offsets, firstLine);
    const reading = value === undefined ? readFullYaml(source, lineAt, offsets) : { value, duplicateKeys: [] };
    // This bounds many small files, each of which is within its own budget. Kubernetes has such a rule too.
    if (budget.nodes - before <= LIMITS.aliasGrowth * Math.max(source.length, SHORT_DOCUMENT)) return reading;
    const problem = `aliases expand to more than the limit of ${LIMITS.aliasGrowth} nodes for each character written`;
    throw new YamlLimitError(problem, firstLine);
  });
}

/** Drops a byte order mark, and makes every line end with a line feed alone. */
export function withPlainBreaks(text: string): string {
  return text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
}
