import { printable } from '../../shared/print/printable.ts';
import { withReplacementsJoined } from '../../shared/print/replacements.ts';
import { headlineOf } from '../../shared/print/headline.ts';
import { verdictOf } from '../../shared/release/report/verdict.ts';
import { shortened } from '../../shared/value/text/wording.ts';
import { CONFIG_FILE } from '../config/load-config.ts';
import type { GitHub } from './api.ts';
import { digestOf } from './digest.ts';
import type { FinishedRun } from './finished-run.ts';
import type { Posting } from './inputs.ts';
import { targetBranch, type Workflow } from './workflow.ts';

/** A check's verdict on one commit. */
export interface CommitState {
  readonly state: 'success' | 'failure' | 'error';
  readonly description: string;
  /** The same for two runs with the same headline, findings and acceptances. It starts with the id of all the findings. */
  readonly fingerprint: string;
}

export interface Status {
  readonly state: CommitState['state'] | 'pending';
  readonly description: string;
  readonly sha: string;
  readonly context: string;
  readonly url: string;
}

export interface SeenStatus {
  readonly state: string;
  readonly description: string;
  readonly creator?: string;
}

/** Tells a recheck's status from a check's. */
export const RECHECKED = 'rechecked';

const DESCRIPTION_LENGTH = 140;
const NAME_LENGTH = 100;

export const UNFINISHED: CommitState = { state: 'error', description: 'Could not finish', fingerprint: 'unfinished' };

export function commitStateOf({ report, refusals, ...gate }: FinishedRun): CommitState {
  const shown = withReplacementsJoined(report, gate);
  const verdict = verdictOf(shown, gate);
  const headline = headlineOf(shown, verdict, gate);
  const stops = [...verdict.blocking, ...verdict.accepted].map(({ id, acceptance }) =>
    JSON.stringify([id, acceptance]),
  );
  return {
    state: verdict.passed ? 'success' : 'failure',
    description: shortened(headline, DESCRIPTION_LENGTH),
    fingerprint:
      verdict.idOfAll + digestOf(JSON.stringify([headline, stops.sort(), verdict.unmatched, refusals ?? []])),
  };
}

/**
 * It tells what is checked and not which job does it, so that a check and its recheck share it, and so that one job's
 * pass does not replace another's failure.
 */
export function nameOf({ key, cluster, workingDirectory, config, paths, matrix }: Posting): string {
  const scope = [
    cluster,
    workingDirectory !== '.' && workingDirectory,
    config !== CONFIG_FILE && config,
    paths,
    matrix !== 'null' && matrix,
  ];
  const name = key ?? scope.filter(Boolean).join(' ').replace(/\s+/g, ' ');
  return name ? `Fieldgate / ${fitted(name)}` : 'Fieldgate';
}

/** The status's name. A commit can be proposed to several branches, and its pass for one says nothing of another. */
export function contextOf(posting: Posting, workflow: Workflow): string {
  const branch = targetBranch(workflow);
  const isDefault = branch === undefined || branch === workflow.event.repository?.default_branch;
  return nameOf(posting) + (isDefault ? '' : ` (into ${fitted(branch)})`);
}

function fitted(name: string): string {
  // GitHub refuses characters of four bytes in a status.
  const shown = shortened(printable(name).replace(/[\u{10000}-\u{10ffff}]/gu, '?'), NAME_LENGTH);
  return shown === name ? name : `${shown} ${digestOf(name)}`;
}

/** A description with a remark at its end, which is never cut. */
export function withRemark(description: string, remark: string): string {
  const end = ` · ${remark}`;
  return shortened(description, DESCRIPTION_LENGTH - end.length) + end;
}

export async function writeStatus({ octokit, repo }: GitHub, status: Status): Promise<void> {
  const { sha, context, state, description, url } = status;
  await octokit.repos.createCommitStatus({ ...repo, sha, context, state, description, target_url: url });
}

/** A commit's statuses of one name, the newest first. */
export async function* statusesOf(
  { octokit, repo }: GitHub,
  { sha, context }: Pick<Status, 'sha' | 'context'>,
): AsyncIterable<SeenStatus> {
  const query = { ...repo, ref: sha, per_page: 100 };
  for await (const { data } of octokit.paginate.iterator(octokit.repos.listCommitStatusesForRef, query)) {
    for (const status of data)
      if (status.context === context)
        yield { state: status.state, description: status.description ?? '', creator: status.creator?.login };
  }
}
