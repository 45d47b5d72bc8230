import type { Report } from '../report/report.ts';
import { stringifyJson } from '../value/json-text.ts';
import { type MarkdownOptions, renderMarkdown } from './markdown.ts';
import { printableLines } from './printable.ts';
import { renderText, type TextOptions } from './text.ts';

export const FORMATS = ['text', 'json', 'markdown'] as const;
export type Format = (typeof FORMATS)[number];

export type RenderOptions = TextOptions & MarkdownOptions;

/** A report, ending in a line break and safe to write to a terminal or a CI log. */
export function renderReport(report: Report, format: Format, options: RenderOptions): string {
  switch (format) {
    case 'text':
      return renderText(report, options);
    case 'markdown':
      return renderMarkdown(report, options);
    case 'json':
      return `${printableLines(stringifyJson(report, 2))}\n`;
  }
}
