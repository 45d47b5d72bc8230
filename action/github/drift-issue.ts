import type { Report } from '../../shared/release/report/report.ts';
import type { GitHub } from './api.ts';
import { findOwnPost, type Post } from './own-post.ts';

/** `unverified`: no drift was found, but the run could not rule it out. */
export type DriftState = 'drifted' | 'clean' | 'unverified';

export interface DriftIssue {
  readonly marker: string;
  readonly title: string;
  readonly state: DriftState;
  /** The report; when `unverified`, a short notice to put above the last report. */
  readonly text: string;
}

interface Issue extends Post {
  readonly number: number;
}

const REPORT_START = '<!-- report -->';
/** An issue that closed longer ago than this many pages of activity is not worth the requests. */
const CLOSED_PAGES = 10;

export function driftStateOf({ summary }: Report): DriftState {
  if (summary.drift > 0) return 'drifted';
  return summary.unknown > 0 || summary.invalid > 0 || summary.objects === summary.skipped ? 'unverified' : 'clean';
}

/** Keeps one issue, open for as long as there may be drift, and gives its address. */
export async function writeDriftIssue(github: GitHub, issue: DriftIssue): Promise<string | undefined> {
  const { octokit, repo } = github;
  const { marker, title, state, text } = issue;
  const existing =
    (await findOwnPost(github, (body) => body.startsWith(marker), issuePages(github, 'open', Infinity))) ??
    (state === 'drifted'
      ? await findOwnPost(github, (body) => body.startsWith(marker), issuePages(github, 'closed', CLOSED_PAGES))
      : undefined);
  const body =
    state === 'unverified' ? `${marker}\n${text}\n${lastReport(existing)}` : `${marker}\n${REPORT_START}\n${text}`;
  if (!existing) {
    return state === 'drifted' ? (await octokit.issues.create({ ...repo, title, body })).data.html_url : undefined;
  }
  const change =
    state === 'clean' ? ({ state: 'closed', state_reason: 'completed' } as const) : ({ state: 'open' } as const);
  return (await octokit.issues.update({ ...repo, issue_number: existing.number, body, ...change })).data.html_url;
}

function lastReport(issue: Issue | undefined): string {
  const start = issue?.body?.indexOf(`\n${REPORT_START}`) ?? -1;
  return start < 0 ? '' : (issue?.body?.slice(start + 1) ?? '');
}

async function* issuePages(
  { octokit, repo }: GitHub,
  state: 'open' | 'closed',
  most: number,
): AsyncIterable<{ data: Issue[] }> {
  let pages = 0;
  const query = { ...repo, state, sort: 'updated', per_page: 100 } as const;
  for await (const { data } of octokit.paginate.iterator(octokit.issues.listForRepo, query)) {
    // GitHub lists pull requests among the issues.
    yield { data: data.filter((issue) => !issue.pull_request && issue.state === state) };
    pages += 1;
    if (pages === most) return;
  }
}
