import { gzipSync } from 'node:zlib';
import { isRecord, type Revision, revisionOf } from '../../../shared/tools/helm/record.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import { refOf, SECRET } from '../../../shared/apiserver/meta/object-ref.ts';
import { type JsonObject, stringIn } from '../../../shared/value/json.ts';
import { stringifyJson } from '../../../shared/value/json-text.ts';

/** A release's revisions, the last one first, or why they are not known. */
export async function readHistory(live: LiveSource, namespace: string, name: string): Promise<Revision[] | string> {
  // No object has this name, so the answer tells whether a list would be whole.
  const [coverage] = await live.read([{ ...SECRET, namespace, name: '-' }]);
  if (coverage && 'reason' in coverage) return coverage.reason;
  const secrets = await live.list(SECRET, { namespace, labels: { owner: 'helm', name } });
  return secrets
    .filter((secret) => isRecord(secret) && refOf(secret).namespace === namespace)
    .filter((secret) => stringIn(secret, 'metadata', 'labels', 'name') === name)
    .map(revisionOf)
    .sort((a, b) => b.number - a.number);
}

/** A record with no objects, from which Helm learns the last revision and its values. */
export function madeUpRecord(name: string, namespace: string, version: number, config: JsonObject): JsonObject {
  const chart = { metadata: { name, version: '0.0.0' } };
  const release = { name, namespace, version, config, chart, info: { status: 'deployed' }, manifest: '' };
  return {
    kind: 'Secret',
    type: 'helm.sh/release.v1',
    metadata: { name: `sh.helm.release.v1.${name}.v${version}`, namespace },
    data: { release: Buffer.from(encoded(stringifyJson(release))).toString('base64') },
  };
}

/** A release's JSON as Helm stores it. */
export function encoded(json: string): string {
  return gzipSync(json, { level: 9 }).toString('base64');
}
