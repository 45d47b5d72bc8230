import * as core from '@actions/core';
import { ManifestError } from '../../shared/release/manifest/read-manifests.ts';
import { type MarkdownOptions, printedMarkdown, printedUnfinished } from '../../shared/print/markdown.ts';
import { code, link, prose } from '../../shared/print/markdown-text.ts';
import { printable } from '../../shared/print/printable.ts';
import { shortened } from '../../shared/value/text/wording.ts';
import { connect, type GitHub, GitHubError } from './api.ts';
import { CannotFetch } from './checkout.ts';
import { type Comment, type ListedComment, listComments, revisionOf, writeComment } from './comment.ts';
import { type DriftState, driftStateOf, writeDriftIssue } from './drift-issue.ts';
import { fileLinks } from './file-links.ts';
import type { FinishedRun } from './finished-run.ts';
import type { Posting } from './inputs.ts';
import { forecastLineOf, forecastSealOf } from './kept-forecast.ts';
import { ledgerLineOf, sealOf } from './ledger.ts';
import { type Notice, printedNotice } from './notice.ts';
import { markerOf, REPORT_BYTES } from './own-post.ts';
import { printedScope } from './scope.ts';
import {
  contextOf,
  type CommitState,
  commitStateOf,
  nameOf,
  type Status,
  UNFINISHED,
  withRemark,
  writeStatus,
} from './status.ts';
import { SUMMARY_BYTES, writeSummary } from './step-output.ts';
import { CannotRebuild } from './uncommitted.ts';
import { isFromFork, type Workflow } from './workflow.ts';

interface Posted {
  readonly url?: string;
  /** Why nothing could be posted. That never changes a check's result. */
  readonly problem?: string;
}

/** Writes a run's Markdown: the step summary, and the step's one comment or issue. A check sets a commit status too. */
export class Publisher {
  readonly #workflow: Workflow;
  readonly #posting: Posting;
  readonly #github: GitHub;
  readonly #marker: string;
  readonly #isRecheck: boolean;
  #comments?: Promise<ListedComment[]>;

  constructor(workflow: Workflow, posting: Posting, github = connect(workflow, posting.githubToken)) {
    const { mode, key, matrix, cluster } = posting;
    this.#workflow = workflow;
    this.#posting = posting;
    this.#github = github;
    this.#isRecheck = mode === 'recheck' || mode === 'accept';
    this.#marker = markerOf(mode, key ?? [workflow.stepName, matrix, cluster].join('\n'));
  }

  /** An earlier pass must not stand for a check that is cancelled or dies. A refusal is reported with the verdict. */
  async begin(): Promise<void> {
    if (this.#posting.mode === 'check') await this.#status('pending', 'Checking').catch(() => {});
  }

  async report(outcome: FinishedRun): Promise<void> {
    const { command, report } = outcome;
    const state = driftStateOf(report);
    const { problem } = await (command === 'check'
      ? this.#verdict(outcome, commitStateOf(outcome))
      : this.#issue(
          state,
          state === 'unverified' ? this.#notice('some objects were not verified.') : this.#text(outcome),
        ));
    const limit = { bytes: SUMMARY_BYTES, rest: "The step's log and its `report` output have the rest." };
    const { notes = [], ...others } = this.#optionsFor(outcome);
    const options = { ...others, notes: problem ? [problem, ...notes] : notes, limit };
    await writeSummary(printedMarkdown(report, options));
  }

  /** An earlier run's verdict must not stand for one that did not finish. */
  async failure(error: Error): Promise<void> {
    const { mode, key } = this.#posting;
    await writeSummary(printedUnfinished(error.message, { command: mode, label: key }));
    if (mode === 'check') await this.#verdict(error, UNFINISHED);
    if (mode === 'drift') await this.#issue('unverified', this.#notice(shortened(error.message, 300)));
  }

  /** Those of the check's pull request. One listing serves the acceptances and the comment. */
  comments(pullRequest: number): Promise<ListedComment[]> {
    this.#comments ??= listComments(this.#github, pullRequest);
    return this.#comments;
  }

