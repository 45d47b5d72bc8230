import { expect } from 'vitest';
import type { Probe } from '../support/probe.ts';
import { duration, print, weighed } from './measure.ts';

/** Runs a command against the mirror, and prints what it took and what Cloudflare would bill. */
export async function metered(probe: Probe, work: string, status: number, ...args: string[]) {
  const { worker } = probe;
  let result: Awaited<ReturnType<typeof weighed>>;
  const usage = await probe.usage(async () => {
    result = await weighed([...args, '--server', worker.url, '--cluster', 'prod'], { env: worker.env });
  });
  expect(result.status, result.stderr).toBe(status);
  const { requests, durableCalls, resourceCalls, rowsRead, rowsWritten } = usage;
  const calls = `${durableCalls} DO calls, ${resourceCalls} to Resources`;
  const rows = `${rowsRead} rows read, ${rowsWritten} written`;
  print(work, duration(result.ms), `client ${result.peakMb} MB`, `${requests} requests`, calls, rows);
  return { ...result, ...usage };
}
