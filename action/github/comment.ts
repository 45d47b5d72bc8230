import type { GitHub } from './api.ts';
import { findOwnPost } from './own-post.ts';

export interface Comment {
  readonly pullRequest: number;
  readonly marker: string;
  readonly text: string;
  /** Whether it is worth a new comment, or only replaces one that would be out of date. */
  readonly create: boolean;
}

/** Keeps one comment on a pull request, and gives its address. */
export async function writeComment(github: GitHub, comment: Comment): Promise<string | undefined> {
  const { octokit, repo } = github;
  const thread = { ...repo, issue_number: comment.pullRequest };
  const body = `${comment.marker}\n${comment.text}`;
  const pages = octokit.paginate.iterator(octokit.issues.listComments, { ...thread, per_page: 100 });
  const existing = await findOwnPost(github, comment.marker, pages);
  if (existing) return (await octokit.issues.updateComment({ ...repo, comment_id: existing.id, body })).data.html_url;
  return comment.create ? (await octokit.issues.createComment({ ...thread, body })).data.html_url : undefined;
}
