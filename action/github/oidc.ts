import { getIDToken } from '@actions/core';
import { CannotRun } from '../system/cannot-run.ts';
import type { TokenProvider } from '../cluster/client/connection.ts';
import { isFromFork, type Workflow } from './workflow.ts';

/** GitHub's tokens last about five minutes, and a sync can take longer. */
const RENEW_AFTER_MS = 120_000;

/** Signs in as the workflow. Nothing is asked of GitHub until the Worker is needed. */
export function oidcTokens(server: string, workflow: Workflow): TokenProvider {
  let current: { token: Promise<string>; askedAt: number } | undefined;
  return () => {
    if (!current || Date.now() - current.askedAt > RENEW_AFTER_MS) {
      current = { token: requestToken(server, workflow), askedAt: Date.now() };
    }
    return current.token;
  };
}

async function requestToken(server: string, workflow: Workflow): Promise<string> {
  if (!process.env.ACTIONS_ID_TOKEN_REQUEST_URL) {
    throw new CannotRun(
      isFromFork(workflow)
        ? 'a pull request from a fork gets no secrets and no OIDC token, so it cannot read the Worker: check it against a `live` file, or on pull_request_target, which a public repository must first allow in an Actions policy'
        : 'there is no token for the Worker: give the job the permission `id-token: write`, or set the input `token`',
    );
  }
  try {
    return await getIDToken(new URL(server).origin);
  } catch (error) {
    throw new CannotRun(`GitHub gave no OIDC token: ${(error as Error).message.replace(/\s+/g, ' ')}`);
  }
}
