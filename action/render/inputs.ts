import { basename } from 'node:path';
import { isWithin } from '../system/files/path-pattern.ts';
import type { Diff } from '../system/git/diff.ts';

/** The parts of the repository that one release is made from. */
export class Inputs {
  /** The folders that its sources name. */
  readonly folders: string[] = [];
  readonly #files = new Set<string>();
  readonly #trees: { folder: string; reads: (file: string) => boolean }[] = [];
  readonly #deferred: { readonly names: readonly string[]; readonly find: () => Iterable<string> }[] = [];

  /** What any of them reads. */
  static ofAll(all: readonly { readonly inputs: Inputs }[]): Inputs {
    const whole = new Inputs();
    for (const { inputs } of all) {
      whole.addFiles(inputs.#files);
      whole.folders.push(...inputs.folders);
      whole.#trees.push(...inputs.#trees);
      whole.#deferred.push(...inputs.#deferred);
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
    if (this.#files.has(file) || this.#trees.some(({ folder, reads }) => isWithin(folder, file) && reads(file)))
      return true;
    return this.#filesIf((name) => name === basename(file)).has(file);
  }

  /** Whether a file lies in one of the sources, read or not. */
  holds(file: string): boolean {
    return (
      this.folders.some((each) => isWithin(each, file)) || this.#trees.some(({ folder }) => isWithin(folder, file))
    );
  }

  areTouchedBy(diff: Diff): boolean {
    const { submodules } = diff;
    for (const file of this.#filesIf((name) => submodules.size > 0 || diff.names.has(name)))
      if (diff.touches(file)) return true;
    // What changed in a submodule that is not at hand may be any file.
    return this.#trees.some(
      ({ folder, reads }) =>
        diff.touches(folder) &&
        diff.files.some((file) =>
          submodules.has(file)
            ? isWithin(folder, file) || isWithin(file, folder)
            : isWithin(folder, file) && reads(file),
        ),
    );
  }

  /** The files, with the deferred ones if any of those has a wanted name. */
  #filesIf(isWanted: (name: string) => boolean): ReadonlySet<string> {
    if (this.#deferred.some(({ names }) => names.some(isWanted)))
      for (const { find } of this.#deferred.splice(0)) this.addFiles(find());
    return this.#files;
  }
}
