import { CONTEXT } from '../forecast/findings/outline.ts';
import { counted } from '../value/text/wording.ts';
import { aligned, around } from './alignment.ts';
import { type Diff, diffLine } from './diff-line.ts';

const LONG_LINE = 160;
/** In words and the marks between them. */
const WORDS_OF_CONTEXT = 12;
const WORD = /[\p{L}\p{N}]{1,16}|[^]/gu;

/** Every edit between two texts, by line. */
export function* textDiff(before: readonly string[], after: readonly string[]): Diff {
  for (const [index, stretch] of aligned(before, after).entries()) {
    const { trailing, skipped, leading } = around(stretch, index === 0, CONTEXT);
    for (const text of trailing) yield diffLine(' ', text);
    if (skipped > 0) yield diffLine(' ', `… ${counted(skipped, 'unchanged line')}`);
    for (const text of leading) yield diffLine(' ', text);

    const { removed, added } = stretch;
    const pairs = removed.length === added.length ? removed.map((text, at) => narrowed(text, added[at] ?? '')) : [];
    for (const [at, text] of removed.entries()) yield diffLine('-', pairs[at]?.[0] ?? text);
    for (const [at, text] of added.entries()) yield diffLine('+', pairs[at]?.[1] ?? text);
  }
}

/** Two long lines, without what they share far from any edit. */
export function narrowed(before: string, after: string): [string, string] {
  if (before.length <= LONG_LINE || after.length <= LONG_LINE) return [before, after];
  let [was, is] = ['', ''];
  for (const [index, stretch] of aligned(before.match(WORD) ?? [], after.match(WORD) ?? []).entries()) {
    const { trailing, skipped, leading } = around(stretch, index === 0, WORDS_OF_CONTEXT);
    const shared = `${trailing.join('')}${skipped > 0 ? '…' : ''}${leading.join('')}`;
    was += shared + stretch.removed.join('');
    is += shared + stretch.added.join('');
  }
  return [was, is];
}
