import { relative, sep } from 'node:path';
import { isThisRepository, type Origin, repositoryKey } from '../../shared/release/origin.ts';
import { keptIn } from '../../shared/value/grouping.ts';
import type { Trust } from '../render/trust.ts';
import { CannotRender } from '../system/files/cannot-render.ts';
import { Tree } from '../system/files/tree.ts';
import { CommitStorage } from '../system/git/commit-storage.ts';
import { ObjectReaders } from '../system/git/object-reader.ts';
import { gitOutput, runGit } from '../system/git/repository.ts';
import { removeFolder, temporaryFolder } from '../system/leftovers.ts';
import { runProgram } from '../system/run-program.ts';

/** One commit of another repository, or another revision of this one. */
export interface RemoteTree {
  /** Its top, in `tree`. */
  readonly root: string;
  readonly tree: Tree;
  readonly commit: string;
}

const FETCH_TIMEOUT_MS = 120_000;

/** Fetches other git repositories with the runner's own git settings, each once, and only from trusted hosts. */
export class RemoteTrees {
  readonly #root: string;
  readonly #origin: Origin;
  readonly #trust: Trust;
  readonly #trees = new Map<string, Promise<RemoteTree>>();
  readonly #readers = new ObjectReaders();
  readonly #folders: string[] = [];

  constructor(root: string, origin: Origin, trust: Trust) {
    this.#root = root;
    this.#origin = origin;
    this.#trust = trust;
  }

  /** `revision` is a branch, a tag, a full ref or a commit. Throws CannotRender. */
  async at(url: string, revision: string): Promise<RemoteTree> {
    const address = this.#allowed(url);
    return keptIn(this.#trees, `${repositoryKey(url)} ${revision}`, () => this.#open(address, revision || 'HEAD'));
  }

  async tags(url: string): Promise<string[]> {
    const listing = await this.#ask(this.#root, ['ls-remote', '--tags', '--refs', '--', this.#allowed(url)], url);
    return listing.match(/(?<=\trefs\/tags\/).+/g) ?? [];
  }

  close(): void {
    this.#readers.close();
    for (const folder of this.#folders) removeFolder(folder);
  }

  /** This repository is asked for as its clone spells it, since the runner's credentials fit that address. */
  #allowed(url: string): string {
    if (isThisRepository(this.#origin, url)) return this.#origin.url;
    this.#trust.requireRepository(url);
    return url;
  }

  async #open(url: string, revision: string): Promise<RemoteTree> {
    if (!/^\w[\w./+@-]*$/.test(revision)) {
      throw new CannotRender(`the revision "${revision}" of ${shown(url)} is no branch, tag or commit`);
    }
    const pinned = /^[\da-f]{7,}$/.test(revision) ? revision : `refs/tags/${revision.replace(/^refs\/tags\//, '')}`;
    const held = url === this.#origin.url ? await commitIn(this.#root, pinned) : undefined;
    const root = held ? this.#root : await this.#fetch(url, revision);
    const commit = held ?? (await commitIn(root, 'FETCH_HEAD'));
    if (!commit) throw new CannotRender(`the revision "${revision}" of ${shown(url)} is no commit`);
    const nameOf = (path: string): string => `${shown(url)}@${revision}:${relative(root, path).replaceAll(sep, '/')}`;
    const tree = new Tree(new CommitStorage(root, commit, this.#readers), { root, isRepository: true, nameOf });
    return { root, tree, commit };
  }

  async #fetch(url: string, revision: string): Promise<string> {
    const folder = temporaryFolder('fieldgate-git-');
    this.#folders.push(folder);
    await gitOutput(folder, ['init', '--quiet', '--bare']);
    await this.#ask(folder, ['fetch', '--quiet', '--depth=1', '--no-tags', '--', url, revision], url);
    return folder;
  }

  async #ask(cwd: string, args: readonly string[], url: string): Promise<string> {
    const env = { ...process.env, GIT_TERMINAL_PROMPT: '0', GIT_ALLOW_PROTOCOL: 'https:http:ssh:file' };
    const result = await runProgram('git', args, { cwd, env, timeoutMs: FETCH_TIMEOUT_MS });
    if (result?.status === 0) return result.stdout;
    const cause = /^fatal: (.*)/m.exec(result?.stderr ?? '')?.[1] ?? 'git gave no answer';
    throw new CannotRender(`${shown(url)} cannot be fetched: ${shown(cause)}`);
  }
}

async function commitIn(repository: string, revision: string): Promise<string | undefined> {
  const { status, stdout } = await runGit(repository, ['rev-parse', '--verify', '--quiet', `${revision}^{commit}`]);
  return status === 0 ? stdout.trim() : undefined;
}

function shown(text: string): string {
  return text.replace(/\/\/[^/\s]*@/g, '//');
}
