// A check is true only of the cluster as it was. A recheck runs it again for each open pull request, which it reads as
// data, and says so on GitHub where the verdict has changed. A comment that accepts a finding starts one for its own.
import * as core from '@actions/core';
import { link, prose } from '../../shared/print/markdown-text.ts';
import { printable } from '../../shared/print/printable.ts';
import { counted } from '../../shared/value/text/wording.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { commandsIn } from './acceptances.ts';
import { connect } from './api.ts';
import { type Posting, readInputs } from './inputs.ts';
import { withMerges } from './merges.ts';
import { type Rechecked, Rechecker } from './rechecker.ts';
import { Overview } from './standing.ts';
import { contextOf } from './status.ts';
import { log, writeSummary } from './step-output.ts';
import { recheckOf, type Workflow } from './workflow.ts';

/** A blocked pull request is a result. It rejects, after trying them all, if one could not be checked or told. */
export async function runRecheck(workflow: Workflow, posting: Posting): Promise<void> {
  const github = connect(workflow, posting.githubToken);
  const { octokit, repo } = github;
  const open = await octokit.paginate(octokit.pulls.list, { ...repo, state: 'open', per_page: 100 });
  const overview = open.length > 0 ? await Overview.read(github, log) : new Overview();
  const runs = open.map((listed) => recheckOf(workflow, listed));
  // Whatever is wrong with the clone, each pull request must be told.
  const pulls = (await withMerges(runs, posting).catch(() => runs)).map((run) => {
    return { run, known: overview.standingOf(run.event.pull_request, contextOf(posting, run)) };
  });
  // Where the requests run short, a pass that no longer holds matters most.
  pulls.sort((a, b) => Number(b.known?.latest?.state === 'success') - Number(a.known?.latest?.state === 'success'));
  const rechecker = new Rechecker(github, posting);
  const results = new Map<number, Rechecked>();
  for (const { run, known } of pulls) results.set(run.event.pull_request.number, await rechecker.recheck(run, known));
  await finish(workflow, `${counted(open.length, 'open pull request')} · Fieldgate recheck`, results);
}

/** Runs on a comment. One that was edited or deleted may have withdrawn an acceptance. */
export async function runAccept(workflow: Workflow, posting: Posting): Promise<void> {
  const { issue, comment, changes } = workflow.event;
  if (workflow.eventName !== 'issue_comment' || !issue || !comment)
    throw new CannotRun(`the mode accept runs on the event issue_comment, and this is ${workflow.eventName}`);
  const github = connect(workflow, posting.githubToken);
  const rechecker = new Rechecker(github, posting);
  const nothing = (why: string): Promise<void> => {
    log(`Nothing was accepted, since ${why}.`);
    return writeSummary(`### Nothing was accepted · Fieldgate accept\n\nThat is because ${prose(why)}.\n`);
  };
  if (!issue.pull_request) return nothing('the comment is not on a pull request');
  if (![comment.body, changes?.body?.from].some((body) => commandsIn(body ?? '').length > 0))
    return nothing('no line of the comment starts with `/fieldgate accept` and an id');
  if (!(await rechecker.acceptances.isWriter(comment.user)))
    return nothing(`${comment.user?.login ?? 'its writer'} is not a person with write permission`);
  const { data } = await github.octokit.pulls.get({ ...github.repo, pull_number: issue.number });
  if (data.state === 'closed') return nothing('the pull request is closed');
  const results = new Map([[issue.number, await rechecker.recheck(recheckOf(workflow, data))]]);
  await finish(workflow, 'Checked again · Fieldgate accept', results);
}

async function finish(workflow: Workflow, title: string, results: ReadonlyMap<number, Rechecked>): Promise<void> {
  const items = [...results].map(
    ([number, { text }]) => `- ${link(`#${number}`, `${workflow.repositoryUrl}/pull/${number}`)} ${prose(text)}\n`,
  );
  await writeSummary(`### ${title}\n\n${items.join('')}`);
  // A wrong input shows even while no pull request is open.
  readInputs(workflow.workspace);
  const [first, ...others] = new Set(
    [...results.values()].flatMap(({ problems = [] }) => problems.flatMap((each) => each ?? [])),
  );
  for (const problem of others) core.warning(printable(problem));
  if (first) throw new CannotRun(first);
}
