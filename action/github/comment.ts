import type { GitHub } from './api.ts';
import { findOwnPost, markerOf } from './own-post.ts';
import { digestOf } from './digest.ts';
import { UNFINISHED } from './status.ts';

// A comment starts with two hidden lines. The marker names the step that wrote it. The stamp names what was checked and
// the verdict, so that a recheck, which runs in another workflow, can find the comment and tell whether it still holds.

export interface Comment {
  readonly pullRequest: number;
  readonly marker: string;
  /** The name of what is checked, whatever the base. */
  readonly context: string;
  readonly fingerprint: string;
  readonly text: string;
  /** Whether it is worth a new comment, or only replaces one that would be out of date. */
  readonly create: boolean;
}

/** Gives the first own comment whose two hidden lines start so. */
type Finder = (marker: string, stamp?: string) => Promise<{ id: number; body?: string; html_url: string } | undefined>;

const ANY_MARKER = '<!-- fieldgate:check:';

const stampStart = ({ context }: Comment): string => `<!-- fieldgate:verdict:${digestOf(context)}:`;
const stampOf = (comment: Comment): string => `${stampStart(comment)}${comment.fingerprint} -->`;
/** Of a comment that a recheck began. The next check takes it over. */
const recheckMarker = ({ context }: Comment): string => markerOf('check', `recheck\n${context}`);

/** Keeps one comment on a pull request, and gives its address. */
export async function writeComment(github: GitHub, comment: Comment): Promise<string | undefined> {
  const find = await finderOn(github, comment);
  const [own, begun] = [await find(comment.marker), await find(recheckMarker(comment))];
  const url = await save(github, comment, (own ?? begun)?.id);
  // Only one of the two would be kept up to date.
  if (own && begun) await github.octokit.issues.deleteComment({ ...github.repo, comment_id: begun.id });
  return url;
}

/** Edits a check's comment if its verdict is another, and gives its address. */
export async function reviseComment(github: GitHub, comment: Comment): Promise<string | undefined> {
  const find = await finderOn(github, comment);
  const existing = await find(ANY_MARKER, stampStart(comment));
  const [marker = recheckMarker(comment), stamp] = existing?.body?.split(/\r?\n/, 2) ?? [];
  if (stamp === stampOf(comment)) return existing?.html_url;
  // No other comment's pass may be the last word when this step could not finish.
  const create = comment.create || (comment.fingerprint === UNFINISHED.fingerprint && !!(await find(ANY_MARKER)));
  return save(github, { ...comment, marker, create }, existing?.id);
}

async function finderOn(github: GitHub, { pullRequest }: Comment): Promise<Finder> {
  const { octokit, repo } = github;
  const data = await octokit.paginate(octokit.issues.listComments, {
    ...repo,
    issue_number: pullRequest,
    per_page: 100,
  });
  return (marker, stamp = '') =>
    findOwnPost(github, (body) => body.startsWith(marker) && (body.split('\n', 2)[1] ?? '').startsWith(stamp), [
      { data },
    ]);
}

async function save({ octokit, repo }: GitHub, comment: Comment, id: number | undefined): Promise<string | undefined> {
  const body = `${comment.marker}\n${stampOf(comment)}\n${comment.text}`;
  if (id !== undefined) return (await octokit.issues.updateComment({ ...repo, comment_id: id, body })).data.html_url;
  if (!comment.create) return undefined;
  return (await octokit.issues.createComment({ ...repo, issue_number: comment.pullRequest, body })).data.html_url;
}
