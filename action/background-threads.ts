import { readdirSync } from 'node:fs';
import { availableParallelism, getPriority, setPriority } from 'node:os';

const NICER_BY = 10;
const NICEST = 19;

/**
 * Node gives V8 four threads to compile on, however few cores there are. On a small runner they keep the main thread
 * waiting for a fifth of a long check, unless they give way to it.
 */
export function letBackgroundThreadsGiveWay(): void {
  // Only Linux has a priority for each thread.
  if (process.platform !== 'linux') return;
  try {
    const threads = readdirSync('/proc/self/task').map(Number);
    // A /proc of another PID namespace would name other processes.
    if (!threads.includes(process.pid) || threads.length <= availableParallelism()) return;
    const priority = Math.min(getPriority() + NICER_BY, NICEST);
    for (const thread of threads) if (thread !== process.pid) setPriority(thread, priority);
  } catch {
    // A sandbox may allow neither, which costs only time.
  }
}
