import { basename, dirname } from 'node:path';
import { CannotRun } from '../cannot-run.ts';
import type { EntryType, Storage } from '../files/tree.ts';
import { ancestry } from '../files/path-pattern.ts';
import type { ObjectReader } from './object-reader.ts';
import { holdsCommit } from './submodules.ts';

interface Entry {
  readonly type: EntryType;
  readonly id: string;
}

const TYPES: Readonly<Record<string, EntryType>> = { '40': 'folder', '10': 'file', '12': 'link', '16': 'submodule' };

/** The files of a commit, under the paths that they have in the work tree. Only what is asked for is read. */
export class CommitStorage implements Storage {
  readonly #root: string;
  readonly #commit: string;
  readonly #readerOf: (repository: string) => ObjectReader;
  readonly #folders = new Map<string, Promise<Buffer | undefined>>();
  readonly #listings = new Map<Buffer, Map<string, number>>();
  /** The submodules met so far, each with its own commit if the checkout holds that. */
  readonly #submodules = new Map<string, Promise<CommitStorage | undefined>>();

  constructor(root: string, commit: string, readerOf: (repository: string) => ObjectReader) {
    this.#root = root;
    this.#commit = commit;
    this.#readerOf = readerOf;
  }

  async typeOf(path: string): Promise<EntryType | undefined> {
    const inner = await this.#submoduleAround(path);
    if (inner) return inner.typeOf(path);
    const entry = await this.#entry(path);
    if (entry?.type !== 'submodule') return entry?.type;
    const opened =
      this.#submodules.get(path) ??
      holdsCommit(path, entry.id).then((isHeld) =>
        isHeld ? new CommitStorage(path, entry.id, this.#readerOf) : undefined,
      );
    this.#submodules.set(path, opened);
    return (await opened) ? 'folder' : 'submodule';
  }

  async list(folder: string): Promise<string[]> {
    const inner = await this.#submoduleAround(folder);
    if (inner) return inner.list(folder);
    const tree = await this.#tree(folder);
    return tree ? [...this.#listing(tree).keys()] : [];
  }

  async read(path: string): Promise<Buffer> {
    const inner = await this.#submoduleAround(path);
    if (inner) return inner.read(path);
    const entry = await this.#entry(path);
    if (!entry) throw new CannotRun(`${path} is not in the base commit`);
    return this.#readerOf(this.#root).read(entry.id);
  }

  async linkTarget(path: string): Promise<string> {
    return (await this.read(path)).toString();
  }

  /** A tree asks for a folder's type before anything in it, so its submodules have been met. */
  #submoduleAround(path: string): Promise<CommitStorage | undefined> | undefined {
    if (this.#submodules.size === 0) return undefined;
    return this.#submodules.get(ancestry(this.#root, path).find((folder) => this.#submodules.has(folder)) ?? '');
  }

  async #entry(path: string): Promise<Entry | undefined> {
    if (path === this.#root) return { type: 'folder', id: `${this.#commit}^{tree}` };
    const tree = dirname(path) === path ? undefined : await this.#tree(dirname(path));
    const start = tree && this.#listing(tree).get(basename(path));
    if (!tree || start === undefined) return undefined;
    const type = TYPES[tree.toString('latin1', start, start + 2)];
    const id = tree.indexOf(0, start) + 1;
    return type && { type, id: tree.toString('hex', id, id + this.#commit.length / 2) };
  }

  #tree(folder: string): Promise<Buffer | undefined> {
    const tree =
      this.#folders.get(folder) ??
      this.#entry(folder).then((entry) =>
        entry?.type === 'folder' ? this.#readerOf(this.#root).read(entry.id) : undefined,
      );
    this.#folders.set(folder, tree);
    return tree;
  }

  /** Where each name's entry starts. An entry is a mode, a space, the name, a zero byte and the binary id. */
  #listing(tree: Buffer): Map<string, number> {
    const known = this.#listings.get(tree);
    if (known) return known;
    const listing = new Map<string, number>();
    for (let start = 0; start < tree.length; ) {
      const end = tree.indexOf(0, start);
      listing.set(tree.toString('utf8', tree.indexOf(32, start) + 1, end), start);
      start = end + 1 + this.#commit.length / 2;
    }
    this.#listings.set(tree, listing);
    return listing;
  }
}
