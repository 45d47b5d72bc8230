import { ApiError } from '../../shared/apiserver/meta/status.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';
import { identify } from './authenticate.ts';
import type { Caller } from '../access/caller.ts';
import type { AppContext } from './context.ts';
import type { ClusterStore, WatchBatch } from '../store/cluster-store.ts';
import type { Selection } from '../store/records.ts';

const LONGEST_WATCH_SECONDS = 30 * 60;
const POLL_MS = 20_000;
/** Each costs two Durable Object calls, and Cloudflare's free plan gives a request 1,000. Clients then watch anew. */
const MOST_POLLS = 400;

export interface Watched {
  readonly selection: Partial<Selection>;
  readonly resourceVersion: string;
  readonly deadline: number;
}

export interface Poll {
  readonly batch: WatchBatch;
  /** As they are now: a token that has been revoked or has expired meanwhile sees nothing more. */
  readonly caller: Caller;
  /** Nothing happened, and the watch goes on. */
  readonly isIdle: boolean;
  /** It was idle for a whole poll. Only a write shows that the client has left. */
  readonly isSilent: boolean;
}

export function watchDeadline(timeoutSeconds: number | undefined): number {
  return Date.now() + 1000 * Math.min(timeoutSeconds || Infinity, LONGEST_WATCH_SECONDS);
}

/** Asks the catalog for changes until the watch must end. */
export async function* polls(c: AppContext, store: ClusterStore, watched: Watched): AsyncGenerator<Poll> {
  const { selection, deadline } = watched;
  let { resourceVersion } = watched;
  for (let count = 0; count < MOST_POLLS && Date.now() < deadline; count += 1) {
    const asked = Date.now();
    const batch = await store.watch(selection, resourceVersion, Math.min(POLL_MS, deadline - asked));
    const caller = await identify(c);
    const isIdle = batch.events.length === 0 && Date.now() < deadline;
    yield { batch, caller, isIdle, isSilent: isIdle && Date.now() - asked >= POLL_MS };
    resourceVersion = batch.resourceVersion;
  }
}

export async function* endingInStatus(lines: AsyncIterable<string>): AsyncGenerator<string> {
  try {
    yield* lines;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    yield `${stringifyJson({ type: 'ERROR', object: error.status })}\n`;
  }
}
