import { randomUUID } from 'node:crypto';
import { buildSync } from 'esbuild';
import { built } from './cli.ts';
import { type TestWorker, useWorker, type WorkerOptions } from './worker.ts';

export interface Fault {
  /** Such as `CATALOG.read`. */
  call: string;
  times: number;
  flags: { retryable?: boolean; overloaded?: boolean };
  /** The call is made, and only its answer is lost. */
  afterwards?: boolean;
}

/** Looks inside a Worker at what local workerd neither limits nor lets fail: calls to Durable Objects, and their rows. */
export class Probe {
  constructor(readonly worker: TestWorker) {}

  /** How often each method was called while `work` ran. */
  async calls(work: () => Promise<unknown>) {
    await this.#order({});
    await work();
    const counts: Record<string, number> = {};
    for (const call of (await this.#order({})).calls) counts[call] = (counts[call] ?? 0) + 1;
    return counts;
  }

  /** What Cloudflare would count while `work` ran. Rows are counted only with the setting METERED. */
  async usage(work: () => Promise<unknown>) {
    await this.#order({});
    await work();
    const { calls, usage } = await this.#order({});
    const resourceCalls = calls.filter((call: string) => call.startsWith('RESOURCE.')).length;
    return { ...usage, durableCalls: calls.length, resourceCalls };
  }

  /** Replaces the faults that were set before. */
  async fail(...faults: Fault[]) {
    await this.#order({ faults });
  }

  async setClockAhead(skewMs: number) {
    await this.#order({ skewMs });
  }

  /** The storage of the Durable Objects whose names fit, of those used since the start and of `resources`. */
  async visit(pattern: string, more: { alarm?: boolean; format?: number; resources?: string[] } = {}): Promise<any[]> {
    return (await this.#order({ visit: pattern, ...more })).found;
  }

  async #order(body: object) {
    return (await this.worker.request('POST', '/probe', { body })).body;
  }
}

export function useProbedWorker(options?: WorkerOptions) {
  const script = built(`probe-${randomUUID()}.js`);
  const entryPoints = ['test/support/probe-entry.ts'];
  const alias = { 'built-worker': built('worker.js') };
  buildSync({ entryPoints, alias, outfile: script, bundle: true, format: 'esm', external: ['cloudflare:workers'] });
  const worker = useWorker({ ...options, script });
  return { worker, probe: new Probe(worker) };
}
