import { createHash } from 'node:crypto';
import { findingSections, groupClusters } from '../../shared/print/grouping.ts';
import { printable } from '../../shared/print/printable.ts';
import { withReplacementsJoined } from '../../shared/print/replacements.ts';
import { headlineOf } from '../../shared/print/headline.ts';
import type { Gate } from '../../shared/release/report/gate.ts';
import { verdictOf } from '../../shared/release/report/verdict.ts';
import type { Report } from '../../shared/release/report/report.ts';
import { shortened } from '../../shared/value/text/wording.ts';
import { CONFIG_FILE } from '../config/load-config.ts';
import type { GitHub } from './api.ts';
import type { Posting } from './inputs.ts';

/** A check's verdict on one commit. */
export interface CommitState {
  readonly state: 'success' | 'failure' | 'error';
  readonly description: string;
  /** The same for two runs with the same headline and the same blocking findings, whatever their times and ages. */
  readonly fingerprint: string;
}

export interface Status extends CommitState {
  readonly sha: string;
  readonly context: string;
  readonly url: string;
}

const DESCRIPTION_LENGTH = 140;
const NAME_LENGTH = 100;

export const UNFINISHED: CommitState = { state: 'error', description: 'Could not finish', fingerprint: 'unfinished' };

export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

export function commitStateOf({ report, ...gate }: Gate & { readonly report: Report }): CommitState {
  const shown = withReplacementsJoined(report, gate);
  const verdict = verdictOf(shown, gate);
  const headline = headlineOf(shown, verdict, gate);
  const blockers = findingSections(groupClusters(report), verdict)
    .flatMap(({ blocking, groups }) => (blocking ? groups : []))
    .flatMap(({ name, clusters, findings }) =>
      findings.map(({ failure, path }) => JSON.stringify([name, clusters, failure, path])),
    );
  return {
    state: verdict.passed ? 'success' : 'failure',
    description: shortened(headline, DESCRIPTION_LENGTH),
    fingerprint: digestOf([headline, ...blockers.sort()].join('\n')),
  };
}

/**
 * The status's name. It tells what is checked and not which job does it, so that a check and its recheck share it, and
 * so that one job's pass does not replace another's failure.
 */
export function contextOf({ key, cluster, workingDirectory, config, paths, matrix }: Posting): string {
  const scope = [
    cluster,
    workingDirectory !== '.' && workingDirectory,
    config !== CONFIG_FILE && config,
    paths,
    matrix !== 'null' && matrix,
  ];
  const name = key ?? scope.filter(Boolean).join(' ').replace(/\s+/g, ' ');
  // GitHub refuses characters of four bytes in a status.
  const shown = shortened(printable(name).replace(/[\u{10000}-\u{10ffff}]/gu, '?'), NAME_LENGTH);
  return name ? `Fieldgate / ${shown === name ? name : `${shown} ${digestOf(name)}`}` : 'Fieldgate';
}

export async function writeStatus({ octokit, repo }: GitHub, status: Status): Promise<void> {
  const { sha, context, state, description, url } = status;
  await octokit.repos.createCommitStatus({ ...repo, sha, context, state, description, target_url: url });
}

/** A commit takes only 1,000 statuses of one name, which a schedule would use up by repeating itself. */
export async function isCurrent({ octokit, repo }: GitHub, status: Status): Promise<boolean> {
  const newestFirst = octokit.paginate.iterator(octokit.repos.listCommitStatusesForRef, {
    ...repo,
    ref: status.sha,
    per_page: 100,
  });
  for await (const { data } of newestFirst) {
    const latest = data.find(({ context }) => context === status.context);
    if (latest) return latest.state === status.state && latest.description === status.description;
  }
  return false;
}
