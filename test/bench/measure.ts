import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { built, run, type RunOptions, scratchFolder } from '../support/cli.ts';

/** How often a whole process is run for one median. */
export const RUNS = Number(process.env.FIELDGATE_BENCH_RUNS ?? 5);

/** workerd puts a Durable Object to sleep after 10 idle seconds. */
export const idle = () => setTimeout(15_000);

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function time(work: () => unknown) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Each contender's median in milliseconds. They take turns, so that a busy moment falls on all alike. */
export async function race<Name extends string>(
  rounds: number,
  contenders: Record<Name, (round: number) => unknown>,
  before?: () => Promise<void>,
) {
  const times = Object.entries<(round: number) => unknown>(contenders).map(([name, work]) => ({
    name,
    work,
    ms: [] as number[],
  }));
  for (let round = 0; round < rounds; round += 1) {
    await before?.();
    for (const { work, ms } of times) ms.push(await time(() => work(round)));
  }
  return Object.fromEntries(times.map(({ name, ms }) => [name, median(ms)])) as Record<Name, number>;
}

export const duration = (ms: number) =>
  ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${Number(ms.toPrecision(3))} ms`;
export const ratio = (a: number, b: number) => `${(a / b).toFixed(a / b < 3 ? 2 : 1)}x`;

export function print(work: string, ...figures: string[]) {
  process.stdout.write(`\n${work.padEnd(56)}${figures.join(' | ')}`);
}

export function fileWith(name: string, text: string) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, text);
  return path;
}

const SAY_PEAK = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

/** Runs the command line, and also gives its time and its peak memory. */
export async function weighed(args: string[], options: RunOptions) {
  const start = performance.now();
  const result = await run(process.execPath, ['--import', SAY_PEAK, built('cli.js'), ...args], options);
  const peakMb = Math.round(Number(/(\d+)\n$/.exec(result.stderr)?.[1]) / 1024);
  return { ...result, ms: performance.now() - start, peakMb };
}
