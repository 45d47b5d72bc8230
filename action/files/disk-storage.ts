import { type Dirent, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { isWithin } from './path-pattern.ts';
import type { EntryType, Storage } from './tree.ts';

/** What a shell gives for `<(command)`. */
const PIPE = /^\/dev\/(?:fd|stdin)\b/;

interface Listing {
  readonly types: ReadonlyMap<string, EntryType>;
  /** The names in lower case. */
  readonly folded: ReadonlySet<string>;
}

/**
 * The files on disk. Links outside `root` are the user's own, and are left to the system.
 * The calls are synchronous because many small files are read several times faster that way.
 */
export function diskStorage(root: string, missingSubmodules: Promise<ReadonlySet<string>>): Storage {
  const listings = new Map<string, Listing | undefined>();
  const listingOf = (folder: string): Listing | undefined => {
    if (!listings.has(folder)) listings.set(folder, readListing(folder));
    return listings.get(folder);
  };
  return {
    async typeOf(path) {
      if ((await missingSubmodules).has(path)) return 'submodule';
      const isInside = path !== root && isWithin(root, path) && !PIPE.test(path);
      const listing = isInside ? listingOf(dirname(path)) : undefined;
      const name = basename(path);
      // Some file systems find a name in another case or another form of Unicode.
      if (listing && (listing.types.has(name) || (isAscii(name) && !listing.folded.has(name.toLowerCase()))))
        return listing.types.get(name);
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
  const [types, folded] = [new Map<string, EntryType>(), new Set<string>()];
  try {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      types.set(entry.name, typeOf(entry));
      folded.add(entry.name.toLowerCase());
    }
    return { types, folded };
  } catch {
    // A folder may be closed to listing, and still let its files be named.
    return undefined;
  }
}

function typeOf(entry: Dirent | Stats): EntryType {
  return entry.isSymbolicLink() ? 'link' : entry.isDirectory() ? 'folder' : 'file';
}

function isAscii(name: string): boolean {
  return /^[ -~]*$/.test(name);
}
