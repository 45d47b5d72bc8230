import { basename, dirname } from 'node:path';
import { ancestry, isWithin } from '../files/path-pattern.ts';
import type { Tree } from '../files/tree.ts';
import { changedFiles } from './repository.ts';
import type { Workspace } from './workspace.ts';

/** The files that differ between the base commit and the disk, under every path that leads to them. */
export class Diff {
  /** Changed files that are on disk. A submodule that is not checked out counts as one file. */
  readonly headFiles = new Set<string>();
  /** Changed files that are in the base commit. */
  readonly baseFiles = new Set<string>();
  /** Those of both sides, and their last names. */
  readonly files: string[] = [];
  readonly names = new Set<string>();
  /** As git names them, with no link followed. */
  readonly paths: string[] = [];
  /** Changed submodules whose files one side lacks. */
  readonly submodules = new Set<string>();
  readonly #workspace: Required<Workspace>;
  readonly #touched = new Set<string>();

  private constructor(workspace: Required<Workspace>) {
    this.#workspace = workspace;
  }

  /**
   * Asks git rather than walking the tree, so that the cost follows the change and not the repository. A file named in
   * `markers` that comes or goes changes how every file in its folder is deployed.
   */
  static async of(workspace: Required<Workspace>, markers: readonly string[]): Promise<Diff> {
    const { root, head, base } = workspace;
    const diff = new Diff(workspace);
    const [changed, index] = await Promise.all([changedFiles(root, base.commit), base.index]);
    await Promise.all(
      [...new Set([...changed, ...(base.touched ?? [])]), ...index.staleSubmodules].map(async (path) => {
        diff.paths.push(path);
        const isTurning = markers.includes(basename(path)) && (await head.has(path)) !== (await base.tree.has(path));
        await diff.add(isTurning ? dirname(path) : path);
      }),
    );
    const direct = new Set(diff.files);
    for (const link of index.links) await diff.#addBehind(link, direct);
    return diff;
  }

  /** Counts all files at or below a path as changed. */
  async add(path: string, isWanted: (file: string) => boolean = () => true): Promise<void> {
    const { head, base } = this.#workspace;
    const addFrom = async (tree: Tree, files: Set<string>): Promise<void> => {
      for (const file of (await tree.walk(path)).filter(isWanted)) await this.#addFile(tree, files, file);
    };
    await Promise.all([addFrom(head, this.headFiles), addFrom(base.tree, this.baseFiles)]);
  }

  /** Whether this file, or anything in this folder, changed. */
  touches(path: string): boolean {
    if (this.#touched.has(path)) return true;
    return this.submodules.size > 0 && [...this.submodules].some((submodule) => isWithin(submodule, path));
  }

  /** A file behind a link changes with its destination, and when any link on the way is repointed. */
  async #addBehind(link: string, direct: ReadonlySet<string>): Promise<void> {
    const { head, base } = this.#workspace;
    const sides = [
      { tree: head, files: this.headFiles },
      { tree: base.tree, files: this.baseFiles },
    ];
    for (const { tree, files } of sides) {
      for (const file of await tree.walk(link)) {
        const [after, before] = [await head.follow(file), await base.tree.follow(file)];
        if (after?.path !== before?.path || direct.has(after?.path ?? file)) await this.#addFile(tree, files, file);
      }
    }
  }

  async #addFile(tree: Tree, files: Set<string>, file: string): Promise<void> {
    if (!this.headFiles.has(file) && !this.baseFiles.has(file)) this.files.push(file);
    files.add(file);
    this.names.add(basename(file));
    for (const above of ancestry(this.#workspace.root, file)) this.#touched.add(above);
    if (await tree.isMissingSubmodule(file)) this.submodules.add(file);
  }
}
