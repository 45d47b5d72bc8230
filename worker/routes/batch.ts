import { describeRef, refOf } from '../../shared/apiserver/meta/object-ref.ts';
import { tooLarge } from '../../shared/apiserver/meta/status.ts';
import { LIMITS } from '../../shared/limits.ts';
import { type Json, type JsonObject, listIn, withIn } from '../../shared/value/json.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';
import type { AppContext } from '../http/context.ts';
import { jsonBody, readText } from '../http/request.ts';
import { exceedsBytes, requireObjectShape } from '../store/state.ts';

/** The levels that a request, its list and a record add around an object. */
const ENVELOPE = 3;
/** Baselines and managedFields hold an object's values further down than the object does. */
const RECORD_ENVELOPE = 12;

/** A JSON body whose lists at `keys` together hold no more than a batch may. */
export async function readBatch(c: AppContext, ...keys: string[]): Promise<Json> {
  const body = jsonBody(await readText(c, LIMITS.batchBytes), LIMITS.requestNodes, ENVELOPE);
  requireBatchSize(keys.reduce((count, key) => count + listIn(body, key).length, 0));
  return body;
}

/** A batch of an export's records. */
export async function readRecords(c: AppContext): Promise<Json> {
  const body = jsonBody(await readText(c, LIMITS.batchBytes), LIMITS.restoreNodes, RECORD_ENVELOPE);
  requireBatchSize(listIn(body, 'records').length);
  return body;
}

export function requireBatchSize(count: number): void {
  if (count <= LIMITS.batchObjects) return;
  throw tooLarge(`the request holds ${count} objects, over the limit of ${LIMITS.batchObjects} objects in a batch`);
}

/** The server's own record of owners is no part of what it limits. */
export function requireObjectSize(object: JsonObject): void {
  const content = withIn(object, ['metadata', 'managedFields'], undefined);
  const what = describeRef(refOf(object));
  if (exceedsBytes(stringifyJson(content), LIMITS.objectBytes))
    throw tooLarge(`${what} is larger than the limit of ${LIMITS.objectBytes} bytes`);
  requireObjectShape(content, what);
}
