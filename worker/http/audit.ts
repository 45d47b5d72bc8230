import type { Next } from 'hono';
import { ApiError } from '../../shared/api/status.ts';
import type { Caller } from '../access/caller.ts';
import type { AppContext } from '../env.ts';

/** What a write touched: names and counts, never a value. */
export type AuditNote = Readonly<Record<string, string | number | boolean | undefined>>;

/** Marks the request as a write, so that it is logged whatever comes of it, and adds to its line. */
export function audit(c: AppContext, note: AuditNote = {}): void {
  c.set('audit', { ...c.get('audit'), ...note });
}

const REFUSALS: ReadonlySet<number> = new Set([400, 401, 403, 405, 413, 415, 429]);

/** Logs one JSON line for each write, refusal and fault. Error messages stay out, since they can quote a value. */
export async function auditLog(c: AppContext, next: Next): Promise<void> {
  await next();
  const { error, res } = c;
  const note = c.get('audit');
  if (!note && !REFUSALS.has(res.status) && res.status < 500) return;
  const caller = c.get('caller') as Caller | undefined;
  const line = {
    time: new Date().toISOString(),
    event: res.status >= 500 ? 'fault' : error ? 'refusal' : 'write',
    caller: caller?.identity.name ?? 'anonymous',
    address: c.req.header('cf-connecting-ip'),
    method: c.req.method,
    path: c.req.path,
    status: res.status,
    ...(error && (error instanceof ApiError ? { reason: error.status.reason } : describeFault(error))),
    ...note,
  };
  console.log(JSON.stringify(line));
}

function describeFault({ name, message, stack = '' }: Error): { error: string; stack: string[] } {
  // The platform reports in plain Errors. JavaScript's own kinds, such as SyntaxError, quote their input.
  const frames = stack.slice(stack.indexOf(message) + message.length).match(/(?<=^ +at ).*/gm);
  return { error: name === 'Error' ? message : name, stack: frames ?? [] };
}
