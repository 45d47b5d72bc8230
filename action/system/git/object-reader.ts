import { type ChildProcessByStdio, spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { keptIn } from '../../../shared/value/grouping.ts';
import { CannotRun } from '../cannot-run.ts';

/** Reads the objects of any number of repositories. */
export class ObjectReaders {
  readonly #readers = new Map<string, ObjectReader>();

  read(repository: string, id: string): Promise<Buffer> {
    return keptIn(this.#readers, repository, () => new ObjectReader(repository)).read(id);
  }

  close(): void {
    for (const reader of this.#readers.values()) reader.close();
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
