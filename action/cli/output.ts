import { printableLines } from '../../shared/print/printable.ts';
import { type Format, type PrintOptions, printedReport } from '../../shared/print/print-report.ts';
import { verdictOf } from '../../shared/release/report/verdict.ts';
import type { Report } from '../../shared/release/report/report.ts';

// Commands set process.exitCode and return. process.exit() would cut short what a pipe has not yet taken.

/** Prints a report, and sets the exit status by its gate. */
export function printReport(report: Report, format: Format, options: Omit<PrintOptions, 'colour'>): void {
  process.stdout.write(printedReport(report, format, { ...options, colour: wantsColour() }));
  if (!verdictOf(report, options).passed) process.exitCode = 1;
}

/** Tells the user something on standard error. The text may come from outside. */
export function printNote(text: string): void {
  process.stderr.write(`fieldgate: ${printableLines(text)}\n`);
}

export function wantsColour(): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (FORCE_COLOR) return FORCE_COLOR !== '0';
  return !NO_COLOR && process.stdout.isTTY && TERM !== 'dumb';
}
