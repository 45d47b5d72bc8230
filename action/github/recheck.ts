// A check is true only of the cluster as it was. A recheck runs it again for each open pull request, which it reads as
// data, and says so on GitHub where the verdict has changed.
import * as core from '@actions/core';
import { ManifestError } from '../../shared/release/manifest/read-manifests.ts';
import { link, prose } from '../../shared/print/markdown-text.ts';
import { printable } from '../../shared/print/printable.ts';
import { counted } from '../../shared/value/text/wording.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { connect, type GitHub, GitHubError } from './api.ts';
import { type Posting, readInputs } from './inputs.ts';
import { runCheck } from './modes.ts';
import { type FinishedRun, Publisher } from './publisher.ts';
import { scopeIn } from './scope.ts';
import { commitStateOf, contextOf, type Status, statusesOf, UNFINISHED, withRemark, writeStatus } from './status.ts';
import { log, writeSummary } from './step-output.ts';
import { CannotRebuild } from './uncommitted.ts';
import { isFromFork, recheckOf, type Workflow } from './workflow.ts';

interface Rechecked {
  readonly text: string;
  /** What went wrong that is not the pull request's own doing. */
  readonly problems?: readonly (string | undefined)[];
}

/** What a commit's statuses say so far. */
interface History {
  readonly latest?: { readonly state: string; readonly description: string };
  /** The latest that a check set. */
  readonly check?: History['latest'];
}

/** Tells a recheck's status from a check's. */
const RECHECKED = 'rechecked';

/** A blocked pull request is a result. It rejects, after trying them all, if one could not be checked or told. */
export async function runRecheck(workflow: Workflow, posting: Posting): Promise<void> {
  const github = connect(workflow, posting.githubToken);
  const open = await github.octokit.paginate(github.octokit.pulls.list, {
    ...github.repo,
    state: 'open',
    per_page: 100,
  });
  const items: string[] = [];
  const all = new Set<string>();
  for (const listed of open) {
    const { text, problems = [] } = await recheck(github, recheckOf(workflow, listed), posting);
    log(`Pull request ${listed.number}: ${text}`);
    items.push(`- ${link(`#${listed.number}`, `${workflow.repositoryUrl}/pull/${listed.number}`)} ${prose(text)}\n`);
    for (const problem of problems) if (problem) all.add(problem);
  }
  await writeSummary(`### ${counted(open.length, 'open pull request')} · Fieldgate recheck\n\n${items.join('')}`);
  // A wrong input shows even while no pull request is open.
  readInputs(workflow.workspace);
  const [first, ...others] = all;
  for (const problem of others) core.warning(printable(problem));
  if (first) throw new CannotRun(first);
}

async function recheck(github: GitHub, workflow: ReturnType<typeof recheckOf>, posting: Posting): Promise<Rechecked> {
  const { number, base, head } = workflow.event.pull_request;
  const isFork = isFromFork(workflow);
  if (isFork && !posting.forks) return { text: 'Not checked, since it is from a fork' };
  // Asking for a pull request also has GitHub bring its merge commit up to date.
  const hasMovedOn = (): Promise<boolean> =>
    github.octokit.pulls.get({ ...github.repo, pull_number: number }).then(
      ({ data }) => data.state === 'closed' || data.head.sha !== head.sha || data.base.ref !== base.ref,
      () => false,
    );
  const movedOn = leftAlone('it was pushed to, given another base or closed meanwhile');
  if (await hasMovedOn()) return movedOn;
  // No pass outlives a wrong input either.
  const check = async (): Promise<FinishedRun> =>
    runCheck({ workflow, inputs: readInputs(workflow.workspace), githubToken: posting.githubToken });
  const result = await check().catch((error: Error) => error);
  if (await hasMovedOn()) return movedOn;
  if (result instanceof CannotRebuild) return leftAlone(result.message, true);

  const hasFailed = result instanceof Error;
  const commitState = hasFailed ? UNFINISHED : commitStateOf(result);
  const passed = !hasFailed && commitState.state === 'success' ? result : undefined;
  const place = { sha: head.sha, context: contextOf(posting, workflow) };
  const history = await historyOf(github, place).catch((error: Error) => error);
  if (history instanceof Error && passed)
    return leftAlone(`its statuses could not be read: ${history.message}`, posting.status !== false);
  const { latest, check: checked }: History = history instanceof Error ? {} : history;
  // A fork's own run can set no status, so there the recheck stands in for the check.
  const objection = (checked || !isFork) && objectionTo(passed, checked);
  if (objection) return objection;

  const { url = workflow.runUrl, problem } = await new Publisher(workflow, posting).comment(result, commitState);
  const problems = [hasFailed && !(result instanceof ManifestError) ? result.message : undefined, problem];
  const status = {
    ...place,
    url,
    state: commitState.state,
    description: withRemark(commitState.description, RECHECKED),
  };
  // A commit takes only 1,000 statuses of one name, which a schedule would use up by repeating itself.
  const isCurrent = latest?.state === status.state && latest.description.startsWith(`${commitState.description} · `);
  if (!isCurrent && posting.status !== false)
    await writeStatus(github, status).catch((error: Error) => problems.push(statusProblem(error)));
  return { text: commitState.description + (hasFailed ? `: ${result.message}` : ''), problems };
}

/** Why the check's word stands. A recheck may block over any scope that it can rebuild, but pass only over the check's. */
function objectionTo(passed: FinishedRun | undefined, check: History['check']): Rechecked | undefined {
  const checked = check && scopeIn(check.description);
  if (check?.state === 'pending') return leftAlone('its check has not finished');
  if (checked === 'uncommitted') return leftAlone('its check read files that git does not hold', true);
  if (!passed) return undefined;
  if (!checked) return leftAlone('no finished check says what a pass must cover. Run the check');
  if (typeof passed.scope !== 'object' || passed.scope.inputs !== checked.inputs)
    return leftAlone('its check had other inputs. Give the recheck the same', true);
  if (passed.scope.coverage !== checked.coverage)
    return leftAlone('its check saw other clusters, releases or files. Run the check again');
  return undefined;
}

/** `isLasting`: the workflows are at fault, so that no later recheck would do better. */
function leftAlone(why: string, isLasting = false): Rechecked {
  return {
    text: `Left alone, since ${why}`,
    problems: isLasting ? [`a pull request was left alone, since ${why}`] : [],
  };
}

async function historyOf(github: GitHub, place: Pick<Status, 'sha' | 'context'>): Promise<History> {
  let latest: History['latest'];
  for await (const status of statusesOf(github, place)) {
    latest ??= status;
    if (!status.description.endsWith(RECHECKED)) return { latest, check: status };
  }
  return { latest };
}

function statusProblem(error: Error): string {
  const advice = error instanceof GitHubError && error.denied ? '. Give the job the permission `statuses: write`' : '';
  return `a commit status could not be set: ${error.message}${advice}`;
}
