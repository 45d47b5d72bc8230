// A check is true only of the cluster as it was. A recheck runs it again for each open pull request, which it reads as
// data, and says so on GitHub where the verdict has changed.
import * as core from '@actions/core';
import { ManifestError } from '../../shared/release/manifest/read-manifests.ts';
import { link, prose } from '../../shared/print/markdown-text.ts';
import { printable } from '../../shared/print/printable.ts';
import { counted } from '../../shared/value/text/wording.ts';
import { groupedBy } from '../../shared/value/grouping.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { connect, type GitHub, GitHubError } from './api.ts';
import type { Posting } from './inputs.ts';
import { runCheck, type Step } from './modes.ts';
import { Publisher } from './publisher.ts';
import {
  contextOf,
  isCurrent,
  type CommitState,
  type Status,
  commitStateOf,
  UNFINISHED,
  writeStatus,
} from './status.ts';
import { log, writeSummary } from './step-output.ts';
import { isFromFork, recheckOf, type Workflow } from './workflow.ts';

interface Rechecked {
  readonly number: number;
  /** Absent for a pull request that was left alone. */
  readonly commitState?: CommitState;
  readonly text: string;
  readonly url?: string;
  /** What went wrong that is not the pull request's own doing. */
  readonly problem?: string;
}

const WORST_FIRST = ['failure', 'error', 'success'];

/** A blocked pull request is a result. It rejects, after trying them all, if one could not be checked or told. */
export async function runRecheck(step: Step, posting: Posting): Promise<void> {
  const github = connect(step.workflow, step.githubToken);
  const open = await github.octokit.paginate(github.octokit.pulls.list, {
    ...github.repo,
    state: 'open',
    per_page: 100,
  });
  const workflows = open.map((listed) => recheckOf(step.workflow, listed));
  const all: Rechecked[] = [];
  const problems = new Set<string>();
  // A status belongs to a commit, which several pull requests may propose.
  for (const [sha, proposals] of groupedBy(workflows, ({ event }) => event.pull_request.head.sha)) {
    const results: Rechecked[] = [];
    for (const workflow of proposals) results.push(await recheck(github, { ...step, workflow }, posting));
    const [worst] = WORST_FIRST.flatMap((state) => results.filter(({ commitState }) => commitState?.state === state));
    if (worst?.commitState && posting.status !== false) {
      const status = { ...worst.commitState, sha, context: contextOf(posting), url: worst.url ?? step.workflow.runUrl };
      await updateStatus(github, status).catch((error: Error) => problems.add(statusProblem(error)));
    }
    for (const { number, text, problem } of results) {
      log(`Pull request ${number}: ${text}`);
      if (problem) problems.add(problem);
    }
    all.push(...results);
  }
  await writeSummary(summaryOf(all, step.workflow));
  const [first, ...others] = problems;
  for (const problem of others) core.warning(printable(problem));
  if (first) throw new CannotRun(first);
}

async function recheck(
  github: GitHub,
  step: Step & { workflow: ReturnType<typeof recheckOf> },
  posting: Posting,
): Promise<Rechecked> {
  const { number, head } = step.workflow.event.pull_request;
  if (isFromFork(step.workflow) && !posting.forks) return { number, text: 'Not checked, since it is from a fork' };
  // Asking for a pull request also has GitHub bring its merge commit up to date.
  const hasMovedOn = (): Promise<boolean> =>
    github.octokit.pulls.get({ ...github.repo, pull_number: number }).then(
      ({ data }) => data.state === 'closed' || data.head.sha !== head.sha,
      () => false,
    );
  const movedOn = { number, text: 'Left alone, since it was pushed to or closed meanwhile' };
  if (await hasMovedOn()) return movedOn;
  const result = await runCheck(step).catch((error: Error) => error);
  if (await hasMovedOn()) return movedOn;

  const commitState = result instanceof Error ? UNFINISHED : commitStateOf(result);
  const { url, problem } = await new Publisher(step.workflow, posting).comment(result, commitState);
  if (!(result instanceof Error)) return { number, commitState, url, problem, text: commitState.description };
  const text = `${commitState.description}: ${result.message}`;
  return { number, commitState, url, text, problem: result instanceof ManifestError ? problem : result.message };
}

async function updateStatus(github: GitHub, status: Status): Promise<void> {
  if (!(await isCurrent(github, status).catch(() => false))) await writeStatus(github, status);
}

function statusProblem(error: Error): string {
  const advice = error instanceof GitHubError && error.denied ? '. Give the job the permission `statuses: write`' : '';
  return `a commit status could not be set: ${error.message}${advice}`;
}

function summaryOf(all: readonly Rechecked[], { repositoryUrl }: Workflow): string {
  const items = all.map(
    ({ number, text }) => `- ${link(`#${number}`, `${repositoryUrl}/pull/${number}`)} ${prose(text)}\n`,
  );
  return `### ${counted(all.length, 'open pull request')} · Fieldgate recheck\n\n${items.join('')}`;
}
