// An acceptance is a comment on the pull request, and is kept nowhere else. Every run reads the comments anew, so
// deleting or editing one withdraws it.
import { ACCEPT_COMMAND } from '../../shared/print/markdown-acceptance.ts';
import type { Acceptance } from '../../shared/release/report/gate.ts';
import { isId } from '../../shared/release/report/ids.ts';
import { type Verdict, verdictOf } from '../../shared/release/report/verdict.ts';
import { keptIn } from '../../shared/value/grouping.ts';
import { shortened } from '../../shared/value/text/wording.ts';
import { type GitHub, GitHubError } from './api.ts';
import { type ListedComment, listComments } from './comment.ts';
import type { FinishedRun } from './finished-run.ts';
import { isMarked } from './own-post.ts';
import type { PullRequest } from './workflow.ts';

/** What a pull request's comments accept, and why some of them do not count. */
export interface Heard {
  readonly accept: readonly Acceptance[];
  readonly notes: readonly string[];
}

/** `selfAccept`: whether the pull request's author may accept. */
export type Hearing = (selfAccept: boolean) => Promise<Heard>;

const COMMAND = new RegExp(`^ {0,3}${ACCEPT_COMMAND}[ \\t]+(\\S.*)$`, 'gm');
/** A line that is shown as an example, or not shown at all, is no command. */
const NOT_SAID = /^ {0,3}(`{3,}|~{3,})[^]*?(?:^ {0,3}\1|(?![^]))|<!--[^]*?(?:-->|(?![^]))/gm;
const REASON_LENGTH = 300;
const WORD_LENGTH = 40;

/** The ids of each command. Its first word counts as one even if it is mistyped, so that the report can say so. */
export function commandsIn(body: string): Acceptance[] {
  if (isMarked(body)) return [];
  return [...body.replace(NOT_SAID, ' ').matchAll(COMMAND)].flatMap(([, rest = '']) => {
    const words = rest.trim().split(/\s+/);
    const idsIn = (word: string): string[] => word.split(',').filter(Boolean);
    const end = words.findIndex((word, index) => index > 0 && !idsIn(word).every(isId));
    const reason = end < 0 ? undefined : shortened(words.slice(end).join(' '), REASON_LENGTH);
    const ids = words.slice(0, end < 0 ? undefined : end).flatMap(idsIn);
    return ids.map((id) => ({ id: shortened(id, WORD_LENGTH), reason }));
  });
}

/** Reads acceptances. It asks GitHub about each person once. */
export class Acceptances {
  readonly #github: GitHub;
  readonly #writers = new Map<string, Promise<boolean>>();

  constructor(github: GitHub) {
    this.#github = github;
  }

  /** Of a pull request's comments, which are listed only when they are needed. */
  on(
    pull: Pick<PullRequest, 'number' | 'user'>,
    list = (): Promise<readonly ListedComment[]> => listComments(this.#github, pull.number),
  ): Hearing {
    return async (selfAccept) => {
      try {
        return await this.#among(await list(), selfAccept ? undefined : () => this.#authorOf(pull));
      } catch (error) {
        if (!(error instanceof GitHubError)) throw error;
        return { accept: [], notes: [`No acceptance counts in this run, because ${error.message}.`] };
      }
    };
  }

  async isWriter(user: ListedComment['user']): Promise<boolean> {
    if (user?.type !== 'User') return false;
    const { octokit, repo } = this.#github;
    return keptIn(this.#writers, user.login, () =>
      octokit.repos.getCollaboratorPermissionLevel({ ...repo, username: user.login }).then(
        // The role "maintain" is given as "write" here, and "triage" as "read".
        ({ data }) => data.permission === 'admin' || data.permission === 'write',
        (error: Error) => (error instanceof GitHubError && error.status === 404 ? false : Promise.reject(error)),
      ),
    );
  }

  async #among(comments: readonly ListedComment[], excluded?: () => Promise<string | undefined>): Promise<Heard> {
    const [accept, notes] = [[] as Acceptance[], new Set<string>()];
    for (const { body, user, isEdited } of comments) {
      const commands = commandsIn(body);
      // A stranger gets no word into the report.
      if (commands.length === 0 || !user || !(await this.isWriter(user))) continue;
      const by = user.login;
      // Anyone with write permission can edit anyone's comment.
      if (isEdited) notes.add(`An edited comment by ${by} accepts nothing. Write a new one.`);
      else if ((await excluded?.()) === by) notes.add(`The author, ${by}, may not accept findings here. Ask another.`);
      else accept.push(...commands.map((command) => ({ ...command, by })));
    }
    return { accept, notes: [...notes] };
  }

  async #authorOf({ number, user }: Pick<PullRequest, 'number' | 'user'>): Promise<string | undefined> {
    const { octokit, repo } = this.#github;
    return (user ?? (await octokit.pulls.get({ ...repo, pull_number: number })).data.user)?.login;
  }
}

/**
 * A run as its acceptances leave it. They are read after it, so that none that came meanwhile is missed, and only if
 * something blocks. `again` checks once more, with the sources among them trusted.
 */
export async function honoured(
  run: FinishedRun,
  hear: Hearing,
  again: (accept: readonly Acceptance[]) => Promise<FinishedRun>,
): Promise<FinishedRun> {
  const verdict = verdictOf(run.report, run);
  if (verdict.passed) return run;
  const { accept, notes } = await hear(run.selfAccept ?? true);
  const last = trustsMore(verdict, accept) ? await again(accept) : run;
  // What a trusted source adds must not keep a recheck from comparing its scope with the check's.
  const scope = last.scope === 'uncommitted' ? last.scope : run.scope;
  return { ...last, scope, accept, refusals: notes };
}

function trustsMore({ blocking }: Verdict, accept: readonly Acceptance[]): boolean {
  return blocking.some((stop) => stop.source && accept.some(({ id }) => id === stop.id));
}
