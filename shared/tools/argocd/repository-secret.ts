// Argo CD keeps each repository's address and credentials in one Secret. A mirror gets the address as facts.
import { isSecret } from '../../release/secret/digest.ts';
import { withFacts } from '../../release/secret/facts.ts';
import type { JsonObject } from '../../value/json.ts';
import { factIn, isClusterSecret, secretTypeOf, withClusterFacts, withoutLogin } from './cluster-secret.ts';

/** A repository, or the start of the addresses that a credential template is for. */
export interface RegisteredRepository {
  readonly url: string;
  /** What a chart's dependency may call it, after an `@`. */
  readonly name?: string;
}

export const REPOSITORY_SECRETS: readonly string[] = ['repository', 'repo-creds'];

/** Undefined if its address is not known. */
export function registeredRepository(secret: JsonObject): RegisteredRepository | undefined {
  const written = factIn(secret, 'url')?.trim();
  if (!written) return undefined;
  const name = factIn(secret, 'name');
  const address = withoutLogin(written).replace(/[?#].*/s, '');
  const isRegistry = factIn(secret, 'enableOCI') === 'true' || factIn(secret, 'type') === 'oci';
  const withScheme = isRegistry ? `oci://${address}` : `ssh://${address.replace(/:\/?/, '/')}`;
  return { url: address.includes('://') ? address : withScheme, ...(name && { name }) };
}

/** Whether it is one of Argo CD's Secrets that a mirror gets facts of. */
export function hasArgoCdFacts(object: JsonObject): boolean {
  return isClusterSecret(object) || (REPOSITORY_SECRETS.includes(secretTypeOf(object) ?? '') && isSecret(object));
}

export function withArgoCdFacts(secret: JsonObject): JsonObject {
  return isClusterSecret(secret) ? withClusterFacts(secret) : withFacts(secret, { ...registeredRepository(secret) });
}
