import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from 'jose';
import * as v from 'valibot';
import { ApiError, unauthorized } from '../../shared/apiserver/meta/status.ts';
import { timestamp } from '../../shared/apiserver/meta/write-request.ts';
import type { Identity } from '../../shared/protocol/access.ts';
import type { Env } from '../platform/env.ts';
import { askControl } from './control-client.ts';
import { grantsFor, WorkflowClaims } from './trust-rule.ts';

const GITHUB_ISSUER = 'https://token.actions.githubusercontent.com';
const CLOCK_TOLERANCE_SECONDS = 30;
const ISSUER_TIMEOUT_MS = 5000;
/** An unknown key id has the keys fetched again, at most this often. */
const REFETCH_MS = 1000;

const keySets = new Map<string, JWTVerifyGetKey>();

/** Who a GitHub OIDC token speaks for, and what the trust rules give them. */
export async function identifyWorkflow(env: Env, origin: string, token: string): Promise<Identity> {
  const rules = await askControl(env, (control) => control.trustRules());
  if (rules.length === 0)
    throw unauthorized('this Worker trusts no workflow yet: add a rule with `fieldgate trust set`');

  const issuer = env.FIELDGATE_OIDC_ISSUER || GITHUB_ISSUER;
  const audience = env.FIELDGATE_OIDC_AUDIENCE || origin;
  const claims = v.safeParse(WorkflowClaims, await verify(token, issuer, audience));
  if (!claims.success) throw unauthorized(`the OIDC token lacks the "${v.getDotPath(claims.issues[0])}" claim`);

  const { repository, repository_id, ref, event_name, environment, exp } = claims.output;
  const grants = grantsFor(claims.output, rules);
  if (grants.length > 0) return { name: `github:${repository}`, grants, expiresAt: timestamp(exp * 1000) };
  const run = `repository id ${repository_id}, ref ${ref}, event ${event_name}, environment ${environment ?? '(none)'}`;
  throw unauthorized(`no trust rule matches this workflow run: ${run}`);
}

async function verify(token: string, issuer: string, audience: string): Promise<JWTPayload> {
  const options = { issuer, audience, algorithms: ['RS256'], clockTolerance: CLOCK_TOLERANCE_SECONDS };
  const keyFor: JWTVerifyGetKey = (header, jws) => signingKey(issuer, header, jws);
  try {
    return (await jwtVerify(token, keyFor, options)).payload;
  } catch (error) {
    if (!(error instanceof errors.JOSEError)) throw error;
    const wrongAudience = error instanceof errors.JWTClaimValidationFailed && error.claim === 'aud';
    throw unauthorized(
      `the OIDC token was refused: ${wrongAudience ? `its audience must be ${audience}` : error.message}`,
    );
  }
}

/** An issuer that cannot be reached is no fault of the token's: the caller is told to try again. */
async function signingKey(
  issuer: string,
  ...token: Parameters<JWTVerifyGetKey>
): Promise<Awaited<ReturnType<JWTVerifyGetKey>>> {
  try {
    const keys = keySets.get(issuer) ?? (await discoverKeys(issuer));
    keySets.set(issuer, keys);
    return await keys(...token);
  } catch (error) {
    if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys) throw error;
    const message = `the signing keys of ${issuer} could not be fetched`;
    throw new ApiError(503, 'ServiceUnavailable', message, { retryAfterSeconds: 1 });
  }
}

async function discoverKeys(issuer: string): Promise<JWTVerifyGetKey> {
  const response = await fetch(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`, {
    redirect: 'manual',
    signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS),
  });
  const { jwks_uri } = v.parse(v.object({ issuer: v.literal(issuer), jwks_uri: v.string() }), await response.json());
  return createRemoteJWKSet(new URL(jwks_uri), { cooldownDuration: REFETCH_MS, timeoutDuration: ISSUER_TIMEOUT_MS });
}
