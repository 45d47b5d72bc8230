import { CannotRun } from '../system/cannot-run.ts';
import type { GitHub } from './api.ts';
import type { Checkout, Commit } from './checkout.ts';
import type { Commits } from './file-links.ts';
import { listChangedFiles, readSide } from './pull-request-files.ts';
import { type PullRequest, RECHECK, type Workflow } from './workflow.ts';

/** The two sides of the change that an event is about. */
export interface ComparedCommits {
  /** Absent when there is nothing to compare with, so that everything is checked. */
  readonly base?: string;
  /** `base` is a branch's tip that `head` does not contain. The change starts where the two part. */
  readonly hasDiverged?: boolean;
  /** The commit to check, when the files on disk are not the change's. */
  readonly head?: string;
  readonly links: Commits;
}

export async function findComparison(workflow: Workflow, checkout: Checkout, github: GitHub): Promise<ComparedCommits> {
  const { eventName, event } = workflow;
  const onDisk = await checkout.head();
  if (event.pull_request) {
    const pullRequest = event.pull_request;
    const head = (await holds(onDisk, pullRequest, workflow, checkout)) ? onDisk : undefined;
    return (
      (await withGit(pullRequest, head, checkout)) ?? withApi(pullRequest, onDisk, head !== undefined, checkout, github)
    );
  }
  if (event.merge_group) {
    const { base_sha: base, head_sha: head } = event.merge_group;
    const isOnDisk = onDisk.id === head || (await checkout.isAncestor(head, onDisk.id));
    if (!(await checkout.obtain(base)) || !(isOnDisk || (await checkout.obtain(head))))
      throw unfetchable('merge group');
    return { base, head: isOnDisk ? undefined : head, links: { base, head } };
  }
  return eventName === 'push' ? ofPush(workflow, onDisk, checkout) : { links: { head: onDisk.id } };
}

/** On `pull_request_target` the checkout is the base branch, which would pass whatever the pull request does. */
async function holds(
  commit: Commit,
  { base, head }: PullRequest,
  workflow: Workflow,
  checkout: Checkout,
): Promise<boolean> {
  if (workflow.eventName === RECHECK) return false;
  if (commit.id === head.sha || isMergeOf(commit, head.sha)) return true;
  if (workflow.eventName === 'pull_request' && commit.id === workflow.sha && commit.id !== base.sha) return true;
  return checkout.isAncestor(head.sha, commit.id);
}

function isMergeOf(commit: Commit | undefined, head: string): boolean {
  return commit?.parents.length === 2 && commit.parents[1] === head;
}

async function withGit(
  pullRequest: PullRequest,
  onDisk: Commit | undefined,
  checkout: Checkout,
): Promise<ComparedCommits | undefined> {
  const commit = onDisk ?? (await fetchChange(pullRequest, checkout));
  if (!commit) return undefined;
  const head = onDisk ? undefined : commit.id;
  // The event's base can be older than the one that was merged, and would bring in other people's changes.
  const merged = isMergeOf(commit, pullRequest.head.sha) ? commit.parents[0] : undefined;
  const base = merged ?? pullRequest.base.sha;
  const isReady = merged ? await checkout.obtain(merged) : await checkout.connect(base, commit.id);
  return isReady ? { base, hasDiverged: !merged, head, links: { base, head: commit.id } } : undefined;
}

/** GitHub's merge commit can lag behind a push, and a pull request with a merge conflict has none. */
async function fetchChange({ number, head }: PullRequest, checkout: Checkout): Promise<Commit | undefined> {
  const merge = await checkout.fetchRef(`refs/pull/${number}/merge`);
  return isMergeOf(merge, head.sha) ? merge : checkout.obtain(head.sha);
}

/** Rebuilds the sides that git could not fetch, from the checkout and the changed files. */
async function withApi(
  pullRequest: PullRequest,
  onDisk: Commit,
  holdsChange: boolean,
  checkout: Checkout,
  github: GitHub,
): Promise<ComparedCommits> {
  const links = {
    base: (isMergeOf(onDisk, pullRequest.head.sha) && onDisk.parents[0]) || pullRequest.base.sha,
    head: pullRequest.head.sha,
  };
  try {
    const changed = await listChangedFiles(github, pullRequest.number);
    const rebuild = async (side: 'base' | 'head'): Promise<string> =>
      checkout.commitWith(onDisk.id, await readSide(github, changed, side, links[side]));
    return { base: await rebuild('base'), head: holdsChange ? undefined : await rebuild('head'), links };
  } catch (error) {
    throw error instanceof CannotRun ? unfetchable('pull request', `, and ${error.message}`) : error;
  }
}

async function ofPush({ event }: Workflow, onDisk: Commit, checkout: Checkout): Promise<ComparedCommits> {
  const head = onDisk.id;
  const before = event.before && !/^0+$/.test(event.before) ? await checkout.obtain(event.before) : undefined;
  if (before) return { base: before.id, links: { base: before.id, head } };
  // A new branch, or one whose old tip is gone, is compared with the default branch.
  const branch = event.repository?.default_branch;
  const trunk = branch ? await checkout.fetchRef(`refs/heads/${branch}`) : undefined;
  const isUsable = trunk && (await checkout.connect(trunk.id, head)) && !(await checkout.isAncestor(head, trunk.id));
  return isUsable ? { base: trunk.id, hasDiverged: true, links: { base: trunk.id, head } } : { links: { head } };
}

function unfetchable(what: string, more = ''): CannotRun {
  return new CannotRun(
    `git could not fetch the commits of the ${what}${more}. Give the job the permission \`contents: read\`, or check out with \`fetch-depth: 0\``,
  );
}
