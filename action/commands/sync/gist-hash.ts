import { createHash } from 'node:crypto';
import { gistOf } from '../../../shared/release/live/gist.ts';
import type { JsonObject } from '../../../shared/value/json.ts';

/** As the Worker gives it for each object that it holds. */
export function gistHash(object: JsonObject): string | undefined {
  const gist = gistOf(object);
  return gist && createHash('sha256').update(gist).digest('hex');
}
