import type { Next } from 'hono';
import { ApiError } from '../../shared/apiserver/meta/status.ts';
import type { Caller } from '../access/caller.ts';
import type { AppContext, AuditNote } from './context.ts';

/** Marks the request as a write, so that it is logged whatever comes of it, and adds to its line. */
export function audit(c: AppContext, note: AuditNote = {}): void {
  c.set('audit', { ...c.get('audit'), ...note });
}

const REFUSALS: ReadonlySet<number> = new Set([400, 401, 403, 413, 429]);
const LONGEST_TEXT = 1000;

/** Logs one JSON line for each write, refusal and fault. Error messages stay out, since they can quote a value. */
export async function auditLog(c: AppContext, next: Next): Promise<void> {
  await next();
  const { error, res } = c;
  const note = c.get('audit');
  const isRefusedWrite = error && c.req.method !== 'GET' && c.req.query('dryRun') === undefined;
  if (!note && !isRefusedWrite && !REFUSALS.has(res.status) && res.status < 500) return;
  const caller = c.get('caller') as Caller | undefined;
  const line = {
    time: new Date().toISOString(),
    event: !error ? 'write' : isFault(error) ? 'fault' : 'refusal',
    caller: caller?.identity.name ?? 'anonymous',
    address: c.req.header('cf-connecting-ip'),
    method: c.req.method,
    path: c.req.path,
    status: res.status,
    ...(error && (error instanceof ApiError ? { reason: error.status.reason } : describeFault(error))),
    ...note,
  };
  console.log(JSON.stringify(line, shortened));
}

/** As in Kubernetes, an apply that does not fit its schema is a 500, yet nothing is wrong with the Worker. */
function isFault(error: Error): boolean {
  return !(error instanceof ApiError) || error.status.code === 503;
}

function shortened(_key: string, value: unknown): unknown {
  return typeof value === 'string' && value.length > LONGEST_TEXT ? `${value.slice(0, LONGEST_TEXT)}...` : value;
}

function describeFault({ name, message, stack = '' }: Error): { error: string; stack: string[] } {
  // The platform reports in plain Errors. JavaScript's own kinds, such as SyntaxError, quote their input.
  const frames = stack.slice(stack.indexOf(message) + message.length).match(/(?<=^ +at ).*/gm);
  return { error: name === 'Error' ? message : name, stack: frames ?? [] };
}
