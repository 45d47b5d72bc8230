import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { runGit } from './repository.ts';

export function isCheckedOut(submodule: string): boolean {
  return existsSync(join(submodule, '.git'));
}

export async function holdsCommit(submodule: string, commit: string): Promise<boolean> {
  return isCheckedOut(submodule) && (await runGit(submodule, ['cat-file', '-e', `${commit}^{commit}`])).status === 0;
}

/** Whether a submodule's files are still those of the base, although the index has moved it. */
export async function isLeftBehind(root: string, submodule: string, recorded: string, base: string): Promise<boolean> {
  if (!isCheckedOut(submodule)) return false;
  const onDisk = (await runGit(submodule, ['rev-parse', 'HEAD'])).stdout.trim();
  if (onDisk === recorded) return false;
  const entry = await runGit(root, ['--literal-pathspecs', 'ls-tree', base, '--', submodule]);
  return entry.stdout.startsWith(`160000 commit ${onDisk}`);
}
