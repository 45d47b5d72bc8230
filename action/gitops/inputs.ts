import { isWithin } from '../files/path-pattern.ts';

/** The parts of the repository that one release is made from. */
export class Inputs {
  /** The folders that its sources name. A file in one is accounted for even if the render does not read it. */
  readonly folders: string[] = [];
  readonly #files = new Set<string>();
  readonly #trees: { folder: string; reads: (file: string) => boolean }[] = [];

  /** What any of them reads. One question to it is quicker than one to each. */
  static ofAll(all: readonly Inputs[]): Inputs {
    const whole = new Inputs();
    for (const each of all) {
      whole.addFiles(each.#files);
      for (const folder of each.folders) whole.addSource(folder);
      for (const { folder, reads } of each.#trees) whole.addFolder(folder, reads);
    }
    return whole;
  }

  /** If so, the release takes nothing from this repository and branch. */
  get isEmpty(): boolean {
    return this.folders.length + this.#files.size + this.#trees.length === 0;
  }

  addSource(folder: string): this {
    this.folders.push(folder);
    return this;
  }

  /** Whether or not they exist: one that comes or goes changes the render too. */
  addFiles(files: Iterable<string>): this {
    for (const file of files) this.#files.add(file);
    return this;
  }

  addFolder(folder: string, reads: (file: string) => boolean = () => true): this {
    this.#trees.push({ folder, reads });
    return this;
  }

  reads(file: string): boolean {
    return this.#files.has(file) || this.#trees.some(({ folder, reads }) => isWithin(folder, file) && reads(file));
  }

  /** For a submodule whose files cannot be listed. */
  mayReadIn(submodule: string): boolean {
    return (
      [...this.#files].some((file) => isWithin(submodule, file)) ||
      this.#trees.some(({ folder }) => isWithin(submodule, folder) || isWithin(folder, submodule))
    );
  }

  holds(file: string): boolean {
    return this.folders.some((folder) => isWithin(folder, file));
  }
}
