import { printable } from './printable.ts';
import { shortened } from '../value/text/wording.ts';

const CODE_LENGTH = 500;
const PROSE_LENGTH = 2000;

/** A word that means nothing to Markdown, and that GitHub turns into no link, mention or emoji. */
const PLAIN_WORD = /^[("']*[\p{L}\p{N}]+(?:['-][\p{L}\p{N}]+)*[)"',.;:?]*$/u;
const TIME_OF_DAY = /^\d\d:\d\d$/;
/** The sentence's own punctuation around a word. A bracket that the word opens is the word's to close. */
const PUNCTUATED = /^(\(?)([^(]+?|.+?\))(\)?[,.;:]?)$/s;
const REFERENCE = /\bgh-\d|\b[0-9a-f]{7,40}\b/i;

/** Outside text as a code span, inside which GitHub interprets nothing. Not for table cells. */
export function code(text: string): string {
  const content = printable(shortened(text, CODE_LENGTH)).trim() || ' ';
  const ticks = '`'.repeat(longestTicks(content) + 1);
  return ticks.length > 1 ? `${ticks} ${content} ${ticks}` : ticks + content + ticks;
}

/**
 * A sentence that may quote outside text. Backslashes do not stop mentions or issue references, so every word
 * that is not plain becomes a code span. It must not start a line, where `1.` would open a list.
 */
export function prose(text: string): string {
  const words = shortened(text, PROSE_LENGTH).match(/\(?`[^`]+`\)?[,.;:]?(?=\s|$)|\S+/g) ?? [];
  return words
    .map((word) => {
      if ((PLAIN_WORD.test(word) && !REFERENCE.test(word)) || TIME_OF_DAY.test(word)) return word;
      const [, before = '', body = word, after = ''] = PUNCTUATED.exec(word) ?? [];
      return before + code(body.replace(/^`([^`]+)`$/, '$1')) + after;
    })
    .join(' ');
}

/** Whole lines of outside text, in a fence that none of them can close. */
export function fenced(lines: string, language: string): string {
  const fence = '`'.repeat(Math.max(3, longestTicks(lines) + 1));
  return `${fence}${language}\n${lines}${fence}\n`;
}

/** `label` is Markdown already. An address that is not HTTP is left out. */
export function link(label: string, url: string | undefined): string {
  if (url === undefined || !/^https?:\/\/[\x21-\x7e]+$/.test(url)) return label;
  const address = url.replace(/[()<>[\]\\`"&]/g, (found) => `%${found.charCodeAt(0).toString(16).toUpperCase()}`);
  return `[${label}](${address})`;
}

function longestTicks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
