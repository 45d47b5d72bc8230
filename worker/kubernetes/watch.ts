import { ApiError } from '../../shared/api/status.ts';
import type { JsonObject } from '../../shared/value/json.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';
import { identify } from '../access/authenticate.ts';
import type { Caller } from '../access/caller.ts';
import type { AppContext } from '../env.ts';
import { eventStream, textStream } from '../http/response.ts';
import type { WatchEvent } from '../store/cluster-store.ts';
import { flag, startOptions, wholeNumber } from './options.ts';
import { presentation } from './presentation.ts';
import { type Selected, select } from './selection.ts';
import type { Target } from './target.ts';

const LONGEST_WATCH_SECONDS = 30 * 60;
const POLL_MS = 20_000;
/** Each costs two Durable Object calls, and Cloudflare's free plan gives a request 1,000. Clients then watch anew. */
const MOST_POLLS = 400;

const line = (type: string, object: unknown): string => `${stringifyJson({ type, object })}\n`;

export async function watch(c: AppContext, target: Target): Promise<Response> {
  const { store, type } = target;
  const selected = select(c, target);
  const shown = presentation(c, target);
  const deadline = Date.now() + 1000 * Math.min(wholeNumber(c, 'timeoutSeconds') || Infinity, LONGEST_WATCH_SECONDS);
  const from = startOptions(c, 'watch').version;
  const streamsList = flag(c, 'sendInitialEvents');
  const sendsPresent = streamsList || (!from && c.req.query('sendInitialEvents') === undefined);
  const listed = from && !streamsList ? undefined : await store.list(selected.selection);
  const bookmark = (metadata: JsonObject): string =>
    line('BOOKMARK', { kind: type.kind, apiVersion: type.apiVersion, metadata });

  async function* lines(): AsyncGenerator<string> {
    let resourceVersion = listed?.resourceVersion ?? String(from);
    for await (const object of (sendsPresent && listed?.objects) || []) {
      if (selected.includes(object, c.var.caller)) yield line('ADDED', shown.alone(object));
    }
    if (streamsList) yield bookmark({ resourceVersion, annotations: { 'k8s.io/initial-events-end': 'true' } });

    for (let polls = 0; polls < MOST_POLLS && Date.now() < deadline; polls += 1) {
      const asked = Date.now();
      const batch = await store.watch(selected.selection, resourceVersion, Math.min(POLL_MS, deadline - asked));
      // A token that has been revoked or has expired meanwhile sees nothing more.
      const caller = await identify(c);
      const events = batch.events.flatMap((event) => seenAs(event, selected, caller) ?? []);
      for (const event of events) yield line(event.type, shown.alone(event.object));
      resourceVersion = batch.resourceVersion;
      const idle = batch.events.length === 0 && Date.now() < deadline;
      // An object's own resourceVersion is no place in the catalog's sequence, so clients need the bookmark to resume.
      if (flag(c, 'allowWatchBookmarks') && (idle || events.length > 0)) yield bookmark({ resourceVersion });
      // Only a write shows that the client has left.
      else if (idle && Date.now() - asked >= POLL_MS) yield ' ';
    }
  }
  return eventStream(textStream(endingInStatus(lines())));
}

/** An object that comes to fit the selectors is added, as far as this watch can see, and one that ceases to is deleted. */
function seenAs(
  { type, object, previous }: WatchEvent,
  selected: Selected,
  caller: Caller,
): Pick<WatchEvent, 'type' | 'object'> | undefined {
  const fits = selected.includes(object, caller);
  if (type !== 'MODIFIED' || !previous || selected.includes(previous, caller) === fits)
    return fits ? { type, object } : undefined;
  return fits ? { type: 'ADDED', object } : { type: 'DELETED', object: previous };
}

async function* endingInStatus(lines: AsyncIterable<string>): AsyncGenerator<string> {
  try {
    yield* lines;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    yield line('ERROR', error.status);
  }
}
