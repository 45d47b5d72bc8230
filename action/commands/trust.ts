import type { TrustRule } from '../../shared/protocol/access.ts';
import type { Connection } from '../cluster/client/connection.ts';

const pathOf = (name: string): string => `/trust-rules/${encodeURIComponent(name)}`;

export function setTrustRule(
  worker: Connection,
  name: string,
  rule: Partial<Omit<TrustRule, 'name'>>,
): Promise<TrustRule> {
  return worker.json({ method: 'PUT', path: pathOf(name), body: rule });
}

export async function listTrustRules(worker: Connection): Promise<TrustRule[]> {
  return (await worker.json<{ rules: TrustRule[] }>({ method: 'GET', path: '/trust-rules' })).rules;
}

export async function removeTrustRule(worker: Connection, name: string): Promise<void> {
  await worker.send({ method: 'DELETE', path: pathOf(name) });
}
