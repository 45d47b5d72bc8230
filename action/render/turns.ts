import { availableParallelism } from 'node:os';

/** Lets a few renders work at a time, in the order in which they ask. */
export class Turns {
  /** One more than the cores, since each render also waits for files to be copied and removed. */
  #free = availableParallelism() + 1;
  readonly #waiting: (() => void)[] = [];

  async take<T>(work: () => Promise<T>): Promise<T> {
    await this.#begin();
    return work().finally(() => this.#end());
  }

  /** For a render that has a turn: gives it up until `awaited` settles, and then queues for another. */
  async giveWay<T>(awaited: Promise<T>): Promise<T> {
    this.#end();
    return awaited.finally(() => this.#begin());
  }

  async #begin(): Promise<void> {
    if (this.#free > 0) this.#free -= 1;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  #end(): void {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#free += 1;
  }
}
