// After a push, holds the forecast of each pull request that it has merged against what was deployed.
import { setTimeout as sleep } from 'node:timers/promises';
import * as core from '@actions/core';
import { code, link, prose } from '../../shared/print/markdown-text.ts';
import { printable } from '../../shared/print/printable.ts';
import { shortened } from '../../shared/value/text/wording.ts';
import { verify } from '../commands/verify.ts';
import { clusterLine, headlineOf, printedMarkdown, printedText } from '../commands/verify/print.ts';
import type { Verification } from '../commands/verify/verification.ts';
import { shortId } from '../releases/progress/progress.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { findRepository } from '../system/git/repository.ts';
import { connect, type GitHub } from './api.ts';
import { CannotFetch, Checkout } from './checkout.ts';
import { type ListedComment, listComments, type OwnComment, writeOutcome } from './comment.ts';
import type { Posting } from './inputs.ts';
import { keptForecast, mergedBy, type MergedPull } from './merged-pulls.ts';
import { prepare, type Step } from './modes.ts';
import { findOwnPost, markerOf, REPORT_BYTES } from './own-post.ts';
import { printedRecord } from './record.ts';
import { trustFolder } from './safe-directory.ts';
import { contextOf, nameOf, writeStatus } from './status.ts';
import { log, type Result, writeSummary } from './step-output.ts';

/** GitHub can start the workflow before it shows the pull request as merged. */
const MERGE_LAG_MS = 5000;
const STATUS_STATES = { 'as-forecast': 'success', pending: 'pending', differs: 'failure', failed: 'failure' } as const;

export async function runVerify(step: Step, posting: Posting): Promise<Result> {
  const { workflow, inputs, githubToken } = step;
  const { eventName, sha } = workflow;
  if (eventName !== 'push' || !sha)
    throw new CannotRun(`the mode verify runs on the event push, and this is ${eventName}`);
  const root = findRepository(inputs.cwd);
  if (!root) throw new CannotRun('there is no checkout: run actions/checkout before this step');
  const github = connect(workflow, githubToken);
  const verifier = new Verifier(github, step, posting, root);
  let pulls = await mergedBy(github, workflow, sha);
  if (pulls.length === 0 && posting.wait > 0)
    pulls = await sleep(MERGE_LAG_MS).then(() => mergedBy(github, workflow, sha));
  if (pulls.length === 0) await nothing('this push has merged no pull request');
  const results: Result[] = [];
  for (const pull of pulls) results.push(await verifier.verify(pull, sha));
  await writeSummary(`\n${await printedRecord(github, workflow, verifier.context)}`);
  return (['error', 'failed'] as const).find((each) => results.includes(each)) ?? 'passed';
}

function nothing(why: string): Promise<void> {
  log(`Nothing was verified, since ${why}.`);
  return writeSummary(`### Nothing was verified · Fieldgate verify\n\nThat is because ${prose(why)}.\n\n`);
}

class Verifier {
  /** The name of the status on a merge. It is not the check's, which a ruleset requires. */
  readonly context: string;
  readonly #options: ReturnType<typeof prepare>['options'];
  readonly #deadline: number;

  constructor(
    private readonly github: GitHub,
    private readonly step: Step,
    private readonly posting: Posting,
    private readonly root: string,
  ) {
    this.context = contextOf(posting, step.workflow).replace('Fieldgate', 'Fieldgate verify');
    this.#options = prepare(step).options;
    this.#deadline = Date.now() + posting.wait * 1000;
  }

