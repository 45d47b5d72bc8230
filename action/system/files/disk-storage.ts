import { type Dirent, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { isWithin } from './path-pattern.ts';
import type { EntryType, Storage } from './tree.ts';

/** What a shell gives for `<(command)`. */
const PIPE = /^\/dev\/(?:fd|stdin)\b/;

/** A folder's entries, by their names in lower case. */
type Listing = ReadonlyMap<string, Dirent>;

/**
 * The files on disk. Links outside `root` are the user's own, and are left to the system.
 * The calls are synchronous because many small files are read several times faster that way.
 */
export function diskStorage(root: string, missingSubmodules: Promise<ReadonlySet<string>>): Storage {
  const listings = new Map<string, Listing | undefined>();
  let missing: ReadonlySet<string> | undefined;
  const listingOf = (folder: string): Listing | undefined => {
    if (!listings.has(folder)) listings.set(folder, readListing(folder));
    return listings.get(folder);
  };
  return {
    async typeOf(path) {
      if ((missing ??= await missingSubmodules).has(path)) return 'submodule';
      const isInside = path !== root && isWithin(root, path) && !PIPE.test(path);
      const listing = isInside ? listingOf(dirname(path)) : undefined;
      const name = basename(path);
      const entry = listing?.get(name.toLowerCase());
      if (entry?.name === name) return typeOf(entry);
      // Some file systems find a name in another case, or in another form of Unicode.
      if (listing && !entry && /^[ -~]*$/.test(name)) return undefined;
      const stats = (isInside ? lstatSync : statSync)(path, { throwIfNoEntry: false });
      return stats && typeOf(stats);
    },
    list: async (folder) => readdirSync(folder),
    read: async (path) => readFileSync(path),
    linkTarget: async (path) => readlinkSync(path),
  };
}

/** One look at a folder answers for all the names in it, and for those that are not. */
function readListing(folder: string): Listing | undefined {
  try {
    const listing = new Map<string, Dirent>();
    for (const entry of readdirSync(folder, { withFileTypes: true })) listing.set(entry.name.toLowerCase(), entry);
    return listing;
  } catch {
    // A folder may be closed to listing, and still let its files be named.
    return undefined;
  }
}

function typeOf(entry: Dirent | Stats): EntryType {
  return entry.isSymbolicLink() ? 'link' : entry.isDirectory() ? 'folder' : 'file';
}
