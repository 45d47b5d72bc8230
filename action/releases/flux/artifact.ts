import { dirname, join, relative, sep } from 'node:path';
import { IGNORE_FILE, type IgnorePattern, isIgnored, patternsIn } from '../../../shared/tools/flux/source-ignore.ts';
import { keptIn } from '../../../shared/value/grouping.ts';
import { isWithin } from '../../system/files/path-pattern.ts';
import { type EntryType, type Storage, Tree } from '../../system/files/tree.ts';

/** A byte-order mark stays, and spoils the first pattern. */
const AS_IN_GO = new TextDecoder('utf-8', { ignoreBOM: true });

export const LEFT_OUT =
  "the release needs this, and Flux's source leaves it out: see its ignore rules, sparseCheckout and recurseSubmodules";

/** The files that a Flux source hands to the controllers. */
export interface Artifact {
  readonly tree: Tree;
  /** Its top, in `tree`. */
  readonly root: string;
  /** Whether a file of `tree` is part of it. */
  keeps(file: string): Promise<boolean>;
  /** The repository's paths that one of its paths may come from. */
  origins(path: string): string[];
}

/** A file or a folder of one artifact, copied into another. */
export interface Copy {
  readonly artifact: Artifact;
  readonly from: string;
  /** From the top of the new artifact. */
  readonly to: string;
  /** Given a file's path below `from`. */
  readonly takes?: (path: string) => boolean;
}

/** How much of a repository a GitRepository clones. */
export interface Clone {
  /** If any are given, only these folders. */
  readonly sparse?: readonly string[];
  readonly lacksSubmodules?: boolean;
}

/** A folder of a repository, less what its `.sourceignore` files and the source's own `ignore` leave out. */
export function checkout(
  tree: Tree,
  root: string,
  ignore = '',
  { sparse = [], lacksSubmodules }: Clone = {},
): Artifact {
  const tops = sparse.length > 0 ? sparse.map((folder) => join(root, join('/', folder), '.')) : [root];
  const stepsTo = (path: string): string[] => path.slice(root.length).split(sep).filter(Boolean);
  const last = patternsIn(ignore);
  const known = new Map<string, Promise<IgnorePattern[]>>();
  const read = async (folder: string): Promise<IgnorePattern[]> => {
    const file = join(folder, IGNORE_FILE);
    const above = folder !== root && isWithin(root, folder) ? await patternsFor(dirname(folder)) : [];
    const isThere = (await tree.follow(file))?.type === 'file';
    return isThere ? [...above, ...patternsIn(AS_IN_GO.decode(await tree.read(file)), stepsTo(folder))] : above;
  };
  const patternsFor = (folder: string): Promise<IgnorePattern[]> => keptIn(known, folder, () => read(folder));
  const inSubmodule = new Map<string, Promise<boolean>>();
  const isInSubmodule = async (path: string): Promise<boolean> =>
    path.length > root.length &&
    keptIn(inSubmodule, path, async () => (await isInSubmodule(dirname(path))) || tree.isSubmodule(path));
  return {
    tree,
    root,
    keeps: async (file) =>
      tops.some((top) => isWithin(top, file)) &&
      !(lacksSubmodules && (await isInSubmodule(file))) &&
      !isIgnored((await patternsFor(dirname(file))).concat(last), stepsTo(file)),
    origins: (path) => [path],
  };
}

/** An artifact that is put together from others. A later copy overwrites an earlier one. */
export function composed(root: string, copies: readonly Copy[]): Artifact {
  const storage = new CopiedStorage(copies.map((copy) => ({ ...copy, to: join(root, copy.to, '.') })));
  const tree = new Tree(storage, { root, isRepository: true, nameOf: (path) => storage.nameOf(path) ?? '.' });
  return { tree, root, keeps: async () => true, origins: (path) => storage.origins(path) };
}

/** The `.sourceignore` files that have a say about these paths of the repository. */
export function ignoreFilesOf(root: string, paths: readonly string[]): string[] {
  const folders = new Set(paths.map((path) => dirname(path)));
  for (const folder of folders) if (folder !== root && isWithin(root, folder)) folders.add(dirname(folder));
  return Array.from(folders, (folder) => join(folder, IGNORE_FILE));
}

type Place = Pick<Copy, 'artifact' | 'from'>;

class CopiedStorage implements Storage {
  /** The last first, each with an absolute `to`. */
  readonly #copies: readonly Copy[];
  readonly #files = new Map<string, Place>();

  constructor(copies: readonly Copy[]) {
    this.#copies = copies.toReversed();
  }

  async typeOf(path: string): Promise<EntryType | undefined> {
    for (const { artifact, from, to, takes } of this.#placesOf(path)) {
      const type = (await artifact.tree.follow(from))?.type;
      if (type === 'folder' || (type === 'submodule' && (await artifact.keeps(from)))) return type;
      if (type !== 'file' || takes?.(relative(to, path)) === false || !(await artifact.keeps(from))) continue;
      this.#files.set(path, { artifact, from });
      return type;
    }
    return this.#below(path).length > 0 ? 'folder' : undefined;
  }

  async list(folder: string): Promise<string[]> {
    const paths = this.#below(folder).map(({ to }) => relative(folder, to));
    for (const { artifact, from } of this.#placesOf(folder)) {
      for (const file of await artifact.tree.walk(from)) paths.push(relative(from, file));
    }
    return [...new Set(paths.map((path) => path.split(sep)[0] ?? ''))].filter(Boolean);
  }

  async read(path: string): Promise<Uint8Array> {
    const place = this.#files.get(path);
    if (!place) throw new Error(`${path} was read before it was found`);
    return place.artifact.tree.read(place.from);
  }

  linkTarget(path: string): Promise<string> {
    throw new Error(`${path} is no link`);
  }

  nameOf(path: string): string | undefined {
    const place = this.#files.get(path) ?? this.#placesOf(path)[0];
    return place?.artifact.tree.nameOf(place.from);
  }

  origins(path: string): string[] {
    return [...this.#placesOf(path), ...this.#below(path)].flatMap(({ artifact, from }) => artifact.origins(from));
  }

  /** The copies that may hold a path, each with the `from` of that very path. */
  #placesOf(path: string): Copy[] {
    return this.#copies
      .filter(({ to }) => isWithin(to, path))
      .map((copy) => ({ ...copy, from: join(copy.from, relative(copy.to, path)) }));
  }

  #below(folder: string): Copy[] {
    return this.#copies.filter(({ to }) => to !== folder && isWithin(folder, to));
  }
}
