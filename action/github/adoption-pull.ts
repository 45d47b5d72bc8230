// The drift workflow's one pull request, which makes git say what is live. It goes through GitHub's API, so the checkout
// stays as it is and needs no login.
import { statSync } from 'node:fs';
import { describeRef } from '../../shared/apiserver/meta/object-ref.ts';
import { code, prose } from '../../shared/print/markdown-text.ts';
import { canonicalJson } from '../../shared/value/json-text.ts';
import { counted, shortened } from '../../shared/value/text/wording.ts';
import type { LiveEdit } from '../commands/adopt/hot-fix.ts';
import type { Adoption } from '../commands/adopt/search.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { slashedPath } from '../system/files/path-pattern.ts';
import { changedFiles, resolveCommit } from '../system/git/repository.ts';
import { type GitHub, GitHubError } from './api.ts';
import { digestOf } from './digest.ts';
import { markerOf } from './own-post.ts';

const TITLE = 'Adopt what was changed in the cluster';
const MOST_LISTED = 25;
const REASON_LENGTH = 200;

/** A commit that names its own tree is one that nobody has amended or added to. */
const messageOf = (tree: string): string => `${TITLE}\n\nFieldgate-Tree: ${tree}`;

/**
 * Opens, updates or closes the pull request of the step that `key` names, and gives a sentence about it.
 * `isVerified`: no drift can have been missed.
 */
export async function writeAdoptionPull(
  github: GitHub,
  key: string,
  adoption: Adoption,
  isVerified: boolean,
): Promise<string | undefined> {
  const { octokit, repo } = github;
  const { root, files } = adoption;
  const branch = `fieldgate/adopt-${digestOf(key).slice(0, 8)}`;
  const query = { ...repo, head: `${repo.owner}:${branch}`, state: 'all', per_page: 1 } as const;
  const [last] = (await octokit.pulls.list(query)).data;
  const open = last?.state === 'open' ? last : undefined;
  if (files.length === 0 && !open) return undefined;
  if (open && files.length === 0 && !isVerified)
    return `The pull request ${open.html_url} stays as it is, since some objects were not verified.`;

  const { default_branch: base } = (await octokit.repos.get({ ...repo })).data;
  const head = await resolveCommit(root, 'HEAD');
  const parent = await tipOf(github, base);
  if (parent?.sha !== head) throw new CannotRun(`the checkout is not the newest commit of ${base}`);
  const tip = await tipOf(github, branch);
  if (tip && (open || !last) && tip.message.trim() !== messageOf(tip.tree.sha))
    return `Someone has pushed to the branch ${branch}, so it stays as it is.`;
  if (open && files.length === 0) {
    const body = 'No drift is left to adopt.';
    await octokit.pulls.update({ ...repo, pull_number: open.number, state: 'closed', body });
    return undefined;
  }

  const marker = markerOf('adopt', canonicalJson(adoption.adopted.map((edit) => [subjectOf(edit), edit.live ?? null])));
  if (last && !open && !last.merged_at && last.body?.startsWith(marker))
    return `The pull request ${last.html_url} had the same edits and was closed, so no other is opened.`;
  const uncommitted = new Set(await changedFiles(root, head));
  const tree = files.map(({ file, after: content }) => {
    const path = slashedPath(root, file);
    if (uncommitted.has(file)) throw new CannotRun(`${path} is not as git holds it`);
    return { path, content, type: 'blob', mode: statSync(file).mode & 0o100 ? '100755' : '100644' } as const;
  });
  const { sha: treeId } = (await octokit.git.createTree({ ...repo, base_tree: parent.tree.sha, tree })).data;
  if (tip?.tree.sha !== treeId) {
    const commit = { ...repo, message: messageOf(treeId), tree: treeId, parents: [head] };
    const { sha } = (await octokit.git.createCommit(commit)).data;
    if (tip) await octokit.git.updateRef({ ...repo, ref: `heads/${branch}`, sha, force: true });
    else await octokit.git.createRef({ ...repo, ref: `refs/heads/${branch}`, sha });
  }
  const body = `${marker}\n${described(adoption)}`;
  if (open && open.body !== body) await octokit.pulls.update({ ...repo, pull_number: open.number, body });
  const pull = open ?? (await octokit.pulls.create({ ...repo, base, head: branch, title: TITLE, body })).data;
  return `The pull request ${pull.html_url} adopts ${counted(adoption.adopted.length, 'field')}.`;
}

async function tipOf(
  { octokit, repo }: GitHub,
  branch: string,
): Promise<{ sha: string; message: string; tree: { sha: string } } | undefined> {
  try {
    const { object } = (await octokit.git.getRef({ ...repo, ref: `heads/${branch}` })).data;
    return (await octokit.git.getCommit({ ...repo, commit_sha: object.sha })).data;
  } catch (error) {
    if (error instanceof GitHubError && error.status === 404) return undefined;
    throw error;
  }
}

function subjectOf({ object, path }: LiveEdit): string {
  return [object.cluster, describeRef(object), path].flatMap((part) => (part ? code(part) : [])).join(' ');
}

function described({ adopted, left }: Adoption): string {
  const list = (lines: readonly string[]): string =>
    [...lines.slice(0, MOST_LISTED), ...(lines.length > MOST_LISTED ? [`And ${lines.length - MOST_LISTED} more.`] : [])]
      .map((line) => `- ${line}\n`)
      .join('');
  return [
    'These fields were changed in the cluster. With this change git says the same, and nothing else in the render moves.\n',
    list(adopted.map((edit) => `${subjectOf(edit)} in ${code(edit.file)}`)),
    ...(left.length > 0
      ? [
          'Not adopted:\n',
          list(left.map((edit) => `${subjectOf(edit)}: ${prose(shortened(edit.reason, REASON_LENGTH))}`)),
        ]
      : []),
    'Each drift run keeps this branch current, until someone else pushes to it.\n',
  ].join('\n');
}
