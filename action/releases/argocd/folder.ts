import { join, resolve } from 'node:path';
import { isWithin } from '../../system/files/path-pattern.ts';

/** The folder that a source's path names. Undefined if it leads out of the repository. */
export function folderAt(root: string, path: string): string | undefined {
  const folder = resolve(join(root, path));
  return isWithin(root, folder) ? folder : undefined;
}