  /** `tip` is the last commit of the push. */
  async verify(pull: MergedPull, tip: string): Promise<Result> {
    const { github, posting, step } = this;
    const { workflow } = step;
    const comments = await listComments(github, pull.number);
    const kept = await keptForecast(github, pull, comments, { posting, workflow });
    if (kept.state === 'empty')
      return nothing(`pull request ${pull.number} had no forecast of any object`).then(() => 'passed');
    const title = link(`Pull request #${pull.number}`, `${workflow.repositoryUrl}/pull/${pull.number}`);
    try {
      if (kept.state === 'lost') throw new CannotRun(kept.why);
      const checkout = new Checkout(this.root, this.#options.credentials);
      const isThere =
        (await checkout.obtain(pull.commit)) && (pull.commit === tip || (await checkout.connect(pull.commit, tip)));
      if (!isThere) throw new CannotFetch('the merge');
      const waitSeconds = (this.#deadline - Date.now()) / 1000;
      const { forecast } = kept;
      const result = await verify({
        ...this.#options,
        forecast,
        commit: pull.commit,
        waitSeconds,
        onWorkTree: trustFolder,
      });
      log(`Pull request ${pull.number}\n${printedText(result)}`);
      await writeSummary(`${printedMarkdown(result)}\n${title}\n\n`);
      const url = await this.#tell(pull, kept.comment, result.clusters.map(clusterLine));
      await this.#alarm(pull, comments, result);
      await this.#record(pull, result, url);
      return result.state === 'as-forecast' ? 'passed' : 'failed';
    } catch (error) {
      if (!(error instanceof CannotRun)) throw error;
      core.error(printable(`Pull request ${pull.number} was not verified: ${error.message}`));
      const line = `⚠️ Not verified: ${prose(shortened(error.message, 300))}`;
      await writeSummary(`${title}: ${line}\n\n`);
      if (kept.comment) await this.#tell(pull, kept.comment, [line]);
      return 'error';
    }
  }

  async #tell({ commit }: MergedPull, comment: OwnComment, lines: readonly string[]): Promise<string | undefined> {
    if (this.posting.comment === false) return undefined;
    const heading = `**After the merge** ${code(shortId(commit))} (${link('details', this.step.workflow.runUrl)})`;
    const text = `${heading}\n\n${lines.map((line) => `- ${line}\n`).join('')}`;
    const url = await writeOutcome(this.github, comment, text).catch(warning('The comment'));
    if (url) core.setOutput('url', printable(url));
    return url;
  }

  /** An edit notifies nobody, so bad news gets a comment of its own. Another run edits that one. */
  async #alarm({ number }: MergedPull, comments: readonly ListedComment[], result: Verification): Promise<void> {
    if (this.posting.comment === false) return;
    const { octokit, repo } = this.github;
    const marker = markerOf('verify', nameOf(this.posting));
    const earlier = await findOwnPost(this.github, (body) => body.startsWith(marker), [{ data: comments }]);
    const body = `${marker}\n${shortened(printedMarkdown(result), REPORT_BYTES)}\n<sub>${link('Workflow run', this.step.workflow.runUrl)}</sub>\n`;
    if (earlier)
      await octokit.issues.updateComment({ ...repo, comment_id: earlier.id, body }).catch(warning('The comment'));
    else if (result.state === 'failed' || result.state === 'differs')
      await octokit.issues.createComment({ ...repo, issue_number: number, body }).catch(warning('A new comment'));
  }

  /** A merge of which nothing was compared does not count as one that went as forecast. */
  async #record(
    { commit }: MergedPull,
    { state, clusters }: Verification,
    url = this.step.workflow.runUrl,
  ): Promise<void> {
    const compared = clusters.reduce((sum, each) => sum + each.compared, 0);
    if (this.posting.status === false || (state === 'as-forecast' && compared === 0)) return;
    const description = headlineOf({ state, compared, releases: clusters.flatMap(({ releases }) => releases) });
    const status = { sha: commit, context: this.context, state: STATUS_STATES[state], description, url };
    await writeStatus(this.github, status).catch(warning("The merge's status"));
  }
}

function warning(what: string): (error: Error) => undefined {
  return (error) => {
    core.warning(printable(`${what} could not be written: ${error.message}`));
  };
}
