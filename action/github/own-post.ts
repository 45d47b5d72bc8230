import type { GitHub } from './api.ts';
import { digestOf } from './digest.ts';

/** GitHub takes 65,536 characters in a comment or an issue. The rest is for the marker, the footer and a notice. */
export const REPORT_BYTES = 61_000;
/** All but a comment's marker and stamp. */
export const COMMENT_BYTES = 65_000;

/** The author of all that is posted with a workflow's own token. */
const ACTIONS_BOT = 'github-actions[bot]';

/** A comment or an issue. */
export interface Post {
  readonly body?: string | null;
  readonly user?: { readonly login: string; readonly type?: string } | null;
}

/** The hidden first line of a post. The key is hashed so that no key can end the HTML comment. */
export function markerOf(mode: string, key: string): string {
  return `<!-- fieldgate:${mode}:${digestOf(key)} -->`;
}

export function isMarked(body: string): boolean {
  return body.startsWith('<!-- fieldgate:');
}

/** Whose token it is, by whether that is an app. A recheck asks for every pull request. */
const LOGINS = new WeakMap<GitHub, Map<boolean, string | undefined>>();

/** The first post that has the marker and that this token wrote. Anyone can copy a marker. */
export async function findOwnPost<T extends Post>(
  github: GitHub,
  fits: (body: string) => boolean,
  pages: AsyncIterable<{ data: T[] }> | Iterable<{ data: readonly T[] }>,
): Promise<T | undefined> {
  const logins = LOGINS.get(github) ?? new Map<boolean, string | undefined>();
  LOGINS.set(github, logins);
  for await (const { data } of pages) {
    for (const post of data) {
      if (!post.user || !fits(post.body ?? '')) continue;
      if (post.user.login === ACTIONS_BOT) return post;
      const isApp = post.user.type === 'Bot';
      if (!logins.has(isApp)) logins.set(isApp, await (isApp ? appLogin(github) : userLogin(github)));
      if (post.user.login === logins.get(isApp)) return post;
    }
  }
  return undefined;
}

/** GitHub refuses this to a token that is not a person's. */
async function userLogin({ octokit }: GitHub): Promise<string | undefined> {
  return (await octokit.users.getAuthenticated().catch(() => undefined))?.data.login;
}

/** The REST API does not tell an app's token whose it is. */
async function appLogin({ octokit }: GitHub): Promise<string | undefined> {
  const answer = await octokit
    .graphql<{ viewer?: { login: string } } | undefined>('{ viewer { login } }')
    .catch(() => undefined);
  return answer?.viewer?.login;
}
