import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { basename, dirname } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { CannotRun } from '../cannot-run.ts';
import type { EntryType, Storage } from '../manifests/tree.ts';

interface Entry {
  readonly type: EntryType;
  readonly id: string;
}

/** A submodule has no type here: its files are not in the commit. */
const TYPES: Readonly<Record<string, EntryType>> = { '40': 'folder', '10': 'file', '12': 'link' };

/** The files of a commit, under the paths that they have in the work tree. Only what is asked for is read. */
export class CommitStorage implements Storage {
  readonly #root: string;
  readonly #commit: string;
  readonly #objects: ObjectReader;
  readonly #folders = new Map<string, Promise<Buffer | undefined>>();
  readonly #listings = new Map<Buffer, Map<string, number>>();

  constructor(root: string, commit: string) {
    this.#root = root;
    this.#commit = commit;
    this.#objects = new ObjectReader(root);
  }

  async typeOf(path: string): Promise<EntryType | undefined> {
    return (await this.#entry(path))?.type;
  }

  async list(folder: string): Promise<string[]> {
    const tree = await this.#tree(folder);
    return tree ? [...this.#listing(tree).keys()] : [];
  }

  async read(path: string): Promise<Buffer> {
    const entry = await this.#entry(path);
    if (!entry) throw new CannotRun(`${path} is not in the base commit`);
    return this.#objects.read(entry.id);
  }

  async linkTarget(path: string): Promise<string> {
    return (await this.read(path)).toString();
  }

  close(): void {
    this.#objects.close();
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
      this.#entry(folder).then((entry) => (entry?.type === 'folder' ? this.#objects.read(entry.id) : undefined));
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

/** One `git cat-file` process, which answers requests in their order. */
class ObjectReader {
  readonly #git: ChildProcessByStdio<Writable, Readable, null>;
  readonly #output: AsyncIterator<Buffer>;
  #unread: Buffer = Buffer.alloc(0);
  #last: Promise<unknown> = Promise.resolve();

  constructor(root: string) {
    this.#git = spawn('git', ['cat-file', '--batch'], { cwd: root, stdio: ['pipe', 'pipe', 'ignore'] });
    // Either fault shows as output that ends too soon.
    this.#git.on('error', () => {}).stdin.on('error', () => {});
    this.#output = this.#git.stdout[Symbol.asyncIterator]();
  }

  read(id: string): Promise<Buffer> {
    this.#git.stdin.write(`${id}\n`);
    const answer = this.#last.then(() => this.#answer(id));
    this.#last = answer;
    return answer;
  }

  close(): void {
    this.#git.stdin.end();
    this.#git.stdout.destroy();
  }

  async #answer(id: string): Promise<Buffer> {
    while (!this.#unread.includes(10)) await this.#fill(this.#unread.length + 1);
    const start = this.#unread.indexOf(10) + 1;
    const size = Number(this.#unread.toString('latin1', 0, start).split(' ')[2]);
    if (!Number.isInteger(size)) throw new CannotRun(`git does not have the object ${id} of the base commit`);
    await this.#fill(start + size + 1);
    const content = this.#unread.subarray(start, start + size);
    this.#unread = this.#unread.subarray(start + size + 1);
    return content;
  }

  async #fill(length: number): Promise<void> {
    const chunks = [this.#unread];
    for (let size = this.#unread.length; size < length; ) {
      const chunk = await this.#output.next();
      if (chunk.done) throw new CannotRun('git stopped while the base commit was being read');
      chunks.push(chunk.value);
      size += chunk.value.length;
    }
    if (chunks.length > 1) this.#unread = Buffer.concat(chunks);
  }
}
