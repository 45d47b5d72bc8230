import { basename, dirname } from 'node:path';
import { keptIn } from '../../../shared/value/grouping.ts';
import { CannotRun } from '../cannot-run.ts';
import { ancestry } from '../files/path-pattern.ts';
import type { EntryType, Storage } from '../files/tree.ts';
import type { ObjectReaders } from './object-reader.ts';
import { holdsCommit } from './submodules.ts';

interface Entry {
  readonly type: EntryType;
  readonly id: string;
}

const TYPES: Readonly<Record<string, EntryType>> = { '40': 'folder', '10': 'file', '12': 'link', '16': 'submodule' };

/** The files of a commit, under the paths that they have in the work tree. Only what is asked for is read. */
export class CommitStorage implements Storage {
  readonly #folders = new Map<string, Promise<ReadonlyMap<string, Entry>>>();
  /** The submodules met so far, each with its own commit if the checkout holds that. */
  readonly #submodules = new Map<string, Promise<CommitStorage | undefined>>();

  constructor(
    private readonly root: string,
    private readonly commit: string,
    private readonly readers: ObjectReaders,
  ) {}

  async typeOf(path: string): Promise<EntryType | undefined> {
    const inner = await this.#submoduleAround(path);
    if (inner) return inner.typeOf(path);
    const entry = await this.#entry(path);
    if (entry?.type !== 'submodule') return entry?.type;
    const opened = keptIn(this.#submodules, path, async () =>
      (await holdsCommit(path, entry.id)) ? new CommitStorage(path, entry.id, this.readers) : undefined,
    );
    return (await opened) ? 'folder' : 'submodule';
  }

  async list(folder: string): Promise<string[]> {
    const inner = await this.#submoduleAround(folder);
    if (inner) return inner.list(folder);
    return [...(await this.#listing(folder)).keys()];
  }

  async read(path: string): Promise<Buffer> {
    const inner = await this.#submoduleAround(path);
    if (inner) return inner.read(path);
    const entry = await this.#entry(path);
    if (!entry) throw new CannotRun(`${path} is not in the base commit`);
    return this.readers.read(this.root, entry.id);
  }

  async linkTarget(path: string): Promise<string> {
    return (await this.read(path)).toString();
  }

  isSubmodule(folder: string): boolean {
    return this.#submodules.has(folder);
  }

  /** A tree asks for a folder's type before anything in it, so its submodules have been met. */
  #submoduleAround(path: string): Promise<CommitStorage | undefined> | undefined {
    if (this.#submodules.size === 0) return undefined;
    return this.#submodules.get(ancestry(this.root, path).find((folder) => this.#submodules.has(folder)) ?? '');
  }

  async #entry(path: string): Promise<Entry | undefined> {
    if (path === this.root) return { type: 'folder', id: `${this.commit}^{tree}` };
    return dirname(path) === path ? undefined : (await this.#listing(dirname(path))).get(basename(path));
  }

  /** In a tree object, an entry is a mode, a space, the name, a zero byte and the binary id. */
  #listing(folder: string): Promise<ReadonlyMap<string, Entry>> {
    return keptIn(this.#folders, folder, async () => {
      const entry = await this.#entry(folder);
      const tree = entry?.type === 'folder' ? await this.readers.read(this.root, entry.id) : Buffer.alloc(0);
      const listing = new Map<string, Entry>();
      for (let start = 0; start < tree.length; ) {
        const end = tree.indexOf(0, start);
        const type = TYPES[tree.toString('latin1', start, start + 2)];
        const name = tree.toString('utf8', tree.indexOf(32, start) + 1, end);
        start = end + 1 + this.commit.length / 2;
        if (type) listing.set(name, { type, id: tree.toString('hex', end + 1, start) });
      }
      return listing;
    });
  }
}
