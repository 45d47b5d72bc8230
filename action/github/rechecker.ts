import { ManifestError } from '../../shared/release/manifest/read-manifests.ts';
import type { Acceptance } from '../../shared/release/report/gate.ts';
import { keptIn } from '../../shared/value/grouping.ts';
import { Acceptances } from './acceptances.ts';
import { type GitHub, GitHubError } from './api.ts';
import { ownComment } from './comment.ts';
import { digestOf } from './digest.ts';
import type { FinishedRun } from './finished-run.ts';
import { type Posting, readInputs } from './inputs.ts';
import { forecastLineOf, forecastSealOf } from './kept-forecast.ts';
import { runCheck } from './modes.ts';
import { Publisher } from './publisher.ts';
import { type Objection, type Opinion, opinionOn, PENDING, type Said } from './second-opinion.ts';
import { type Standing, standingOf } from './standing.ts';
import { contextOf, nameOf, RECHECKED, withRemark, writeStatus } from './status.ts';
import { log } from './step-output.ts';
import { isFromFork, type PullRequestRun } from './workflow.ts';

export interface Rechecked {
  readonly text: string;
  /** What went wrong that is not the pull request's own doing. */
  readonly problems?: readonly (string | undefined)[];
}

/**
 * Checks share the token's hourly requests, and must be able to set their status. With fewer left than the first number, a
 * recheck only takes passes back, which costs one each. With fewer than the second, it writes nothing.
 */
const RESERVE = { forAllWrites: 500, forBlocks: 250 };
const SHORT: Objection = { why: "the token's remaining requests are kept for the checks", isLasting: true };
const MOVED_ON: Objection = { why: 'it was pushed to, given another base or closed meanwhile' };

/** Checks pull requests again, and tells GitHub what has changed. */
export class Rechecker {
  readonly acceptances: Acceptances;
  readonly #github: GitHub;
  readonly #posting: Posting;
  readonly #isAccepting: boolean;

  constructor(github: GitHub, posting: Posting) {
    this.acceptances = new Acceptances(github);
    this.#github = github;
    this.#posting = posting;
    this.#isAccepting = posting.mode === 'accept';
  }

  /** With `known`, a pull request whose verdict holds costs no request. */
  async recheck(run: PullRequestRun, known?: Standing): Promise<Rechecked> {
    const rechecked = await this.#recheck(run, known);
    log(`Pull request ${run.event.pull_request.number}: ${rechecked.text}`);
    return rechecked;
  }

