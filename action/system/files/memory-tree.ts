import { dirname, join, relative } from 'node:path';
import { slashedPath } from './path-pattern.ts';
import { type Storage, Tree } from './tree.ts';

/** A tree of files that are in memory, by their paths below `root`. Messages spell a path with `prefix` before it. */
export function memoryTree(root: string, files: ReadonlyMap<string, Uint8Array>, prefix = ''): Tree {
  const contents = new Map([...files].map(([path, content]) => [join(root, join('/', path)), content]));
  const folders = new Map([[root, new Set<string>()]]);
  for (const file of contents.keys()) {
    for (let path = file; path.length > root.length; path = dirname(path)) {
      const folder = dirname(path);
      folders.set(folder, (folders.get(folder) ?? new Set<string>()).add(relative(folder, path)));
    }
  }
  const storage: Storage = {
    typeOf: async (path) => (folders.has(path) ? 'folder' : contents.has(path) ? 'file' : undefined),
    list: async (folder) => [...(folders.get(folder) ?? [])],
    read: async (path) => contents.get(path) ?? new Uint8Array(),
    linkTarget: async (path) => path,
  };
  const nameOf = (path: string): string => prefix + (slashedPath(root, path) || '.');
  return new Tree(storage, { root, isRepository: true, nameOf });
}
