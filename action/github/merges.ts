// A fetch costs more than most checks, so a recheck gets the merge commits of all pull requests in one.
import { resolve } from 'node:path';
import { isWithin } from '../system/files/path-pattern.ts';
import { findRepository } from '../system/git/repository.ts';
import { Checkout } from './checkout.ts';
import type { Posting } from './inputs.ts';
import { trustFolder } from './safe-directory.ts';
import { isFromFork, type PullRequestRun } from './workflow.ts';

/** Gives each run what was fetched for it. One that gets nothing fetches for itself, and reports what stands in the way. */
export async function withMerges(
  runs: readonly PullRequestRun[],
  { workingDirectory = '.', forks, githubToken: token }: Posting,
): Promise<readonly PullRequestRun[]> {
  const [first] = runs;
  const root = first && findRepository(resolve(first.workspace, workingDirectory));
  if (!root) return runs;
  if (isWithin(first.workspace, root)) trustFolder(root);
  const checkout = new Checkout(root, { serverUrl: first.serverUrl, token });
  const refs = await checkout.remoteRefs('refs/pull/*/merge', 'refs/heads/*');
  const given = runs.map((run) => {
    const { number, base } = run.event.pull_request;
    const [merge, tip] = [refs.get(`refs/pull/${number}/merge`), refs.get(`refs/heads/${base.ref}`)];
    return merge && tip && (forks || !isFromFork(run)) ? { ...run, fetched: { merge, tip } } : run;
  });
  const wanted = new Set(given.flatMap(({ fetched }) => (fetched ? [fetched.merge, fetched.tip] : [])));
  return wanted.size > 0 && (await checkout.fetchAll([...wanted])) ? given : runs;
}
