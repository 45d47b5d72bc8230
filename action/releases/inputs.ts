import { basename } from 'node:path';
import { isWithin } from '../system/files/path-pattern.ts';

/** The parts of the repository that one release is made from. */
export class Inputs {
  /** The folders that its sources name. A file in one is accounted for even if the render does not read it. */
  readonly folders: string[] = [];
  readonly #files = new Set<string>();
  readonly #trees: { folder: string; reads: (file: string) => boolean }[] = [];
  readonly #deferred: { readonly names: readonly string[]; readonly find: () => Iterable<string> }[] = [];

  /** What any of them reads. One question to it is quicker than one to each. */
  static ofAll(all: readonly Inputs[]): Inputs {
    const whole = new Inputs();
    for (const each of all) {
      whole.addFiles(each.#allFiles());
      for (const folder of each.folders) whole.addSource(folder);
      for (const { folder, reads } of each.#trees) whole.addFolder(folder, reads);
    }
    return whole;
  }

  /** If so, the release takes nothing from this repository and branch. */
  get isEmpty(): boolean {
    return this.folders.length + this.#files.size + this.#trees.length + this.#deferred.length === 0;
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

  /** Files that all have one of these names. They are worked out only once such a name is asked about. */
  addFilesNamed(names: readonly string[], find: () => Iterable<string>): this {
    this.#deferred.push({ names, find });
    return this;
  }

  addFolder(folder: string, reads: (file: string) => boolean = () => true): this {
    this.#trees.push({ folder, reads });
    return this;
  }

  reads(file: string): boolean {
    const files = this.#deferred.some(({ names }) => names.includes(basename(file))) ? this.#allFiles() : this.#files;
    return files.has(file) || this.#trees.some(({ folder, reads }) => isWithin(folder, file) && reads(file));
  }

  /** For a submodule whose files cannot be listed. */
  mayReadIn(submodule: string): boolean {
    return (
      [...this.#allFiles()].some((file) => isWithin(submodule, file)) ||
      this.#trees.some(({ folder }) => isWithin(submodule, folder) || isWithin(folder, submodule))
    );
  }

  holds(file: string): boolean {
    return this.folders.some((folder) => isWithin(folder, file));
  }

  #allFiles(): ReadonlySet<string> {
    for (const { find } of this.#deferred.splice(0)) this.addFiles(find());
    return this.#files;
  }
}
