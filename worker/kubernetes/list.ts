import * as v from 'valibot';
import { refOf } from '../../shared/apiserver/meta/object-ref.ts';
import { ApiError } from '../../shared/apiserver/meta/status.ts';
import type { JsonObject } from '../../shared/value/json.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';
import type { AppContext } from '../http/context.ts';
import { continueToken, readContinueToken } from '../http/continue-token.ts';
import { jsonText, textStream } from '../http/response.ts';
import { startOptions, wholeNumber } from './options.ts';
import { type Presentation, presentation } from './presentation.ts';
import { select } from './selection.ts';
import type { RequestInfo } from './request-info.ts';

/** A list up to this long is sent whole, so that a failure can still be a Status. A longer one is streamed. */
const CHUNK_CHARACTERS = 1024 * 1024;

/** The first page's resourceVersion, and the last object that the caller was shown. */
const Cursor = v.object({ resourceVersion: v.string(), namespace: v.string(), name: v.string() });
type Cursor = v.InferOutput<typeof Cursor>;

export interface Listing {
  readonly resourceVersion: string;
  readonly objects: AsyncIterable<JsonObject>;
}

/**
 * The selected objects, from the `continue` token on. Later pages show later states than the first, but all carry
 * its resourceVersion, so a watch from there misses nothing.
 */
export async function openListing(c: AppContext, info: RequestInfo): Promise<Listing> {
  const selected = select(c, info);
  const { version, exact } = startOptions(c, 'list');
  const token = c.req.query('continue');
  const cursor = token ? readContinueToken(Cursor, token) : undefined;
  const listed = await info.store.list(selected.selection, cursor);
  if (exact && String(version) !== listed.resourceVersion) {
    throw new ApiError(410, 'Expired', 'only the present state can be listed');
  }
  async function* objects(): AsyncGenerator<JsonObject> {
    for await (const object of listed.objects) if (selected.includes(object, c.var.caller)) yield object;
  }
  return { resourceVersion: cursor?.resourceVersion ?? listed.resourceVersion, objects: objects() };
}

export async function list(c: AppContext, info: RequestInfo): Promise<Response> {
  const limit = wholeNumber(c, 'limit') || Infinity;
  const shown = presentation(c, info);
  const chunks = listText(await openListing(c, info), shown, limit);
  const first = await chunks.next();
  if (first.done) return jsonText(first.value);
  async function* whole(): AsyncGenerator<string> {
    yield first.value;
    yield yield* chunks;
  }
  return jsonText(textStream(whole()));
}

/** Yields each full chunk and returns the rest. The metadata comes last, when it is known whether there is more. */
async function* listText(
  { resourceVersion, objects }: Listing,
  shown: Presentation,
  limit: number,
): AsyncGenerator<string, string> {
  let text = `${stringifyJson(shown.frame).slice(0, -1)},"${shown.entriesKey}":[`;
  let count = 0;
  let last: JsonObject | undefined;
  let next: string | undefined;
  for await (const object of objects) {
    if (last && count === limit) {
      next = continueAfter(last, resourceVersion);
      break;
    }
    text += `${last ? ',' : ''}${stringifyJson(shown.entry(object))}`;
    count += 1;
    last = object;
    if (text.length < CHUNK_CHARACTERS) continue;
    yield text;
    text = '';
  }
  return `${text}],"metadata":${stringifyJson({ resourceVersion, continue: next })}}`;
}

export function continueAfter(last: JsonObject, resourceVersion: string): string {
  const { namespace, name } = refOf(last);
  return continueToken({ resourceVersion, namespace, name } satisfies Cursor);
}
