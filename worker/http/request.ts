import type { Next } from 'hono';
import * as v from 'valibot';
import { LIMITS } from '../../shared/limits.ts';
import { ApiError, badRequest, tooLarge } from '../../shared/apiserver/meta/status.ts';
import { DOCUMENTS, DOCUMENTS_PATH } from '../../shared/apiserver/meta/document-kinds.ts';
import type { Json } from '../../shared/value/json.ts';
import { JsonSyntaxError, parseJson } from '../../shared/value/json-text.ts';
import { measureJson } from '../../shared/value/size.ts';
import type { AppContext } from './context.ts';
import { weightOfBody } from './memory.ts';

/** The body, once the isolate has room for what it will be read into. Past `limit` bytes it is a 413. */
export async function readText(c: AppContext, limit: number): Promise<string> {
  const text = await receive(c, limit);
  await c.env.memory?.take(weightOfBody(text) - text.length);
  return text;
}

/** Counts the body as it arrives, since a sender need not declare its length. While it waits, so does the sender. */
async function receive(c: AppContext, limit: number): Promise<string> {
  const refusal = (): Error => tooLarge(`the request body is larger than the limit of ${limit} bytes`);
  if (Number(c.req.header('content-length')) > limit) throw refusal();
  const body: ReadableStream<Uint8Array> | null = c.req.raw.body;
  if (!body) return '';
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let text = '';
  let size = 0;
  for (let chunk = await nextChunk(reader); chunk; chunk = await nextChunk(reader)) {
    size += chunk.byteLength;
    if (size > limit) break;
    await c.env.memory?.take(chunk.byteLength);
    text += decoder.decode(chunk, { stream: true });
  }
  reader.releaseLock();
  if (size > limit) throw refusal();
  return text + decoder.decode();
}

/** A sender that stalls would keep its share of the memory. */
function nextChunk(reader: ReadableStreamDefaultReader<Uint8Array>): Promise<Uint8Array | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(
        new ApiError(408, 'Timeout', `the request body paused beyond the limit of ${LIMITS.stallSeconds} seconds`),
      );
    }, LIMITS.stallSeconds * 1000);
    reader
      .read()
      .then(({ value }) => resolve(value), reject)
      .finally(() => clearTimeout(timer));
  });
}

const DISCARD_MS = 2000;

/**
 * Lets the rest of a refused body arrive, for a moment, and drops it. Closing on a client that is still sending resets
 * its connection, and it would report that in place of the refusal.
 */
export async function discardRefusedBody(c: AppContext, next: Next): Promise<void> {
  await next();
  if (!c.error || !c.req.raw.body || c.req.raw.body.locked) return;
  const options = { preventCancel: true, signal: AbortSignal.timeout(DISCARD_MS) };
  const stalled = new Promise((resolve) => options.signal.addEventListener('abort', resolve));
  await Promise.race([stalled, c.req.raw.body.pipeTo(new WritableStream(), options).catch(() => {})]);
}

export async function readJson(c: AppContext, limit: number): Promise<Json> {
  return jsonBody(await readText(c, limit));
}

/** Refuses JSON that would take too much memory to parse. */
export function requireNodes(json: string, most: number): void {
  if (json.length <= most) return;
  const { nodes, depth } = measureJson(json);
  if (nodes <= most) return;
  if (depth > 2 * LIMITS.nesting) throw badRequest(`nesting is deeper than the limit of ${LIMITS.nesting} levels`);
  throw tooLarge(`the request holds more than the limit of ${most} nodes`);
}

/** `envelope` is the nesting that a wrapper, such as a List, adds around objects. */
export function jsonBody(text: string, nodes: number = LIMITS.objectNodes, envelope = 0): Json {
  requireNodes(text, nodes);
  try {
    return parseJson(text, envelope);
  } catch (error) {
    throw error instanceof JsonSyntaxError ? badRequest(`the request body cannot be read: ${error.message}`) : error;
  }
}

/** The Content-Type without its parameters. */
export function mediaType(c: AppContext): string {
  return (c.req.header('content-type') ?? '').replace(/;.*/, '').trim().toLowerCase();
}

/** Checks a body or a query. The 400 names the place and what was expected, never what was found there. */
export function validated<S extends v.GenericSchema>(schema: S, input: unknown, what: string): v.InferOutput<S> {
  const result = v.safeParse(schema, input, { abortEarly: true, message: describeIssue });
  if (result.success) return result.output;
  const path = v.getDotPath(result.issues[0]);
  throw badRequest(`${what} is not valid: ${path ? `${path}: ` : ''}${result.issues[0].message}`);
}

function describeIssue({ type, expected, received }: v.BaseIssue<unknown>): string {
  if (expected === 'never') return 'is not a known field';
  if (received === 'undefined') return 'is required';
  return `expected ${expected ?? `a valid ${type}`}`;
}

const CLUSTER_NAME = /^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$/;

/** The `{cluster}` of the route, or the name under which plain documents are kept. */
export function clusterOf(c: AppContext): string {
  if (c.req.path.startsWith(`${DOCUMENTS_PATH}/`)) return DOCUMENTS;
  const cluster = c.req.param('cluster') ?? '';
  if (CLUSTER_NAME.test(cluster)) return cluster;
  throw badRequest(
    'a cluster name is at most 100 letters, digits, ".", "_" and "-", and starts with a letter or digit',
  );
}
