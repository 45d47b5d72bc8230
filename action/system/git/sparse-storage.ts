import type { Storage } from '../files/tree.ts';

/** The disk, with the files that a sparse checkout leaves off it. They would otherwise pass for deleted. */
export function withSparseFiles(disk: Storage, commit: Storage, sparse: Promise<ReadonlySet<string>>): Storage {
  const holderOf = async (path: string): Promise<Storage> =>
    (await sparse).has(path) && !(await disk.typeOf(path)) ? commit : disk;
  return {
    typeOf: async (path) => (await holderOf(path)).typeOf(path),
    read: async (path) => (await holderOf(path)).read(path),
    linkTarget: async (path) => (await holderOf(path)).linkTarget(path),
    isSubmodule: (folder) => disk.isSubmodule?.(folder) === true,
    async list(folder) {
      const names = await (await holderOf(folder)).list(folder);
      const isSparse = (await sparse).has(folder) && (await commit.typeOf(folder)) === 'folder';
      return isSparse ? [...new Set([...names, ...(await commit.list(folder))])] : names;
    },
  };
}