  async #recheck(run: PullRequestRun, known: Standing | undefined): Promise<Rechecked> {
    const { number, head } = run.event.pull_request;
    const read = (): Promise<Standing> =>
      standingOf(this.#github, number, { sha: head.sha, context: contextOf(this.#posting, run) });
    // Where a check has spoken on a fork's pull request, its live values are shown already.
    if (isFromFork(run) && !this.#posting.forks && !(this.#isAccepting && (await read()).check))
      return { text: 'Not checked, since it is from a fork' };
    if (!known && !this.#isAccepting) {
      if (this.#isShortOf('forAllWrites')) return leftAlone(SHORT);
      if (await this.#hasMovedOn(run)) return leftAlone(MOVED_ON);
    }
    const judge = await this.#judgeOf(run);
    if (known) {
      const opinion = await judge(known);
      if ('why' in opinion) return leftAlone(opinion);
      const isStatusDue = this.#isStatusDue(opinion, known);
      if (!isStatusDue && !(await this.#revisionOf(run, opinion, known))) return told(opinion);
      if (this.#isShortOf('forAllWrites')) {
        const isBlock = isStatusDue && known.latest?.state === 'success' && opinion.commitState.state !== 'success';
        if (!isBlock || this.#isShortOf('forBlocks')) return leftAlone(SHORT);
        return told(opinion, await this.#setStatus(run, opinion, run.runUrl));
      }
    }
    if (await this.#hasMovedOn(run)) return leftAlone(MOVED_ON);
    const standing = await read();
    const opinion = await judge(standing);
    return 'why' in opinion ? this.#object(run, opinion, standing) : this.#publish(run, opinion, standing);
  }

  /** Runs the check, and gives what follows from it for a standing. */
  async #judgeOf(run: PullRequestRun): Promise<(standing: Standing) => Promise<Opinion>> {
    const runs = new Map<string, Promise<FinishedRun>>();
    const { githubToken } = this.#posting;
    // No pass outlives a wrong input either.
    const again = (accept: readonly Acceptance[]): Promise<FinishedRun> =>
      keptIn(runs, accept.map(({ id }) => id).join(), async () =>
        runCheck({ workflow: run, inputs: readInputs(run.workspace), githubToken }, accept),
      );
    const first = await again([]).catch((error: Error) => error);
    return async (standing) => {
      const own = await ownComment(this.#github, standing.comments, nameOf(this.#posting));
      const hear = this.acceptances.on(run.event.pull_request, async () => standing.comments);
      return opinionOn({ standing, own, first, again, hear, isFork: isFromFork(run), isAccepting: this.#isAccepting });
    };
  }

  async #publish(run: PullRequestRun, said: Said, standing: Standing): Promise<Rechecked> {
    const forecast = this.#posting.status === false ? undefined : forecastOfPass(said);
    const { url, problem } = (await (await this.#revisionOf(run, said, standing, forecast))?.()) ?? {};
    const own = await ownComment(this.#github, standing.comments, nameOf(this.#posting));
    const seal = url && forecast && forecast !== own?.forecast ? forecastSealOf(forecast) : undefined;
    const refusal =
      seal || this.#isStatusDue(said, standing)
        ? await this.#setStatus(run, said, url ?? own?.url ?? run.runUrl, seal)
        : undefined;
    return told(said, problem, refusal);
  }

  /** Nobody sees the log of a run that a comment started, so the pull request is told why it still stands as it did. */
  async #object(run: PullRequestRun, objection: Objection, standing: Standing): Promise<Rechecked> {
    if (!this.#isAccepting) return leftAlone(objection);
    if (objection === PENDING || standing.latest?.state === 'success') return leftAlone({ why: objection.why });
    const notes = [`The acceptance changed nothing yet, since ${objection.why}.`];
    const commitState = { state: 'failure', description: 'Blocked', fingerprint: digestOf(objection.why) } as const;
    const notice = { passed: false, headline: 'Blocked', notes };
    await (await this.#revisionOf(run, { commitState, notice }, standing))?.();
    return leftAlone(objection);
  }

  async #revisionOf(
    run: PullRequestRun,
    said: Said,
    { comments, fault, lacksComments }: Standing,
    forecast?: string,
  ): ReturnType<Publisher['revision']> {
    const content = said.result ?? said.notice;
    // Without the list, a second comment would be written beside the first.
    if (!content || (lacksComments && this.#posting.comment !== false))
      return content && (async () => ({ problem: `a comment could not be written: ${fault}` }));
    return new Publisher(run, this.#posting, this.#github).revision(content, said.commitState, comments, forecast);
  }

  /** A commit takes only 1,000 statuses of one name, which a schedule would use up by repeating itself. */
  #isStatusDue({ commitState: { state, description }, result, notice }: Said, { latest }: Standing): boolean {
    if (this.#posting.status === false || !(result ?? notice)) return false;
    const shown = latest?.description.split(' · ')[0] ?? '';
    return (
      latest?.state !== state ||
      !(shown === description || (shown.endsWith('…') && description.startsWith(shown.slice(0, -1))))
    );
  }

  /** Gives the problem, if there is one. */
  async #setStatus(
    run: PullRequestRun,
    { commitState }: Said,
    url: string,
    seal?: string,
  ): Promise<string | undefined> {
    const place = { sha: run.event.pull_request.head.sha, context: contextOf(this.#posting, run), url };
    const description = withRemark(commitState.description, seal ? `${seal} · ${RECHECKED}` : RECHECKED);
    return writeStatus(this.#github, { ...place, state: commitState.state, description }).then(
      () => undefined,
      statusProblem,
    );
  }

  /** Asking for a pull request also has GitHub bring its merge commit up to date. */
  #hasMovedOn({ event }: PullRequestRun): Promise<boolean> {
    const { number, base, head } = event.pull_request;
    return this.#github.octokit.pulls.get({ ...this.#github.repo, pull_number: number }).then(
      ({ data }) => data.state === 'closed' || data.head.sha !== head.sha || data.base.ref !== base.ref,
      () => false,
    );
  }

  #isShortOf(purpose: keyof typeof RESERVE): boolean {
    return this.#github.quota.remaining < RESERVE[purpose];
  }
}

/** A pass may be merged, so its forecast replaces the check's. */
function forecastOfPass({ commitState, result }: Said): string | undefined {
  return commitState.state === 'success' && result && !(result instanceof Error)
    ? forecastLineOf(result.report)
    : undefined;
}

function told({ commitState, result }: Said, ...problems: (string | undefined)[]): Rechecked {
  const hasFailed = result instanceof Error;
  return {
    text: commitState.description + (hasFailed ? `: ${result.message}` : ''),
    problems: [hasFailed && !(result instanceof ManifestError) ? result.message : undefined, ...problems],
  };
}

function leftAlone({ why, isLasting }: Objection): Rechecked {
  return {
    text: `Left alone, since ${why}`,
    problems: isLasting ? [`a pull request was left alone, since ${why}`] : [],
  };
}

function statusProblem(error: Error): string {
  const advice = error instanceof GitHubError && error.denied ? '. Give the job the permission `statuses: write`' : '';
  return `a commit status could not be set: ${error.message}${advice}`;
}
