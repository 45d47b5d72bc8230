import type { Status } from '../../shared/apiserver/meta/status.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';

export interface ResponseOptions {
  readonly status?: number;
  readonly contentType?: string;
  /** Sent as `Warning` headers, which kubectl prints. */
  readonly warnings?: readonly string[];
}

/** The API server stops at this many characters of warnings, and clients refuse far larger headers. */
const WARNING_BUDGET = 4096;
const LONGEST_WARNING = 1024;

/** Answers with JSON whose integers are exact to int64. */
export function json(value: unknown, options?: ResponseOptions): Response {
  return jsonText(stringifyJson(value), options);
}

/** Answers with text, or a stream of it, that is JSON already. */
export function jsonText(body: string | ReadableStream<Uint8Array>, options: ResponseOptions = {}): Response {
  const { status = 200, contentType = 'application/json', warnings = [] } = options;
  const headers = { 'content-type': contentType, 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };
  const response = new Response(body, { status, headers });
  if (warnings.length > 0) addWarnings(response.headers, warnings);
  return response;
}

export function markdown(text: string): Response {
  return jsonText(text, { contentType: 'text/markdown; charset=utf-8' });
}

export function addWarnings(headers: Headers, warnings: readonly string[]): void {
  let spent = 0;
  for (const warning of new Set(warnings)) {
    const value = warningHeader(warning.slice(0, LONGEST_WARNING));
    spent += value.length;
    if (spent > WARNING_BUDGET) break;
    headers.append('warning', value);
  }
}

/** Asks for the next piece only when the client has taken the last, and stops asking once the client has left. */
export function textStream(pieces: AsyncIterable<string>): ReadableStream<Uint8Array> {
  const iterator = pieces[Symbol.asyncIterator]();
  const encoder = new TextEncoder();
  return new ReadableStream({
    async pull(controller) {
      const piece = await iterator.next();
      if (piece.done) controller.close();
      else controller.enqueue(encoder.encode(piece.value));
    },
    async cancel() {
      await iterator.return?.();
    },
  });
}

/** Answers with a stream of JSON lines, each of which must reach the client as soon as it is written. */
export function eventStream(events: ReadableStream<Uint8Array>, options?: ResponseOptions): Response {
  const response = jsonText(events, options);
  // A compressor would hold events back until its buffer filled.
  response.headers.set('content-encoding', 'identity');
  return response;
}

export function failure(status: Status): Response {
  const response = json(status, { status: status.code });
  const retryAfter = status.details?.retryAfterSeconds;
  if (retryAfter !== undefined) response.headers.set('retry-after', String(retryAfter));
  if (status.code === 401) response.headers.set('www-authenticate', 'Bearer');
  return response;
}

function warningHeader(text: string): string {
  return `299 - "${text.replace(/[^ -~]/g, '?').replace(/["\\]/g, '\\$&')}"`;
}
