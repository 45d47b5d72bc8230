import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { CannotRun } from '../../system/cannot-run.ts';

/** Waits until the user's editor has closed the file. `$EDITOR` is a shell command, so it may carry arguments. */
export async function runEditor(file: string): Promise<void> {
  const isWindows = process.platform === 'win32';
  const editor = process.env.EDITOR || process.env.VISUAL || (isWindows ? 'notepad' : 'vi');
  const child = isWindows
    ? spawn(`${editor} "${file}"`, { shell: true, stdio: 'inherit' })
    : spawn('/bin/sh', ['-c', `${editor} "$1"`, 'sh', file], { stdio: 'inherit' });
  // The terminal sends Ctrl-C to this process too, but it is meant for the editor.
  const ignore = (): void => {};
  process.on('SIGINT', ignore);
  try {
    const [status, signal] = (await once(child, 'close')) as [number | null, string | null];
    if (status !== 0) throw new CannotRun(`the editor "${editor}" ended with ${signal ?? `status ${status}`}`);
  } finally {
    process.off('SIGINT', ignore);
  }
}
