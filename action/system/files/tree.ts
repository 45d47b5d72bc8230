import { basename, dirname, join, resolve } from 'node:path';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import { decodeText } from '../../../shared/value/text/decode.ts';
import { CannotRender } from './cannot-render.ts';
import { isWithin } from './path-pattern.ts';

/** `submodule`: one whose files are not at hand. */
export type EntryType = 'file' | 'folder' | 'link' | 'submodule';

/** Where files are kept: the disk or a commit. Paths are absolute, and no folder in them is a link. */
export interface Storage {
  typeOf(path: string): Promise<EntryType | undefined>;
  list(folder: string): Promise<string[]>;
  read(path: string): Promise<Uint8Array>;
  linkTarget(path: string): Promise<string>;
  /** Whether a folder is the top of a submodule. */
  isSubmodule?(folder: string): boolean;
}

/** What a path leads to. `outside`: a link that must not be followed. */
export interface Destination {
  readonly type: 'file' | 'folder' | 'outside' | 'submodule';
  readonly path: string;
}

export interface TreeOptions {
  readonly root: string;
  /** The root is a repository's top, so nothing in it may refer to a file outside. */
  readonly isRepository: boolean;
  /** How messages and reports spell a path. */
  readonly nameOf: (path: string) => string;
  /** Hears of each file that is read, and of each path that is looked for in vain. */
  readonly onUse?: (path: string, isThere: boolean) => void;
}

const MOST_LINKS = 40;
const GIT_FOLDER = /(?:^|[/\\])\.git(?:$|[/\\])/i;
const NEVER_WALKED: ReadonlySet<string> = new Set(['.git', 'node_modules']);
/** Links to folders can multiply a small tree without limit. */
const MOST_LINKED_FOLDERS = 10_000;

/** Files that someone else may have written. A link is followed only while it stays in the tree and out of `.git`. */
export class Tree {
  readonly nameOf: (path: string) => string;
  readonly #storage: Storage;
  readonly #options: TreeOptions;
  readonly #destinations = new Map<string, Destination | undefined>();
  #linkedFolders = 0;

  constructor(storage: Storage, options: TreeOptions) {
    this.#storage = storage;
    this.#options = options;
    this.nameOf = options.nameOf;
  }

  async follow(path: string, links = 0): Promise<Destination | undefined> {
    if (this.#destinations.has(path)) return this.#destinations.get(path);
    const isBelowRoot = path !== this.#options.root && isWithin(this.#options.root, path);
    const above = isBelowRoot ? dirname(path) : undefined;
    const folder = above === undefined ? undefined : await this.follow(above, links);
    let destination: Destination | undefined;
    if (isBelowRoot && folder?.type !== 'folder') destination = folder?.type === 'file' ? undefined : folder;
    else {
      const here = folder && folder.path !== above ? join(folder.path, basename(path)) : path;
      const type = await this.#storage.typeOf(here);
      destination = type === 'link' ? await this.#followLink(here, links) : type && { type, path: here };
    }
    if (!destination) this.#options.onUse?.(path, false);
    // Only a finished answer is shared, since links may lead in a circle.
    this.#destinations.set(path, destination);
    return destination;
  }

  async has(path: string): Promise<boolean> {
    return (await this.follow(path)) !== undefined;
  }

  /** As it is written. Undefined unless the path itself is a link. */
  async linkTarget(path: string): Promise<string | undefined> {
    const folder = await this.follow(dirname(path));
    const isLink =
      folder?.type === 'folder' && folder.path === dirname(path) && (await this.#storage.typeOf(path)) === 'link';
    return isLink ? this.#storage.linkTarget(path) : undefined;
  }

  /** Whether a path is, or lies in, a submodule whose files are not at hand. */
  async isMissingSubmodule(path: string): Promise<boolean> {
    return (await this.follow(path))?.type === 'submodule';
  }

  /** Whether a path is the top of a submodule, at hand or not. */
  async isSubmodule(path: string): Promise<boolean> {
    const found = await this.follow(path);
    if (found?.type === 'submodule') return found.path === path;
    return (
      found?.type === 'folder' && found.path !== this.#options.root && this.#storage.isSubmodule?.(found.path) === true
    );
  }

  /** Whether this file may refer to that path. */
  mayReach(file: string, path: string): boolean {
    return !this.#options.isRepository || !this.#holds(file) || this.#holds(path);
  }

  async read(path: string): Promise<Uint8Array> {
    const destination = await this.follow(path);
    if (destination?.type === 'file') {
      this.#options.onUse?.(destination.path, true);
      return this.#storage.read(destination.path);
    }
    if (destination?.type === 'submodule') {
      const problem = 'the submodule is not checked out at its tracked commit: check out with "submodules: recursive"';
      throw new CannotRender(problem, this.nameOf(destination.path));
    }
    if (!destination) throw this.error(path, 'no such file');
    throw this.error(path, destination.type === 'folder' ? 'is a folder' : 'a symbolic link leads out of the tree');
  }

  async readText(path: string): Promise<string> {
    const text = decodeText(await this.read(path));
    if (text === undefined) throw this.error(path, 'the file is neither UTF-8 nor UTF-16 text');
    return text;
  }

  /** The files at or below a path, in order. Missing submodules, and links that lead nowhere or outside, count as files, which fail when read. */
  async walk(path: string, isEnough: (file: string) => boolean = () => false): Promise<string[]> {
    let isDone = false;
    const files: string[] = [];
    const visit = async (current: string, above: readonly string[]): Promise<void> => {
      const destination = await this.follow(current);
      if (destination?.type !== 'folder') {
        if (!destination && !(above.length > 0 && (await this.#storage.typeOf(current)) === 'link')) return;
        files.push(current);
        isDone = isEnough(current);
        return;
      }
      if (above.includes(destination.path)) return;
      if (destination.path !== current && (this.#linkedFolders += 1) > MOST_LINKED_FOLDERS) {
        throw this.error(path, `symbolic links lead to more than ${MOST_LINKED_FOLDERS} folders`);
      }
      const inner = [...above, destination.path];
      for (const name of (await this.#storage.list(destination.path)).sort()) {
        if (!isDone && !NEVER_WALKED.has(name)) await visit(join(current, name), inner);
      }
    };
    await visit(path, []);
    return files;
  }

  error(path: string, problem: string, line?: number): ManifestError {
    return new ManifestError(problem, this.nameOf(path), line);
  }

  async #followLink(link: string, links: number): Promise<Destination | undefined> {
    const target = resolve(dirname(link), await this.#storage.linkTarget(link));
    if (!this.#holds(target)) return { type: 'outside', path: target };
    return links < MOST_LINKS ? this.follow(target, links + 1) : undefined;
  }

  #holds(path: string): boolean {
    const { root } = this.#options;
    return isWithin(root, path) && !GIT_FOLDER.test(path.slice(root.length));
  }
}
