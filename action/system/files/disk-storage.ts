import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isWithin } from './path-pattern.ts';
import type { EntryType, Storage } from './tree.ts';

/** What a shell gives for `<(command)`. */
const PIPE = /^\/dev\/(?:fd|stdin)\b/;

/**
 * The files on disk, less the `hidden` ones. Links outside `root` are the user's own, and are left to the system.
 * The calls are synchronous because many small files are read several times faster that way.
 */
export function diskStorage(
  root: string,
  missingSubmodules: Promise<ReadonlySet<string>>,
  hidden?: ReadonlySet<string>,
): Storage {
  return {
    async typeOf(path) {
      if (hidden?.has(path)) return undefined;
      if ((await missingSubmodules).has(path)) return 'submodule';
      return typeOf(path, path !== root && isWithin(root, path) && !PIPE.test(path) ? lstatSync : statSync);
    },
    list: async (folder) => readdirSync(folder),
    // A pipe may never end, and no signal is heard during a synchronous call.
    read: async (path) => (PIPE.test(path) ? readFile(path) : readFileSync(path)),
    linkTarget: async (path) => readlinkSync(path),
    isSubmodule: (folder) => existsSync(join(folder, '.git')),
  };
}

function typeOf(path: string, stat: typeof statSync): EntryType | undefined {
  try {
    const stats = stat(path, { throwIfNoEntry: false });
    return stats && (stats.isSymbolicLink() ? 'link' : stats.isDirectory() ? 'folder' : 'file');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENAMETOOLONG') return undefined;
    throw error;
  }
}
