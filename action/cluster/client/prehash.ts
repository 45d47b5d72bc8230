import { refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { PrehashKeys, PrehashKeysRequest } from '../../../shared/protocol/prehash.ts';
import { digestSecret, isSecret } from '../../../shared/release/secret/digest.ts';
import { prehashMac } from '../../../shared/release/secret/prehash.ts';
import { batches } from '../../../shared/value/batches.ts';
import type { JsonObject } from '../../../shared/value/json.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { UPLOAD, type WorkerClient } from './worker-client.ts';

/**
 * Objects as they may be sent to a route: with a prehash in place of each value of a Secret. No key is kept, since a
 * Worker that has lost its storage has other keys.
 */
export async function prehashed(
  objects: readonly JsonObject[],
  client: WorkerClient,
  { route, signal }: { route: '/sync' | '/digest'; signal?: AbortSignal },
): Promise<JsonObject[]> {
  const done = new Map<JsonObject, JsonObject>();
  for (const secrets of batches(objects.filter(isSecret), UPLOAD.objects)) {
    const body: PrehashKeysRequest = {
      secrets: secrets.map(refOf).map(({ namespace, name }) => ({ namespace, name })),
    };
    const { keys } = await client.ask<PrehashKeys>({ method: 'POST', path: `${route}/keys`, body, signal });
    for (const [index, secret] of secrets.entries()) {
      const key = keys[index];
      if (key === undefined) throw new CannotRun(`${client.connection.server} left a Secret without a key`);
      done.set(secret, await digestSecret(secret, prehashMac(key)));
    }
  }
  return objects.map((object) => done.get(object) ?? object);
}
