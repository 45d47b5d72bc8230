import { CannotRun } from '../system/cannot-run.ts';
import { CannotFetch, type Checkout, type Commit } from './checkout.ts';
import type { Commits } from './file-links.ts';
import { type PullRequest, RECHECK, targetBranch, type Workflow } from './workflow.ts';

/** The two sides of the change that an event is about. */
export interface ComparedCommits {
  /** Absent when there is nothing to compare with, so that everything is checked. */
  readonly base?: string;
  /** `base` is a branch's tip that `head` does not contain. The change starts where the two part. */
  readonly hasDiverged?: boolean;
  /** The commit to check, when the files on disk are not the change's. */
  readonly head?: string;
  readonly links: Commits;
  readonly queue?: readonly QueueEntry[];
}

/** A pull request in a merge queue, and the commits between which its own change lies. */
export interface QueueEntry {
  readonly number: number;
  readonly base: string;
  readonly head: string;
}

type MergeGroup = NonNullable<Workflow['event']['merge_group']>;

/** It rejects if the change has a base that cannot be had. `entry`: one part of a merge group, in place of all. */
export async function findComparison(
  workflow: Workflow,
  checkout: Checkout,
  entry?: QueueEntry,
): Promise<ComparedCommits> {
  const { eventName, event, fetched } = workflow;
  const merge = fetched && (await checkout.commit(fetched.merge));
  // One that lags behind its branch may have been made anew since.
  if (
    merge &&
    event.pull_request &&
    isMergeOf(merge, event.pull_request.head.sha) &&
    merge.parents[0] === fetched.tip
  ) {
    const links = { base: fetched.tip, head: merge.id };
    return { ...links, links };
  }
  const onDisk = await checkout.head();
  if (event.pull_request) {
    const isOnDisk = await holds(onDisk, event.pull_request, workflow, checkout);
    const { base, hasDiverged, head } = await ofPullRequest(event.pull_request, isOnDisk && onDisk, checkout);
    return { base, hasDiverged, head: head === onDisk.id && isOnDisk ? undefined : head, links: { base, head } };
  }
  if (event.merge_group) {
    const { base_sha, head_sha } = event.merge_group;
    const head = entry?.head ?? head_sha;
    const isOnDisk = head === head_sha && (onDisk.id === head || (await checkout.isAncestor(head, onDisk.id)));
    if (!(await checkout.obtain(base_sha)) || !(isOnDisk || (await checkout.obtain(head))))
      throw new CannotFetch('the commits of the merge group');
    const { base, queue } = entry
      ? { base: entry.base, queue: [] }
      : await ofMergeGroup(event.merge_group, workflow, checkout);
    return { base, head: isOnDisk ? undefined : head, links: { base, head }, queue };
  }
  if (/^(pull_request|merge_group)/.test(eventName))
    throw new CannotRun(`the event ${eventName} does not say which change to check`);
  const head = onDisk.id;
  if (eventName === 'push' && event.before && !/^0+$/.test(event.before)) {
    const base = (await checkout.obtain(event.before))?.id;
    if (!base) throw new CannotFetch(`the commit before the push, ${event.before}`);
    return { base, links: { base, head } };
  }
  // A new branch has no base of its own, nor has one that a workflow is started on. Its job can still let it be merged.
  const name = event.repository?.default_branch;
  const base = name && (await checkout.branch(name)).id;
  const isChange = base && (await checkout.connect(base, head)) && !(await checkout.isAncestor(head, base));
  return isChange ? { base, hasDiverged: true, links: { base, head } } : { links: { head } };
}

/** A group's parent holds the entries ahead of it, which are not deployed. So the change starts at the branch itself. */
async function ofMergeGroup(
  group: MergeGroup,
  workflow: Workflow,
  checkout: Checkout,
): Promise<{ base: string; queue: QueueEntry[] }> {
  const branch = targetBranch(workflow);
  // Listed before the branch is read, since an entry's ref goes when it is merged.
  const refs = branch
    ? await checkout.remoteRefs(`refs/heads/gh-readonly-queue/${branch}/*`)
    : new Map<string, string>();
  const tip = branch ? (await checkout.branch(branch)).id : group.base_sha;
  const isBehind = (await checkout.connect(tip, group.head_sha)) && (await checkout.isAncestor(tip, group.base_sha));
  const base = isBehind ? tip : group.base_sha;
  // Each entry's ref ends with its pull request and the commit that it was put on.
  const queue: QueueEntry[] = [];
  for (let [ref, head] = [group.head_ref, group.head_sha]; ref && head !== base; ) {
    const [, number, parent] = /\/pr-(\d+)-([0-9a-f]+)$/.exec(ref) ?? [];
    if (!number || !parent) break;
    refs.delete(ref);
    const below = queue.length === 0 ? group.base_sha : parent;
    queue.unshift({ number: Number(number), base: below, head });
    [ref, head] = [[...refs].find(([, id]) => id === below)?.[0], below];
  }
  return { base, queue };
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
  const isSquashed = commit.id === workflow.sha && commit.id !== base.sha && commit.parents.length === 1;
  return (workflow.eventName === 'pull_request' && isSquashed) || checkout.isAncestor(head.sha, commit.id);
}

function isMergeOf(commit: Commit, head: string): boolean {
  return commit.parents.length === 2 && commit.parents[1] === head;
}

/** GitHub's merge commit can lag behind a push or a new base, and a pull request with a merge conflict has none. */
async function ofPullRequest(
  { number, base, head }: PullRequest,
  onDisk: Commit | false,
  checkout: Checkout,
): Promise<{ base: string; head: string; hasDiverged: boolean }> {
  const commit = onDisk || (await checkout.fetchRef(`refs/pull/${number}/merge`));
  // The event's base can be older than the one that was merged, and would bring in other people's changes.
  const merged = commit && isMergeOf(commit, head.sha) && commit.parents[0];
  if (merged && (await isOnBranch(merged, base, checkout))) {
    if (!(await checkout.obtain(merged))) throw new CannotFetch('the base of the pull request');
    return { base: merged, head: commit.id, hasDiverged: false };
  }
  const tip = onDisk && !merged ? onDisk : await checkout.obtain(head.sha);
  if (!tip) throw new CannotFetch('the commits of the pull request');
  if (!(await checkout.connect(base.sha, tip.id)))
    throw new CannotRun('the pull request shares no commit with its base');
  return { base: base.sha, head: tip.id, hasDiverged: true };
}

async function isOnBranch(commit: string, { sha, ref }: PullRequest['base'], checkout: Checkout): Promise<boolean> {
  if (commit === sha) return true;
  const tip = ref === undefined ? sha : (await checkout.branch(ref)).id;
  return (await checkout.connect(tip, commit)) && checkout.isAncestor(commit, tip);
}
