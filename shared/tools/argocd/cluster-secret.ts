// Argo CD keeps each cluster's address and credentials in one Secret. A mirror gets the address as facts.
import { LAST_APPLIED, refOf } from '../../apiserver/meta/object-ref.ts';
import { isDigest, isSecret } from '../../release/secret/digest.ts';
import { factsOf, withFacts, withoutFacts } from '../../release/secret/facts.ts';
import { type JsonObject, objectIn, stringIn } from '../../value/json.ts';
import { base64ToText } from '../../value/text/base64.ts';
import type { ClusterAddress } from './application.ts';
import { textEntriesIn } from './fields.ts';

/** What a cluster's Secret says, less its credentials. A value that is not known is left out. */
export interface RegisteredCluster extends ClusterAddress {
  readonly secret: string;
  readonly project?: string;
  readonly labels: JsonObject;
  readonly annotations: JsonObject;
}

export function secretTypeOf(secret: JsonObject): string | undefined {
  return stringIn(secret, 'metadata', 'labels', 'argocd.argoproj.io/secret-type');
}

export function isClusterSecret(object: JsonObject): boolean {
  return secretTypeOf(object) === 'cluster' && isSecret(object);
}

/** Facts stand in only for digests, so a value that the change sets wins. */
export function factIn(secret: JsonObject, key: string): string | undefined {
  const text = stringIn(secret, 'stringData', key) ?? base64ToText(stringIn(secret, 'data', key) ?? '') ?? '';
  return isDigest(text) ? stringIn(factsOf(secret), key) : text;
}

export function registeredCluster(secret: JsonObject): RegisteredCluster {
  const facts = factsOf(secret);
  const [name, server, project] = ['name', 'server', 'project'].map((key) => factIn(secret, key));
  const annotations = textEntriesIn(withoutFacts(secret), 'metadata', 'annotations')
    // kubectl's copy of the manifest holds the credentials.
    .filter(([key]) => key !== LAST_APPLIED)
    .map(([key, text]) => [key, isDigest(text) ? (stringIn(facts, 'annotations', key) ?? text) : text]);
  return {
    secret: refOf(secret).name,
    // Argo CD calls a cluster without a name by its server. Other names often have the form user@cluster.
    name: name && (name === server || name.includes('://')) ? withoutLogin(name) : name,
    server: server && withoutLogin(server),
    project,
    labels: objectIn(secret, 'metadata', 'labels') ?? {},
    annotations: Object.fromEntries(annotations),
  };
}

/** An annotation that only repeats a fact is one too. It would otherwise be known only by its digest. */
export function withClusterFacts(secret: JsonObject): JsonObject {
  const { name, server, project, annotations } = registeredCluster(secret);
  const known = Object.entries({ name, server, project }).filter(([, text]) => text);
  const repeats = Object.entries(annotations).filter(([, text]) => known.some(([, fact]) => fact === text));
  return withFacts(secret, Object.fromEntries([...known, ['annotations', Object.fromEntries(repeats)]]));
}

/** It cuts at the last `@`, since a password may hold a slash or an `@` that nobody escaped. */
export function withoutLogin(address: string): string {
  return address.replace(/^([a-z][a-z\d+.-]*:\/\/)?.*@/is, '$1');
}
