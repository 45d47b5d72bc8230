import { spawn } from 'node:child_process';

export interface ProgramOptions {
  readonly cwd?: string;
  /** The whole environment. The default is this process's own. */
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
  readonly timeoutMs?: number;
  readonly maxOutputBytes?: number;
}

export interface ProgramResult {
  /** Null if the program was stopped. */
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
  readonly exceeded?: 'time' | 'output';
}

/** Runs a program without a shell. Undefined if it is not installed. */
export function runProgram(
  program: string,
  args: readonly string[],
  options: ProgramOptions = {},
): Promise<ProgramResult | undefined> {
  const { cwd, env, input, timeoutMs, maxOutputBytes = Infinity } = options;
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env });
    const output: Record<'stdout' | 'stderr', Buffer[]> = { stdout: [], stderr: [] };
    let bytes = 0;
    let exceeded: ProgramResult['exceeded'];
    const stop = (limit: ProgramResult['exceeded']): void => {
      exceeded ??= limit;
      child.kill('SIGKILL');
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
      const text = (chunks: Buffer[]): string => Buffer.concat(chunks).toString();
      resolve({ status, stdout: text(output.stdout), stderr: text(output.stderr), exceeded });
    });
  });
}
