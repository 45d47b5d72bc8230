import * as core from '@actions/core';
import { printable } from '../../shared/print/printable.ts';
import type { Report } from '../../shared/release/report/report.ts';
import { adoptionOfDrift } from '../commands/adopt.ts';
import type { DriftOptions } from '../commands/drift.ts';
import { writeAdoptionPull } from './adoption-pull.ts';
import { connect, GitHubError } from './api.ts';
import type { Posting } from './inputs.ts';
import type { Workflow } from './workflow.ts';

const NEEDS = 'Give the job `contents: write` and `pull-requests: write`, and let Actions create pull requests.';

/** Keeps the pull request that adopts a report's drift. The drift is reported whether or not that works. */
export async function proposeAdoption(
  report: Report,
  options: DriftOptions,
  workflow: Workflow,
  posting: Posting,
): Promise<void> {
  const { key, matrix, cluster, githubToken } = posting;
  try {
    const adoption = await adoptionOfDrift(report, options);
    const name = key ?? [workflow.stepName, matrix, cluster].join('\n');
    const note = await writeAdoptionPull(connect(workflow, githubToken), name, adoption, report.summary.unknown === 0);
    if (note) options.onNote?.(note);
  } catch (error) {
    const advice = error instanceof GitHubError && error.denied ? ` ${NEEDS}` : '';
    const problem = `The pull request that adopts the drift could not be written: ${(error as Error).message}.${advice}`;
    core.warning(printable(problem));
    options.onNote?.(problem);
  }
}
