import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as core from '@actions/core';
import { printable, printableLines } from '../../shared/print/printable.ts';
import { printedReport } from '../../shared/print/print-report.ts';
import type { Gate } from '../../shared/release/report/gate.ts';
import type { Report } from '../../shared/release/report/report.ts';
import { annotate } from './annotations.ts';

/** GitHub drops a summary of more than 1 MiB whole. */
export const SUMMARY_BYTES = 1_000_000;

const EXIT_STATUS = { passed: 0, failed: 1, error: 2 } as const;
export type Result = keyof typeof EXIT_STATUS;

export function setResult(result: Result): void {
  process.exitCode = EXIT_STATUS[result];
  core.setOutput('result', result);
}

export function log(text: string): void {
  core.info(printableLines(text));
}

/** Writes all that needs no token but the summary: the log, the annotations, the report file and the counts. */
export function outputReport(report: Report, gate: Gate): void {
  core.info(printedReport(report, 'text', gate));
  annotate(report, gate);
  const file = join(mkdtempSync(join(process.env.RUNNER_TEMP || tmpdir(), 'fieldgate-')), 'report.json');
  writeFileSync(file, printedReport(report, 'json', gate));
  core.setOutput('report', file);
  for (const count of ['conflicts', 'overwrites', 'invalid', 'unknown', 'drift', 'warnings'] as const) {
    core.setOutput(count, report.summary[count]);
  }
}

export async function writeSummary(markdown: string): Promise<void> {
  if (!process.env.GITHUB_STEP_SUMMARY) return;
  try {
    await core.summary.addRaw(markdown).write();
  } catch (error) {
    core.warning(printable(`The summary could not be written: ${(error as Error).message}`));
  }
}
