import { shortened } from '../../shared/value/text/wording.ts';
import type { GitHub } from './api.ts';
import { digestOf } from './digest.ts';
import { FORECAST_START } from './kept-forecast.ts';
import { LEDGER_START } from './ledger.ts';
import { COMMENT_BYTES, findOwnPost, markerOf, type Post } from './own-post.ts';
import { UNFINISHED } from './status.ts';

// A comment starts with hidden lines. The marker names the step that wrote it. The stamp names what was checked and the
// verdict, so that a recheck, which runs in another workflow, can find the comment and tell whether it still holds. The
// ledger is the last check's, and a recheck keeps it. It keeps the forecast too, unless it brings another.

export interface Comment {
  readonly pullRequest: number;
  readonly marker: string;
  /** The name of what is checked, whatever the base. */
  readonly context: string;
  readonly fingerprint: string;
  readonly ledger?: string;
  readonly forecast?: string;
  /** It is told how many bytes the comment holds besides. */
  readonly text: (taken: number) => string;
  /** The text goes above the report that is there, in place of any earlier notice. */
  readonly isNotice?: boolean;
  /** Whether it is worth a new comment, or only replaces one that would be out of date. */
  readonly create: boolean;
}

export interface ListedComment extends Post {
  readonly id: number;
  readonly body: string;
  readonly url: string;
  readonly isEdited: boolean;
}

/** A comment of this step's, taken apart. */
export interface OwnComment extends ListedComment {
  readonly marker: string;
  readonly fingerprint: string;
  readonly ledger?: string;
  readonly forecast?: string;
  readonly report: string;
}

const ANY_MARKER = '<!-- fieldgate:check:';
const NOTICE_END = '\n<!-- fieldgate:notice -->\n';
const OUTCOME_END = '\n<!-- fieldgate:outcome -->\n';

const stampStart = (context: string): string => `<!-- fieldgate:verdict:${digestOf(context)}:`;
/** Of a comment that a recheck began. The next check takes it over. */
const recheckMarker = ({ context }: Comment): string => markerOf('check', `recheck\n${context}`);

export async function listComments({ octokit, repo }: GitHub, issue_number: number): Promise<ListedComment[]> {
  const listed = await octokit.paginate(octokit.issues.listComments, { ...repo, issue_number, per_page: 100 });
  return listed.map(({ id, body = '', user, html_url: url, created_at, updated_at }) => {
    return { id, body, user, url, isEdited: created_at !== updated_at };
  });
}

/** Keeps one comment on a pull request, and gives its address. */
export async function writeComment(
  github: GitHub,
  comment: Comment,
  comments: readonly ListedComment[],
): Promise<string | undefined> {
  const own = await find(github, comments, comment.marker);
  const begun = await find(github, comments, recheckMarker(comment));
  const url = await save(github, comment, (own ?? begun)?.id);
  // Only one of the two would be kept up to date.
  if (own && begun) await github.octokit.issues.deleteComment({ ...github.repo, comment_id: begun.id });
  return url;
}

/** The comment on what is checked under this name, whichever step wrote it. */
export async function ownComment(
  github: GitHub,
  comments: readonly ListedComment[],
  context: string,
): Promise<OwnComment | undefined> {
  const found = await find(github, comments, ANY_MARKER, stampStart(context));
  if (!found) return undefined;
  const [marker = '', stamp = '', ...lines] = found.body.split(/\r?\n/);
  const ledger = lines[0]?.startsWith(LEDGER_START) ? lines.shift() : undefined;
  const forecast = lines[0]?.startsWith(FORECAST_START) ? lines.shift() : undefined;
  const report = lines.join('\n').split(NOTICE_END).at(-1) ?? '';
  return {
    ...found,
    marker,
    fingerprint: stamp.slice(stampStart(context).length, -' -->'.length),
    ledger,
    forecast,
    report,
  };
}

/** The write that brings a check's comment up to date, and gives its address. Undefined if it needs none. */
export async function revisionOf(
  github: GitHub,
  comment: Comment,
  comments: readonly ListedComment[],
): Promise<(() => Promise<string | undefined>) | undefined> {
  const existing = await ownComment(github, comments, comment.context);
  if (existing?.fingerprint === comment.fingerprint) return undefined;
  // No other comment's pass may be the last word when this step could not finish.
  const create =
    comment.create || (comment.fingerprint === UNFINISHED.fingerprint && !!(await find(github, comments, ANY_MARKER)));
  if (!existing && !create) return undefined;
  const { marker = recheckMarker(comment), ledger, report = '' } = existing ?? {};
  const forecast = comment.forecast ?? existing?.forecast;
  const kept = comment.isNotice ? NOTICE_END + report : '';
  const text = (taken: number): string => comment.text(taken + Buffer.byteLength(kept)) + kept;
  return () => save(github, { ...comment, marker, ledger, forecast, text, create }, existing?.id);
}

/** Puts what became of the merge above the report, in place of what an earlier run has put there. */
export async function writeOutcome({ octokit, repo }: GitHub, own: OwnComment, text: string): Promise<string> {
  const lines = own.body.split(/\r?\n/);
  const hidden = lines.splice(0, 2 + [own.ledger, own.forecast].filter(Boolean).length);
  const report = lines.join('\n').split(OUTCOME_END).at(-1) ?? '';
  const body = shortened(`${hidden.join('\n')}\n${text}${OUTCOME_END}${report}`, COMMENT_BYTES);
  return (await octokit.issues.updateComment({ ...repo, comment_id: own.id, body })).data.html_url;
}

/** The first own comment whose first two lines start so. */
function find(
  github: GitHub,
  data: readonly ListedComment[],
  marker: string,
  stamp = '',
): Promise<ListedComment | undefined> {
  const fits = (body: string): boolean => body.startsWith(marker) && (body.split('\n', 2)[1] ?? '').startsWith(stamp);
  return findOwnPost(github, fits, [{ data }]);
}

async function save({ octokit, repo }: GitHub, comment: Comment, id: number | undefined): Promise<string | undefined> {
  const { marker, context, fingerprint, ledger, forecast } = comment;
  const kept = [ledger, forecast].filter((line) => line !== undefined);
  const hidden = [marker, `${stampStart(context)}${fingerprint} -->`, ...kept].join('\n');
  const body = `${hidden}\n${comment.text(kept.join('\n').length)}`;
  if (id !== undefined) return (await octokit.issues.updateComment({ ...repo, comment_id: id, body })).data.html_url;
  if (!comment.create) return undefined;
  return (await octokit.issues.createComment({ ...repo, issue_number: comment.pullRequest, body })).data.html_url;
}
