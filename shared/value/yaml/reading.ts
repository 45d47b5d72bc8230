import type { Budget } from '../budget.ts';
import { keptIn } from '../grouping.ts';
import type { Json, JsonObject } from '../json.ts';

/** For each map and list of a document, the offset in the text at which each key or item starts. */
export type Offsets = Map<JsonObject | Json[], Map<string | number, number>>;

export function recordOffset(
  offsets: Offsets,
  container: JsonObject | Json[],
  member: string | number,
  at: number,
): void {
  keptIn(offsets, container, () => new Map()).set(member, at);
}

/** Text that Kubernetes would not read. The message never quotes the text, which may hold a secret. */
export class YamlSyntaxError extends Error {
  override readonly name = 'YamlSyntaxError';

  constructor(
    readonly problem: string,
    readonly line: number,
  ) {
    super(`line ${line}: ${problem}`);
  }
}

/** Text that may be valid, but would take too much to read. */
export class YamlLimitError extends YamlSyntaxError {}

/** Counts values that were read, and throws once the host has no room for them. */
export function spendNodes(budget: Budget, count: number, line: number): void {
  budget.nodes += count;
  const { nodes } = budget.limits;
  if (budget.nodes > nodes) throw new YamlLimitError(`the request holds more than the limit of ${nodes} nodes`, line);
}

/** Turns offsets into line numbers. The text is indexed on the first call. */
export function lineFinder(text: string, firstLine: number): (offset: number) => number {
  let breaks: number[] | undefined;
  return (offset) => {
    breaks ??= Array.from(text.matchAll(/\n/g), ({ index }) => index);
    let [low, high] = [0, breaks.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((breaks[middle] ?? offset) < offset) low = middle + 1;
      else high = middle;
    }
    return firstLine + low;
  };
}

export function countBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count += 1;
  return count;
}
