import { byteLength } from '../value/text/byte-length.ts';
import { counted } from '../value/text/wording.ts';
import type { Block } from './fitting.ts';
import { code, fenced } from './markdown-text.ts';

/** Makes git say what is live. */
export interface HotFixPatch {
  /** As `git apply` takes it. */
  readonly text: string;
  /** How many of the live values it keeps. */
  readonly fields: number;
}

/** A part of a patch is of no use, and a long one would crowd out the rest of a report. */
const MOST_BYTES = 10_000;
/** What a reader could not see, other than the line breaks and the first mark of a file from Windows. */
const UNSEEN = /(?!\r?\n|\t|(?<=^.)\ufeff)[\p{Cc}\p{Cf}\u2028\u2029]/mu;

export function patchBlock(patch: HotFixPatch | undefined): Block {
  if (!patch || byteLength(patch.text) > MOST_BYTES || UNSEEN.test(patch.text)) return { parts: [] };
  // A browser copies the text without its carriage returns.
  const command = code(patch.text.includes('\r') ? 'git apply --ignore-whitespace' : 'git apply');
  const lead = `This patch keeps ${counted(patch.fields, 'live value')}, and changes nothing else in the render. Give it to ${command} on this branch.`;
  return { open: '\n#### Keep the hot-fix\n\n', parts: [`${lead}\n\n${fenced(patch.text, 'diff')}`] };
}