  /** The write that brings a check's comment up to date. Undefined if it needs none. */
  async revision(
    content: FinishedRun | Error | Notice,
    commitState: CommitState,
    comments: readonly ListedComment[],
    forecast?: string,
  ): Promise<(() => Promise<Posted>) | undefined> {
    const comment = this.#commentOf(content, commitState);
    const write =
      comment &&
      this.#posting.comment !== false &&
      (await revisionOf(this.#github, { ...comment, forecast }, comments));
    return write ? () => this.#post('comment', write) : undefined;
  }

  #commentOf(content: FinishedRun | Error | Notice, { state, fingerprint }: CommitState): Comment | undefined {
    const pullRequest = this.#workflow.event.pull_request?.number;
    if (pullRequest === undefined) return undefined;
    const about = { marker: this.#marker, context: nameOf(this.#posting), pullRequest, fingerprint };
    if ('headline' in content)
      return { ...about, isNotice: true, create: !content.passed, text: (taken) => printedNotice(content, taken) };
    // What stops this change is its author's to hear of. A broken workflow or server would comment on every pull request.
    const create =
      content instanceof Error
        ? [ManifestError, CannotFetch, CannotRebuild].some((kind) => content instanceof kind)
        : state === 'failure' || content.report.objects.length > 0 || Boolean(content.accept?.length);
    return { ...about, create, text: (taken) => this.#text(content, taken) };
  }

  /** The comment, then the commit status. */
  async #verdict(result: FinishedRun | Error, commitState: CommitState): Promise<Posted> {
    const comment = this.#commentOf(result, commitState);
    const run = result instanceof Error ? undefined : result;
    const ledger = comment && run && ledgerLineOf(run);
    const forecast = comment && run && forecastLineOf(run.report);
    const posted = comment
      ? await this.#post('comment', async (github) =>
          writeComment(github, { ...comment, ledger, forecast }, await this.comments(comment.pullRequest)),
        )
      : {};
    const remarks = [
      ledger && sealOf(ledger),
      forecast && forecastSealOf(forecast),
      run?.scope && printedScope(run.scope),
    ]
      .filter(Boolean)
      .join(' · ');
    const description = remarks ? withRemark(commitState.description, remarks) : commitState.description;
    await this.#status(commitState.state, description, posted.url).catch((error: Error) => {
      // A job need not have the permission.
      const isOptional = error instanceof GitHubError && error.denied && this.#posting.status === undefined;
      (isOptional ? core.info : core.warning)(
        printable(`No commit status was set, because ${this.#causeOf(error, 'statuses')}.`),
      );
    });
    return posted;
  }

  async #status(state: Status['state'], description: string, url = this.#workflow.runUrl): Promise<void> {
    const { comment, status = comment, githubToken } = this.#posting;
    const { event } = this.#workflow;
    const sha = event.pull_request?.head.sha ?? event.merge_group?.head_sha;
    if (!sha || !githubToken || status === false) return;
    const context = contextOf(this.#posting, this.#workflow);
    await writeStatus(this.#github, { state, description, sha, context, url });
  }

  #optionsFor({ command, failOn, accept, report, notes, refusals = [], commits, patch }: FinishedRun): MarkdownOptions {
    const placeUrl = fileLinks(this.#workflow.repositoryUrl, commits, report);
    return { command, failOn, accept, notes: [...refusals, ...notes], label: this.#posting.key, placeUrl, patch };
  }

  /** Of a comment or an issue. */
  #text(result: FinishedRun | Error, taken = 0): string {
    const { key } = this.#posting;
    if (result instanceof Error)
      return printedUnfinished(result.message, { command: 'check', label: key }) + this.#footer();
    const rest = this.#isRecheck
      ? 'Run the check again for a summary with the rest.'
      : `See the ${link('full summary', this.#workflow.runUrl)}.`;
    const options = { ...this.#optionsFor(result), limit: { bytes: REPORT_BYTES - taken, rest } };
    return printedMarkdown(result.report, options) + this.#footer();
  }

  #issue(state: DriftState, text: string): Promise<Posted> {
    const name = this.#posting.key ?? this.#posting.cluster;
    const title = `Fieldgate: drift${name ? ` in ${code(shortened(name, 100))}` : ''}`;
    return this.#post('issue', (github) => writeDriftIssue(github, { marker: this.#marker, title, state, text }));
  }

  async #post(post: 'comment' | 'issue', write: (github: GitHub) => Promise<string | undefined>): Promise<Posted> {
    const { comment, githubToken } = this.#posting;
    if (comment === false) return {};
    try {
      if (!githubToken) throw new GitHubError('the input github-token is empty', false);
      const url = await write(this.#github);
      if (url && !this.#isRecheck) core.setOutput('url', printable(url));
      return { url };
    } catch (error) {
      const cause = this.#causeOf(error as Error, post === 'issue' ? 'issues' : 'pull-requests');
      const problem = `The ${post} could not be written, because ${cause}. The summary and the annotations have the result.`;
      core.warning(printable(problem));
      return { problem };
    }
  }

  #causeOf(error: Error, permission: string): string {
    if (!(error instanceof GitHubError && error.denied)) return error.message;
    return isFromFork(this.#workflow) && this.#workflow.eventName !== 'pull_request_target' && !this.#isRecheck
      ? `a pull request from a fork gets a read-only token (${error.message})`
      : `the token is read-only here: give the job the permission \`${permission}: write\` (${error.message})`;
  }

  #notice(cause: string): string {
    const run = link('latest run', this.#workflow.runUrl);
    return `> ⚠️ **The ${run} could not tell whether this drift is gone:** ${prose(cause)}\n`;
  }

  #footer(): string {
    const { event, sha, runUrl } = this.#workflow;
    const commit = event.pull_request?.head.sha ?? sha;
    return `\n<sub>${link(this.#isRecheck ? 'Checked again' : 'Workflow run', runUrl)}${commit ? ` for ${code(commit.slice(0, 7))}` : ''}</sub>\n`;
  }
}
