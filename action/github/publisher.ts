import * as core from '@actions/core';
import { ManifestError } from '../../shared/release/manifest/read-manifests.ts';
import { type MarkdownOptions, printedMarkdown, printedUnfinished } from '../../shared/print/markdown.ts';
import { code, link, prose } from '../../shared/print/markdown-text.ts';
import { printable } from '../../shared/print/printable.ts';
import type { Gate } from '../../shared/release/report/gate.ts';
import { shortened } from '../../shared/value/text/wording.ts';
import type { Report } from '../../shared/release/report/report.ts';
import { connect, type GitHub, GitHubError } from './api.ts';
import { CannotFetch } from './checkout.ts';
import { reviseComment, writeComment } from './comment.ts';
import { type DriftState, driftStateOf, writeDriftIssue } from './drift-issue.ts';
import { type Commits, fileLinks } from './file-links.ts';
import type { Posting } from './inputs.ts';
import { markerOf, REPORT_BYTES } from './own-post.ts';
import { type CheckScope, printedScope } from './scope.ts';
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

export interface FinishedRun extends Gate {
  readonly report: Report;
  readonly notes: readonly string[];
  readonly commits: Commits;
  /** Of a check. */
  readonly scope?: CheckScope;
}

interface Posted {
  readonly url?: string;
  /** Why nothing could be posted. That never changes a check's result. */
  readonly problem?: string;
}

/** Writes a run's Markdown: the step summary, and the step's one comment or issue. A check sets a commit status too. */
export class Publisher {
  readonly #workflow: Workflow;
  readonly #posting: Posting;
  readonly #marker: string;

  constructor(workflow: Workflow, posting: Posting) {
    const { mode, key, matrix, cluster } = posting;
    this.#workflow = workflow;
    this.#posting = posting;
    this.#marker = markerOf(mode, key ?? [workflow.stepName, matrix, cluster].join('\n'));
  }

  /** An earlier pass must not stand for a check that is cancelled or dies. A refusal is reported with the verdict. */
  async begin(): Promise<void> {
    if (this.#posting.mode === 'check') await this.#status('pending', 'Checking').catch(() => {});
  }

  async report(outcome: FinishedRun): Promise<void> {
    const { command, report, notes } = outcome;
    const state = driftStateOf(report);
    const { problem } = await (command === 'check'
      ? this.#verdict(outcome, commitStateOf(outcome))
      : this.#issue(
          state,
          state === 'unverified' ? this.#notice('some objects were not verified.') : this.#text(outcome),
        ));
    const limit = { bytes: SUMMARY_BYTES, rest: "The step's log and its `report` output have the rest." };
    const options = { ...this.#optionsFor(outcome), notes: problem ? [problem, ...notes] : notes, limit };
    await writeSummary(printedMarkdown(report, options));
  }

  /** An earlier run's verdict must not stand for one that did not finish. */
  async failure(error: Error): Promise<void> {
    const { mode, key } = this.#posting;
    await writeSummary(printedUnfinished(error.message, { command: mode, label: key }));
    if (mode === 'check') await this.#verdict(error, UNFINISHED);
    if (mode === 'drift') await this.#issue('unverified', this.#notice(shortened(error.message, 300)));
  }

  async comment(result: FinishedRun | Error, { state, fingerprint }: CommitState): Promise<Posted> {
    const pullRequest = this.#workflow.event.pull_request?.number;
    if (pullRequest === undefined) return {};
    // What stops this change is its author's to hear of. A broken workflow or server would comment on every pull request.
    const create =
      result instanceof Error
        ? [ManifestError, CannotFetch, CannotRebuild].some((kind) => result instanceof kind)
        : state === 'failure' || result.report.objects.length > 0;
    const about = { marker: this.#marker, context: nameOf(this.#posting), pullRequest, fingerprint, create };
    const write = this.#posting.mode === 'recheck' ? reviseComment : writeComment;
    return this.#post('comment', (github) => write(github, { ...about, text: this.#text(result) }));
  }

  /** The comment, then the commit status. */
  async #verdict(result: FinishedRun | Error, commitState: CommitState): Promise<Posted> {
    const posted = await this.comment(result, commitState);
    const scope = result instanceof Error ? undefined : result.scope;
    const description = scope ? withRemark(commitState.description, printedScope(scope)) : commitState.description;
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
    await writeStatus(connect(this.#workflow, githubToken), { state, description, sha, context, url });
  }

  #optionsFor({ command, failOn, report, notes, commits }: FinishedRun): MarkdownOptions {
    const placeUrl = fileLinks(this.#workflow.repositoryUrl, commits, report);
    return { command, failOn, notes, label: this.#posting.key, placeUrl };
  }

  /** Of a comment or an issue. */
  #text(result: FinishedRun | Error): string {
    const { mode, key } = this.#posting;
    if (result instanceof Error)
      return printedUnfinished(result.message, { command: 'check', label: key }) + this.#footer();
    const rest =
      mode === 'recheck'
        ? 'Run the check again for a summary with the rest.'
        : `See the ${link('full summary', this.#workflow.runUrl)}.`;
    const options = { ...this.#optionsFor(result), limit: { bytes: REPORT_BYTES, rest } };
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
      const url = await write(connect(this.#workflow, githubToken));
      if (url && this.#posting.mode !== 'recheck') core.setOutput('url', printable(url));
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
    return isFromFork(this.#workflow) &&
      this.#workflow.eventName !== 'pull_request_target' &&
      this.#posting.mode !== 'recheck'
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
    return `\n<sub>${link(this.#posting.mode === 'recheck' ? 'Checked again' : 'Workflow run', runUrl)}${commit ? ` for ${code(commit.slice(0, 7))}` : ''}</sub>\n`;
  }
}
