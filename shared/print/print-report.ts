import type { Report } from '../release/report/report.ts';
import { withVerdict } from '../release/report/verdict.ts';
import { stringifyJson } from '../value/json-text.ts';
import { type MarkdownOptions, printedMarkdown } from './markdown.ts';
import { printableLines } from './printable.ts';
import { printedText, type TextOptions } from './text.ts';

export const FORMATS = ['text', 'json', 'markdown'] as const;
export type Format = (typeof FORMATS)[number];

export type PrintOptions = TextOptions & MarkdownOptions;

/** A report, ending in a line break and safe to write to a terminal or a CI log. */
export function printedReport(report: Report, format: Format, options: PrintOptions): string {
  switch (format) {
    case 'text':
      return printedText(report, options);
    case 'markdown':
      return printedMarkdown(report, options);
    case 'json':
      return `${printableLines(stringifyJson(withVerdict(report, options), 2))}\n`;
  }
}
