import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/rest';
import { shortened } from '../../shared/value/text/wording.ts';
import { CannotRun } from '../system/cannot-run.ts';
import type { Workflow } from './workflow.ts';

/** GitHub's API, for the workflow's own repository. */
export interface GitHub {
  readonly octokit: Octokit;
  readonly repo: { readonly owner: string; readonly repo: string };
  /** The REST requests that the token has left in this hour, as GitHub last said. */
  readonly quota: { remaining: number };
}

export class GitHubError extends CannotRun {
  /** The token lacks a permission. GitHub answers 404 where 403 would reveal something. */
  readonly denied: boolean;

  constructor(
    message: string,
    denied: boolean,
    readonly status?: number,
  ) {
    super(message);
    this.denied = denied;
  }
}

interface Refusal {
  readonly message: string;
  readonly response?: { status: number; headers: Record<string, string | undefined> };
}

const ATTEMPTS = 4;
const TIMEOUT_MS = 30_000;
const LONGEST_WAIT_SECONDS = 120;

export function connect({ apiUrl, owner, repo }: Workflow, token: string): GitHub {
  const silent = (): void => {};
  const log = { debug: silent, info: silent, warn: silent, error: silent };
  const octokit = new Octokit({ auth: token || undefined, baseUrl: apiUrl, userAgent: 'fieldgate', log });
  const quota = { remaining: Infinity };
  octokit.hook.wrap('request', async (request, options) => {
    for (let attempt = 1; ; attempt += 1) {
      try {
        options.request = { ...options.request, signal: AbortSignal.timeout(TIMEOUT_MS) };
        const response = await request(options);
        const { 'x-ratelimit-remaining': remaining, 'x-ratelimit-resource': resource = 'core' } = response.headers;
        if (remaining !== undefined && resource === 'core') quota.remaining = Number(remaining);
        return response;
      } catch (error) {
        const refusal = error as Refusal;
        const wait = rateLimitWait(refusal) ?? faultWait(refusal, options, attempt);
        if (wait === undefined || wait > LONGEST_WAIT_SECONDS || attempt === ATTEMPTS) throw describe(refusal);
        await sleep(wait * 1000);
      }
    }
  });
  return { octokit, repo: { owner, repo }, quota };
}

/** Seconds until a rate limit lifts, if that was the refusal. */
function rateLimitWait({ message, response }: Refusal): number | undefined {
  if (response?.status !== 403 && response?.status !== 429) return undefined;
  const { headers } = response;
  if (headers['retry-after'] !== undefined) return Number(headers['retry-after']) || 0;
  if (headers['x-ratelimit-remaining'] === '0' && headers['x-ratelimit-reset'] !== undefined) {
    return Math.max(Number(headers['x-ratelimit-reset']) - Date.now() / 1000, 0) + 1;
  }
  return response.status === 429 || /rate limit/i.test(message) ? 60 : undefined;
}

/** A POST that failed midway may have been carried out, and repeating it would post twice. A status or a query may be. */
function faultWait(
  { response }: Refusal,
  { method, url }: { method: string; url: string },
  attempt: number,
): number | undefined {
  const isRepeatable = method !== 'POST' || url.includes('/statuses/') || url.endsWith('/graphql');
  return isRepeatable && (response?.status ?? 500) >= 500 ? 2 ** attempt / 4 : undefined;
}

function describe(refusal: Refusal): GitHubError {
  const { message, response } = refusal;
  if (!response) return new GitHubError(`GitHub's API could not be reached: ${message}`, false);
  if (rateLimitWait(refusal) !== undefined) return new GitHubError("GitHub's rate limit is used up", false);
  const denied = response.status === 403 || response.status === 404;
  return new GitHubError(`GitHub answered ${response.status}: ${shortened(message, 200)}`, denied, response.status);
}
