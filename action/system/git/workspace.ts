import { existsSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { CannotRun } from '../cannot-run.ts';
import { diskStorage } from '../files/disk-storage.ts';
import { isWithin, slashedPath } from '../files/path-pattern.ts';
import { type Storage, Tree } from '../files/tree.ts';
import { CommitStorage } from './commit-storage.ts';
import { type GitIndex, readIndex } from './git-index.ts';
import { ObjectReaders } from './object-reader.ts';
import { findRepository, ignoredPaths, mergeBase, resolveCommit } from './repository.ts';
import { withSparseFiles } from './sparse-storage.ts';

/** The files on disk and, with a base, the same files before the change. */
export interface Workspace {
  readonly root: string;
  readonly isRepository: boolean;
  readonly head: Tree;
  /** The same without the files that git ignores, which no commit would hold. */
  readonly unignored: () => Promise<Tree>;
  readonly base?: {
    /** Where the change branched off. */
    readonly tree: Tree;
    readonly commit: string;
    /** The base as it is now, which may have moved on. */
    readonly tip: Tree;
    readonly index: Promise<GitIndex>;
    /** Files that count as changed, whatever git says. */
    readonly touched?: readonly string[];
  };
}

export interface WorkspaceOptions {
  readonly cwd: string;
  /** Files, folders, globs, or `-`. With none: what the clusters and the configuration say is deployed. */
  readonly paths: readonly string[];
  /** A git revision. The files on disk are compared with the last commit that it shares with HEAD. */
  readonly base?: string;
  /** Compares with `base` itself, for a shallow clone of a merge commit. */
  readonly exactBase?: boolean;
  /** Names files from the repository's top even without `base`. */
  readonly namesFromRoot?: boolean;
  /** Texts that are read in place of files on disk, and those of these files whose releases are wanted. */
  readonly edits?: { readonly texts: ReadonlyMap<string, string>; readonly touched: readonly string[] };
  /** Hears what is wanted from the disk, and whether ignored files count for that use. */
  readonly onUse?: (path: string, use: { isThere: boolean; seesIgnored: boolean }) => void;
}

/** The workspace is the repository of the first path, or else that of the working folder. */
export async function inWorkspace<T>(
  options: WorkspaceOptions,
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  const cwd = resolve(options.cwd);
  const written = options.paths.find((path) => path !== '-') ?? '.';
  const first = resolve(cwd, written);
  const repository = findRepository(first) ?? findRepository(cwd);
  const root = repository ?? (isWithin(cwd, first) || !isFolder(first) ? cwd : dirname(first));
  // Annotations on a pull request need paths from the repository's top. Otherwise paths are as the user wrote them.
  const from = options.base !== undefined || options.namesFromRoot ? root : isAbsolute(written) ? undefined : cwd;
  const nameOf = (path: string): string => {
    const isNear = from !== undefined && (isWithin(root, path) || isWithin(from, path));
    return isNear ? slashedPath(from, path) || '.' : path;
  };
  const isRepository = repository !== undefined;
  const treeOptions = { root, isRepository, nameOf };
  const readers = new ObjectReaders();
  const onDisk = (index: Promise<GitIndex> | undefined, commit?: string): Pick<Workspace, 'head' | 'unignored'> => {
    const [missing, sparse] = [pathsOf(index, 'missingSubmodules'), pathsOf(index, 'sparse')];
    const without = (hidden?: ReadonlySet<string>): Tree => {
      const disk = withTexts(diskStorage(root, missing, hidden), options.edits?.texts);
      return new Tree(commit ? withSparseFiles(disk, new CommitStorage(root, commit, readers), sparse) : disk, {
        ...treeOptions,
        onUse: (path, isThere) => options.onUse?.(path, { isThere, seesIgnored: !hidden }),
      });
    };
    const head = without();
    return {
      head,
      unignored: () =>
        ignoredPaths(root).then((ignored) => (ignored.size > 0 || options.onUse ? without(ignored) : head)),
    };
  };
  const treeOf = (commit: string): Tree => new Tree(new CommitStorage(root, commit, readers), treeOptions);
  try {
    if (options.base === undefined) {
      const hasSubmodules = isRepository && existsSync(join(root, '.gitmodules'));
      return await work({ root, isRepository, ...onDisk(hasSubmodules ? readIndex(root, undefined) : undefined) });
    }
    if (!repository) throw new CannotRun(`a base needs a git repository, and ${first} is in none`);
    const [tip, latest] = [await resolveCommit(root, options.base), await resolveCommit(root, 'HEAD')];
    const commit = options.exactBase ? tip : await mergeBase(root, tip, options.base);
    const [tree, index] = [treeOf(commit), readIndex(root, commit)];
    const base = { tree, commit, tip: tip === commit ? tree : treeOf(tip), index, touched: options.edits?.touched };
    return await work({ root, isRepository, ...onDisk(index, latest), base });
  } finally {
    readers.close();
  }
}

function withTexts(disk: Storage, texts: ReadonlyMap<string, string> | undefined): Storage {
  if (!texts) return disk;
  return { ...disk, read: async (path) => (texts.has(path) ? Buffer.from(texts.get(path) ?? '') : disk.read(path)) };
}

function pathsOf(
  index: Promise<GitIndex> | undefined,
  which: 'missingSubmodules' | 'sparse',
): Promise<ReadonlySet<string>> {
  const paths = Promise.resolve(index).then((read) => read?.[which] ?? new Set<string>());
  // A failure shows when a file is wanted.
  paths.catch(() => {});
  return paths;
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}
