import { connect, GitHubError } from './api.ts';
import type { QueueEntry } from './comparison.ts';
import { isFromFork, recheckOf, type Workflow } from './workflow.ts';

/** A merge group's event does not say whose changes it holds. Where GitHub does not tell either, they may be a fork's. */
export async function mayHoldFork(entries: readonly QueueEntry[], workflow: Workflow, token: string): Promise<boolean> {
  const { octokit, repo } = connect(workflow, token);
  try {
    const pulls = await Promise.all(entries.map(({ number }) => octokit.pulls.get({ ...repo, pull_number: number })));
    return pulls.length === 0 || pulls.some(({ data }) => isFromFork(recheckOf(workflow, data)));
  } catch (error) {
    if (error instanceof GitHubError) return true;
    throw error;
  }
}
