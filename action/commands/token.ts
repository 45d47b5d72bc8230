import { timestamp } from '../../shared/apiserver/meta/write-request.ts';
import type { Grant, TokenRecord } from '../../shared/protocol/access.ts';
import type { Connection } from '../cluster/client/connection.ts';

export interface NewToken extends Partial<Grant> {
  readonly name: string;
  /** Left out, the token lasts until it is revoked. */
  readonly lifetimeSeconds?: number;
}

export function createToken(
  worker: Connection,
  { lifetimeSeconds, ...token }: NewToken,
): Promise<TokenRecord & { token: string }> {
  const expiresAt = lifetimeSeconds && timestamp(Date.now() + lifetimeSeconds * 1000);
  return worker.json({ method: 'POST', path: '/tokens', body: { ...token, expiresAt }, once: true });
}

export async function listTokens(worker: Connection): Promise<TokenRecord[]> {
  return (await worker.json<{ tokens: TokenRecord[] }>({ method: 'GET', path: '/tokens' })).tokens;
}

export async function revokeToken(worker: Connection, name: string): Promise<void> {
  await worker.send({ method: 'DELETE', path: `/tokens/${encodeURIComponent(name)}` });
}
