import { readFileSync } from 'node:fs';
import * as v from 'valibot';
import { CannotRun } from '../system/cannot-run.ts';

// These become arguments of git, so nothing but a commit id may pass.
const Sha = v.pipe(v.string(), v.regex(/^[0-9a-f]{7,64}$/));

const Side = v.object({
  sha: Sha,
  ref: v.optional(v.string()),
  repo: v.nullish(v.object({ full_name: v.optional(v.string()) })),
});

const Whole = v.pipe(v.number(), v.integer());
const User = v.nullish(v.object({ login: v.string(), type: v.optional(v.string()) }));

const PullRequest = v.object({ number: Whole, user: User, base: Side, head: Side });
export type PullRequest = v.InferOutput<typeof PullRequest>;

const Event = v.object({
  pull_request: v.optional(PullRequest),
  merge_group: v.optional(
    v.object({ base_sha: Sha, head_sha: Sha, base_ref: v.optional(v.string()), head_ref: v.optional(v.string()) }),
  ),
  issue: v.optional(v.object({ number: Whole, pull_request: v.nullish(v.object({})) })),
  comment: v.optional(v.object({ body: v.nullish(v.string()), user: User })),
  changes: v.nullish(v.object({ body: v.optional(v.object({ from: v.nullish(v.string()) })) })),
  before: v.optional(Sha),
  commits: v.optional(v.array(v.object({ id: Sha }))),
  ref: v.optional(v.string()),
  repository: v.optional(v.object({ default_branch: v.optional(v.string()) })),
});

/** The run that the Action is part of, as the runner describes it. */
export interface Workflow {
  readonly eventName: string;
  readonly event: v.InferOutput<typeof Event>;
  readonly owner: string;
  readonly repo: string;
  readonly apiUrl: string;
  readonly serverUrl: string;
  readonly repositoryUrl: string;
  readonly runUrl: string;
  readonly sha: string | undefined;
  /** The same on every run of this step, and different for every other step. */
  readonly stepName: string;
  readonly workspace: string;
  /** Of a recheck: the pull request's merge commit and its branch's tip, which the clone has. */
  readonly fetched?: { readonly merge: string; readonly tip: string };
}

export function readWorkflow(env: NodeJS.ProcessEnv): Workflow {
  const [owner = '', repo = ''] = (env.GITHUB_REPOSITORY ?? '').split('/');
  const serverUrl = env.GITHUB_SERVER_URL || 'https://github.com';
  const repositoryUrl = `${serverUrl}/${owner}/${repo}`;
  return {
    eventName: env.GITHUB_EVENT_NAME ?? '',
    event: env.GITHUB_EVENT_PATH ? readEvent(env.GITHUB_EVENT_PATH) : {},
    owner,
    repo,
    apiUrl: (env.GITHUB_API_URL || 'https://api.github.com').replace(/\/$/, ''),
    serverUrl,
    repositoryUrl,
    runUrl: env.GITHUB_RUN_ID ? `${repositoryUrl}/actions/runs/${env.GITHUB_RUN_ID}` : `${repositoryUrl}/actions`,
    sha: v.is(Sha, env.GITHUB_SHA) ? env.GITHUB_SHA : undefined,
    stepName: [env.GITHUB_WORKFLOW, env.GITHUB_JOB, env.GITHUB_ACTION].join('/'),
    workspace: env.GITHUB_WORKSPACE || process.cwd(),
  };
}

function readEvent(path: string): Workflow['event'] {
  try {
    return v.parse(Event, JSON.parse(readFileSync(path, 'utf8')));
  } catch (error) {
    const cause = v.isValiError(error) ? `${v.getDotPath(error.issues[0])} is missing or malformed` : String(error);
    throw new CannotRun(`the workflow's event could not be read: ${cause}`);
  }
}

/** The event name of a run that is made up for one pull request. The files on disk are never that one's. */
export const RECHECK = 'recheck';

export type PullRequestRun = Workflow & { readonly event: { readonly pull_request: PullRequest } };

/** The run as it would be for a pull request that GitHub's API lists. */
export function recheckOf(
  workflow: Workflow,
  listed: { readonly base: { readonly repo?: { readonly default_branch?: string } } },
): PullRequestRun {
  const { success, output } = v.safeParse(PullRequest, listed);
  if (!success) throw new CannotRun("GitHub's API listed a pull request without its commits");
  const default_branch = listed.base.repo?.default_branch ?? workflow.event.repository?.default_branch;
  return { ...workflow, eventName: RECHECK, event: { pull_request: output, repository: { default_branch } } };
}

export function isFromFork({ event, owner, repo }: Workflow): boolean {
  const head = event.pull_request?.head.repo;
  // A fork that has been deleted is null.
  return head === null || (head?.full_name !== undefined && head.full_name !== `${owner}/${repo}`);
}

/** On these events, nothing tells that the files are not a fork's. */
export function mayBeFromFork(workflow: Workflow): boolean {
  return isFromFork(workflow) || ['issue_comment', 'workflow_run'].includes(workflow.eventName);
}

/** Whether the configuration's `renderers` may run. */
export function runsCommands(workflow: Workflow): boolean {
  return !mayBeFromFork(workflow) && workflow.eventName !== RECHECK;
}

/** Any other event asks about all that is deployed. */
export function isAboutChange({ eventName, event }: Workflow): boolean {
  return eventName === 'push' || Boolean(event.pull_request ?? event.merge_group);
}

/** The branch that the change is merged into, or pushed to. Left out, it is the default branch. */
export function targetBranch({ eventName, event }: Workflow): string | undefined {
  const ref = event.pull_request?.base.ref ?? event.merge_group?.base_ref;
  return (ref ?? (eventName === 'push' ? event.ref : undefined))?.replace(/^refs\/heads\//, '');
}
