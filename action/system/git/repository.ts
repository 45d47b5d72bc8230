import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CannotRun } from '../cannot-run.ts';
import { type ProgramResult, runProgram } from '../run-program.ts';

/** The top of the work tree that holds this path, which need not exist. */
export function findRepository(path: string): string | undefined {
  if (existsSync(join(path, '.git'))) return path;
  return dirname(path) === path ? undefined : findRepository(dirname(path));
}

/** The commit that a revision names. */
export async function resolveCommit(root: string, revision: string): Promise<string> {
  const result = await runGit(root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`]);
  if (result.status === 0 && /^[\da-f]+\n$/.test(result.stdout)) return result.stdout.trim();
  if (result.stderr.startsWith('fatal:') && !result.stderr.includes('only has')) throw failure(result);
  throw new CannotRun(`the base "${revision}" is no commit of this repository${await fetchAdvice(root)}`);
}

/** The last commit that a revision's tip shares with HEAD: where the change branched off. */
export async function mergeBase(root: string, tip: string, revision: string): Promise<string> {
  const result = await runGit(root, ['merge-base', tip, 'HEAD']);
  if (result.status === 0) return result.stdout.trim();
  if (result.status !== 1) throw failure(result);
  throw new CannotRun(`the base "${revision}" shares no commit with HEAD${await fetchAdvice(root)}`);
}

async function fetchAdvice(root: string): Promise<string> {
  const isShallow = (await runGit(root, ['rev-parse', '--is-shallow-repository'])).stdout.startsWith('true');
  return isShallow ? '. The clone is shallow: fetch the base and its history, as with git fetch --unshallow' : '';
}

/** The files on disk that differ from a commit, untracked ones included. A rename counts under both names. */
export async function changedFiles(root: string, commit: string): Promise<string[]> {
  const [changed, untracked] = await Promise.all([
    gitOutput(root, [
      'diff',
      '--name-only',
      '-z',
      '--no-renames',
      '--no-ext-diff',
      '--no-relative',
      '--ignore-submodules=none',
      commit,
      '--',
    ]),
    gitOutput(root, ['ls-files', '-z', '--others', '--exclude-standard']),
  ]);
  return pathsIn(root, changed + untracked);
}

/** The tracked files that hold one of these texts as whole words. */
export async function filesContaining(root: string, texts: readonly string[]): Promise<string[]> {
  const result = await runGit(root, ['grep', '--no-color', '-l', '-z', '-w', '-F', '-f', '-'], texts.join('\n'));
  if (result.status !== 0 && result.status !== 1) throw failure(result);
  return pathsIn(root, result.stdout);
}

function pathsIn(root: string, list: string): string[] {
  return list
    .split('\0')
    .filter(Boolean)
    .map((path) => join(root, path.replace(/\/$/, '')));
}

export async function gitOutput(root: string, args: readonly string[]): Promise<string> {
  const result = await runGit(root, args);
  if (result.status !== 0) throw failure(result);
  return result.stdout;
}

export async function runGit(root: string, args: readonly string[], input?: string): Promise<ProgramResult> {
  const result = await runProgram('git', args, { cwd: root, input });
  if (!result) throw new CannotRun('comparing with a base needs git, which is not installed');
  return result;
}

function failure({ stderr }: ProgramResult): CannotRun {
  return new CannotRun(`git failed: ${stderr.trim().replace(/^fatal: /, '')}`);
}

/** The ignored files, and the folders that hold nothing else. */
export async function ignoredPaths(root: string): Promise<Set<string>> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  return new Set(pathsIn(root, await gitOutput(root, args)));
}
