import { counted, shortened } from '../value/text/wording.ts';

/** One line of a diff. The text is not yet escaped. Diffs are generated a line at a time, so a line left out costs nothing. */
export interface DiffLine {
  /** A space marks context. */
  readonly sign: '-' | '+' | ' ';
  readonly text: string;
}

export type Diff = Iterable<DiffLine>;

const CONTEXT_LENGTH = 120;
const CHANGE_LENGTH = 1000;
const MOST_LINES = 1000;

export function diffLine(sign: DiffLine['sign'], text: string): DiffLine {
  if (sign === ' ') return { sign, text: shortened(text, CONTEXT_LENGTH) };
  if (text.length <= CHANGE_LENGTH) return { sign, text };
  const rest = counted(text.length - CHANGE_LENGTH + 1, 'character');
  return { sign, text: `${shortened(text, CHANGE_LENGTH)} (${rest} cut)` };
}

export const CUT: DiffLine = { sign: ' ', text: '… the rest of this diff is cut' };

export function* capped(diff: Diff, most = MOST_LINES): Diff {
  let count = 0;
  for (const line of diff) {
    if (count++ === most) return yield CUT;
    yield line;
  }
}

export function* indented(diff: Diff): Diff {
  for (const { sign, text } of diff) yield { sign, text: `  ${text}` };
}

/** The lines as one item of a list. Each side's first line gets the dash. */
export function* asItem(diff: Diff): Diff {
  const started = new Set<string>();
  for (const line of diff) {
    const isFirst = line.sign === ' ' ? started.size === 0 : !started.has(line.sign) && !started.has(' ');
    started.add(line.sign);
    yield { ...line, text: `${isFirst ? '-' : ' '} ${line.text}` };
  }
}

/** Puts a comment after the first changed line. */
export function* remarked(diff: Diff, remark: string): Diff {
  let pending = remark;
  for (const line of diff) {
    if (!pending || line.sign === ' ') yield line;
    else yield { ...line, text: `${line.text}  # ${pending}` };
    if (line.sign !== ' ') pending = '';
  }
}
