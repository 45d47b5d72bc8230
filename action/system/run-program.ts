import { spawn } from 'node:child_process';
import { isatty } from 'node:tty';
import { stopAtExit } from './leftovers.ts';

export interface ProgramOptions {
  readonly cwd?: string;
  /** The whole environment. The default is this process's own. */
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
  readonly timeoutMs?: number;
  readonly maxOutputBytes?: number;
  /** For the program, and for each that it starts. Only Linux enforces it. */
  readonly maxMemoryMib?: number;
}

export interface ProgramResult {
  /** Null if the program was stopped. */
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
  readonly exceeded?: 'time' | 'output' | 'memory';
}

/** The kernel refuses memory beyond the limit. `ulimit` fails only where a lower one holds already. */
const WITH_MEMORY_LIMIT = 'ulimit -c 0; ulimit -d "$0" 2>/dev/null; exec "$@"';
const COMMAND_NOT_FOUND = 127;
/** The last words of a program in Go, and of Jsonnet in C++, that was refused memory. */
const OUT_OF_MEMORY =
  /fatal error: .*(?:out of memory|cannot allocate memory)|pthread_create failed|a memory allocation error|std::bad_alloc/;

/** Runs a program without a shell. Undefined if it is not installed. */
export function runProgram(
  program: string,
  args: readonly string[],
  options: ProgramOptions = {},
): Promise<ProgramResult | undefined> {
  const { cwd, env, input, timeoutMs, maxOutputBytes = Infinity, maxMemoryMib } = options;
  const isCapped = maxMemoryMib !== undefined && process.platform === 'linux';
  // A group of its own lets the program's children be ended with it, but takes away the terminal, where ssh may ask.
  const detached = process.platform !== 'win32' && (maxMemoryMib !== undefined || !isatty(2));
  return new Promise((resolve, reject) => {
    const how = { cwd, env, detached };
    const child = isCapped
      ? spawn('/bin/sh', ['-c', WITH_MEMORY_LIMIT, String(Math.ceil(maxMemoryMib * 1024)), program, ...args], how)
      : spawn(program, args, how);
    const kill = (signal: NodeJS.Signals): void => {
      try {
        if (child.pid !== undefined) process.kill(detached ? -child.pid : child.pid, signal);
      } catch {
        // It has ended already.
      }
    };
    // Git gives up its locks on SIGTERM. Helm goes on rendering.
    const forget = stopAtExit(() => kill(maxMemoryMib === undefined ? 'SIGTERM' : 'SIGKILL'));
    const output: Record<'stdout' | 'stderr', Buffer[]> = { stdout: [], stderr: [] };
    let bytes = 0;
    let exceeded: ProgramResult['exceeded'];
    const stop = (limit: ProgramResult['exceeded']): void => {
      exceeded ??= limit;
      kill('SIGKILL');
      // The program's own children may still hold the pipes.
      child.stdout.destroy();
      child.stderr.destroy();
    };
    const timer = timeoutMs === undefined ? undefined : setTimeout(stop, timeoutMs, 'time');
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].on('data', (chunk: Buffer) => {
        output[stream].push(chunk);
        bytes += chunk.length;
        if (bytes > maxOutputBytes) stop('output');
      });
    }
    // A program that ends without reading its input says so by its status.
    child.stdin.on('error', () => {}).end(input);
    child.on('error', (error: NodeJS.ErrnoException) => (error.code === 'ENOENT' ? resolve(undefined) : reject(error)));
    child.on('close', (status) => {
      clearTimeout(timer);
      forget();
      const [stdout, stderr] = [Buffer.concat(output.stdout).toString(), Buffer.concat(output.stderr).toString()];
      if (isCapped && status !== 0 && OUT_OF_MEMORY.test(stderr)) exceeded ??= 'memory';
      resolve(isCapped && status === COMMAND_NOT_FOUND ? undefined : { status, stdout, stderr, exceeded });
    });
  });
}
