// The pull requests that a push has merged, and what was forecast for each.
import type { Forecast } from '../commands/verify/forecast.ts';
import type { GitHub } from './api.ts';
import { type ListedComment, type OwnComment, ownComment } from './comment.ts';
import type { Posting } from './inputs.ts';
import { forecastIn, forecastSealIn, forecastSealOf } from './kept-forecast.ts';
import { contextOf, nameOf, RECHECKED, type SeenStatus, statusesOf } from './status.ts';
import { targetBranch, type Workflow } from './workflow.ts';

export interface MergedPull {
  readonly number: number;
  /** Its last commit, which the check was about. */
  readonly head: string;
  /** The merge, the squash or the last of the rebased commits. */
  readonly commit: string;
}

/** The oldest first. A merge queue pushes several at once. */
export async function mergedBy({ octokit, repo }: GitHub, workflow: Workflow, sha: string): Promise<MergedPull[]> {
  const base = targetBranch(workflow);
  const pushed = [...new Set([...(workflow.event.commits ?? []).map(({ id }) => id), sha])];
  const { data: last } = await octokit.repos.listPullRequestsAssociatedWithCommit({ ...repo, commit_sha: sha });
  const recent = { ...repo, base, state: 'closed', sort: 'updated', direction: 'desc', per_page: 100 } as const;
  const others = pushed.length > 1 ? (await octokit.pulls.list(recent)).data : [];
  const merged = [...last, ...others].flatMap(({ number, head, merged_at, merge_commit_sha: commit, base: { ref } }) =>
    merged_at && ref === base && commit && pushed.includes(commit) ? { number, head: head.sha, commit } : [],
  );
  return [...new Map(merged.map((pull) => [pull.number, pull])).values()].sort(
    (a, b) => pushed.indexOf(a.commit) - pushed.indexOf(b.commit),
  );
}

export type Kept =
  | { readonly state: 'kept'; readonly comment: OwnComment; readonly forecast: Forecast }
  | { readonly state: 'empty' }
  | { readonly state: 'lost'; readonly comment?: OwnComment; readonly why: string };

export async function keptForecast(
  github: GitHub,
  { head }: MergedPull,
  comments: readonly ListedComment[],
  { posting, workflow }: { posting: Posting; workflow: Workflow },
): Promise<Kept> {
  const context = contextOf(posting, workflow);
  const comment = await ownComment(github, comments, nameOf(posting));
  const lost = (why: string): Kept => ({ state: 'lost', comment, why });
  let [latest, sealing]: (SeenStatus | undefined)[] = [];
  for await (const status of statusesOf(github, { sha: head, context })) {
    // Anyone who can push can set a status, but not in another's name.
    if (comment && status.creator !== comment.user?.login) continue;
    latest ??= status;
    sealing = forecastSealIn(status.description) ? status : undefined;
    // A check that came later has replaced the forecast. A recheck may have left it.
    if (sealing || !status.description.endsWith(RECHECKED)) break;
  }
  if (!latest)
    return lost(
      `its last commit has no status "${context}". Give the check \`statuses: write\`, and this step the check's inputs`,
    );
  if (!sealing)
    return latest.state === 'success' && !comment?.forecast
      ? { state: 'empty' }
      : lost('its last check kept no forecast');
  const line = comment?.forecast;
  const forecast = line && forecastSealOf(line) === forecastSealIn(sealing.description) && forecastIn(line);
  return comment && forecast
    ? { state: 'kept', comment, forecast }
    : lost("the check's comment is gone, or was edited");
}
