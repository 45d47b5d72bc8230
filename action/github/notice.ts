import { printedMarkdown } from '../../shared/print/markdown.ts';
import { acceptedBy, commandFor } from '../../shared/print/markdown-acceptance.ts';
import { prose } from '../../shared/print/markdown-text.ts';
import { cutAtEnd } from '../../shared/print/fitting.ts';
import type { Acceptance } from '../../shared/release/report/gate.ts';
import type { FinishedRun } from './finished-run.ts';
import { COMMENT_BYTES } from './own-post.ts';

/** What has happened since a check whose report stays in the comment. */
export interface Notice {
  readonly passed: boolean;
  readonly headline: string;
  readonly accepted?: readonly Acceptance[];
  /** The check's findings that are still to be accepted. */
  readonly open?: readonly string[];
  readonly notes: readonly string[];
  /** A run over the part that can be checked again, if it finds what the check did not. */
  readonly rest?: FinishedRun;
}

const MOST_OPEN = 20;
const ENDING = "\n---\n\nThe last full check's report follows.\n";

/** `taken`: the bytes that the comment holds besides. */
export function printedNotice(notice: Notice, taken: number): string {
  const { passed, headline, accepted = [], open = [], notes, rest } = notice;
  const room = COMMENT_BYTES - taken - ENDING.length;
  const parts = [
    `### ${passed ? '⚠️' : '❌'} ${headline} · Fieldgate check\n`,
    ...(open.length > 0 ? [`\nStill to accept: ${commandFor(open.slice(0, MOST_OPEN))}\n`] : []),
    ...notes.map((note) => `\n> **Note:** ${prose(note)}\n`),
    ...accepted.map((each) => `\n${acceptedBy(each)}\n`),
  ];
  const { text } = cutAtEnd({ parts }, rest ? room / 3 : room);
  const limit = { bytes: room - Buffer.byteLength(text) - 1, rest: 'Run the check again for the rest.' };
  return text + (rest ? `\n${printedMarkdown(rest.report, { ...rest, notes: [], limit })}` : '') + ENDING;
}
