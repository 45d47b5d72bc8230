import { ApiError } from '../../shared/apiserver/meta/status.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Env } from '../platform/env.ts';

const MINUTE = 60_000;

// Each isolate counts on its own: a shared count would cost every request a call to one Durable Object.
const counts = new Map<string, number>();
let minuteEnds = 0;

/** Throws a 429 if that sender has used up this minute's requests. */
export function refuseIfOverRate(env: Env, sender: string): void {
  const now = Date.now();
  if (now >= minuteEnds) {
    counts.clear();
    minuteEnds = now + MINUTE;
  }
  const limit = Number(env.FIELDGATE_RATE_LIMIT || LIMITS.requestsPerMinute);
  if (!(limit >= 1)) throw new ApiError(500, 'InternalError', 'FIELDGATE_RATE_LIMIT must be a positive number');
  if ((counts.get(sender) ?? 0) < limit) return;
  const message = `${sender} is over the limit of ${limit} requests a minute (FIELDGATE_RATE_LIMIT)`;
  throw new ApiError(429, 'TooManyRequests', message, { retryAfterSeconds: Math.ceil((minuteEnds - now) / 1000) });
}

export function countRequest(sender: string): void {
  counts.set(sender, (counts.get(sender) ?? 0) + 1);
}
