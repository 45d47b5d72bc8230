// Helm's release records are opened only by the client. A Worker gets their facts.
import { gunzipSync } from 'node:zlib';
import {
  factsIn,
  factsOf,
  isConfigMapRecord,
  isRecord,
  recordedObjects,
  type RecordFacts,
  revisionOf,
  withFactsOnly,
} from '../../../shared/tools/helm/record.ts';
import { type JsonObject, objectIn, stringIn } from '../../../shared/value/json.ts';

export interface ReleaseRecord extends RecordFacts {
  /** Only a kubeconfig or a dump gives these. */
  readonly content?: { readonly release: JsonObject; readonly objects: readonly JsonObject[] };
}

const MOST_UNPACKED_BYTES = 64 * 2 ** 20;
/** An upgrade starts from no other. */
const STATUSES_READ = ['deployed', 'failed'];

export function readRecord(secret: JsonObject): ReleaseRecord | undefined {
  const text = Buffer.from(stringIn(secret, 'data', 'release') ?? '', 'base64').toString();
  const release = decoded(text);
  const objects = release && recordedObjects(release);
  return objects ? { ...factsOf(release, objects, text.length), content: { release, objects } } : factsIn(secret);
}

/** An object as it may leave for a mirror. */
export function withoutRecord(object: JsonObject): JsonObject {
  if (isConfigMapRecord(object)) return withFactsOnly(object, undefined);
  if (!isRecord(object)) return object;
  const record = STATUSES_READ.includes(revisionOf(object).status) ? readRecord(object) : undefined;
  return withFactsOnly(object, record);
}

function decoded(text: string): JsonObject | undefined {
  try {
    const json = gunzipSync(Buffer.from(text, 'base64'), { maxOutputLength: MOST_UNPACKED_BYTES });
    return objectIn(JSON.parse(json.toString()) as JsonObject);
  } catch {
    return undefined;
  }
}
