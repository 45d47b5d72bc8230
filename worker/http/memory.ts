import type { Next } from 'hono';
import { LIMITS } from '../../shared/limits.ts';
import { tooLarge } from '../../shared/apiserver/meta/status.ts';
import { Budget } from '../../shared/value/budget.ts';
import { Lease, MemoryPool } from '../platform/memory.ts';
import type { AppContext } from './context.ts';

const MiB = 1024 * 1024;
const requests = new MemoryPool(20 * MiB);

/** What a request holds while it works on a text: the text, its values, and the copies that it sends on. */
const BYTES_PER = { character: 4, node: 100 };
/** An answer this heavy may be a stream, which goes on reading pages. */
const STREAMED_BYTES = 4 * MiB;
/** A client that stops reading must not keep the others waiting. */
const STREAMED_MS = 10_000;

/** Gives the request its lease, as `env.memory`. */
export async function leaseMemory(c: AppContext, next: Next): Promise<void> {
  const lease = new Lease(requests);
  c.env = { ...c.env, memory: lease };
  await next();
  const isWatch = c.res.headers.has('content-encoding');
  if (c.req.method !== 'GET' || isWatch || lease.bytes < STREAMED_BYTES || !c.res.body) return lease.close();
  const timer = setTimeout(() => lease.close(), STREAMED_MS);
  const flush = (): void => {
    clearTimeout(timer);
    lease.close();
  };
  c.res = new Response(c.res.body.pipeThrough(new TransformStream({ flush })), c.res);
}

export function weightOf(characters: number, nodes: number): number {
  return characters * BYTES_PER.character + nodes * BYTES_PER.node;
}

/** The most that JSON or YAML can come to once it is read, without reading it. Throws a 413 for too many lines. */
export function weightOfBody(text: string): number {
  let [lines, nodes] = [0, 0];
  for (let at = 0; at < text.length; at += 1) {
    const character = text[at];
    if (character === '\n' || (character === '\r' && text[at + 1] !== '\n')) lines += 1;
    else if (character === ',' || character === '[' || character === '{') nodes += 1;
    else if (character === '-' && text[at + 1] === ' ') nodes += 1;
  }
  if (lines > LIMITS.requestLines)
    throw tooLarge(`the request body has more than the limit of ${LIMITS.requestLines} lines`);
  const aliases = /[\s[,]\*[\w-]/.test(text) && /\s&[\w-]|[[,]&/.test(text) ? LIMITS.requestNodes : 0;
  return weightOf(text.length, Math.min(lines + nodes + aliases, LIMITS.requestNodes));
}

/** For reading a request's YAML, which may come to that many nodes. */
export function readingBudget(nodes: number): Budget {
  return new Budget({ nodes, documentTokens: LIMITS.documentTokens });
}
