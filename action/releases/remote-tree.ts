import { relative, sep } from 'node:path';
import { isThisRepository, type Origin, repositoryKey } from '../../shared/release/origin.ts';
import { keptIn } from '../../shared/value/grouping.ts';
import type { Trust } from '../render/trust.ts';
import { CannotRender } from '../system/files/cannot-render.ts';
import { Tree } from '../system/files/tree.ts';
import { CommitStorage } from '../system/git/commit-storage.ts';
import { ObjectReaders } from '../system/git/object-reader.ts';
import { gitOutput, runGit } from '../system/git/repository.ts';
import { type Credentials, signIn } from '../system/git/sign-in.ts';
import { removeFolder, temporaryFolder } from '../system/leftovers.ts';
import { type ProgramResult, runProgram } from '../system/run-program.ts';

/** One commit of another repository, or another revision of this one. */
export interface RemoteTree {
  /** Its top, in `tree`. */
  readonly root: string;
  readonly tree: Tree;
  readonly commit: string;
}

const FETCH_TIMEOUT_MS = 120_000;
const COMMIT = /^[\da-f]{7,}$/i;
const COMMIT_LENGTH = 40;

/** Fetches other git repositories with the runner's own git settings, each once, and only from trusted hosts. */
export class RemoteTrees {
  /** The other revisions of this repository that are deployed before the change. */
  readonly deployedPins = new Set<string>();
  readonly #root: string;
  readonly #origin: Origin;
  readonly #trust: Trust;
  readonly #credentials: Credentials | undefined;
  readonly #trees = new Map<string, Promise<RemoteTree>>();
  readonly #histories = new Map<string, Promise<string>>();
  readonly #readers = new ObjectReaders();
  readonly #folders: string[] = [];

  constructor(root: string, origin: Origin, trust: Trust, credentials?: Credentials) {
    this.#root = root;
    this.#origin = origin;
    this.#trust = trust;
    this.#credentials = credentials;
  }

  /** `revision` is a branch, a tag, a full ref, or a commit or its first digits. Throws CannotRender. */
  async at(url: string, revision: string): Promise<RemoteTree> {
    const address = await this.#allowed(url);
    return keptIn(this.#trees, `${repositoryKey(url)} ${revision}`, () => this.#open(address, revision || 'HEAD'));
  }

  async tags(url: string): Promise<string[]> {
    const address = await this.#allowed(url);
    const listing = await this.#ask(this.#root, ['ls-remote', '--tags', '--refs'], address);
    return listing.match(/(?<=\trefs\/tags\/).+/g) ?? [];
  }

  close(): void {
    this.#readers.close();
    for (const folder of this.#folders) removeFolder(folder);
  }

  /** This repository is asked for as its clone spells it, since the runner's credentials fit that address. */
  async #allowed(url: string): Promise<string> {
    if (isThisRepository(this.#origin, url)) return this.#origin.url;
    await this.#trust.requireRepository(url);
    return url;
  }

  async #open(url: string, revision: string): Promise<RemoteTree> {
    if (!/^\w[\w./+@-]*$/.test(revision)) {
      throw new CannotRender(`the revision "${revision}" of ${shown(url)} is no branch, tag or commit`);
    }
    const pinned = COMMIT.test(revision) ? revision : `refs/tags/${revision.replace(/^refs\/tags\//, '')}`;
    const held = url === this.#origin.url ? await commitIn(this.#root, pinned) : undefined;
    const root = held ? this.#root : await this.#fetch(url, revision);
    const commit = held ?? (await commitIn(root, 'FETCH_HEAD'));
    if (!commit) throw new CannotRender(`the revision "${revision}" of ${shown(url)} is no commit`);
    const nameOf = (path: string): string => `${shown(url)}@${revision}:${relative(root, path).replaceAll(sep, '/')}`;
    const tree = new Tree(new CommitStorage(root, commit, this.#readers), { root, isRepository: true, nameOf });
    this.#trust.addTree(tree, () => this.#isOwners(url, revision, commit));
    return { root, tree, commit };
  }

  /** Whether a trusted repository's owners have published a revision. Its server also gives out those that forks propose. */
  async #isOwners(url: string, revision: string, commit: string): Promise<boolean> {
    const isOwn = url === this.#origin.url;
    if (isOwn && this.deployedPins.has(revision.replace(/^refs\/(?:heads|tags)\//, ''))) return true;
    if (!isOwn && !(await this.#trust.namesRepository(url))) return false;
    if (
      !isOwn &&
      !COMMIT.test(revision) &&
      !/^(?:refs\/(?!heads\/|tags\/)|pull\/|merge-requests\/|changes\/)/.test(revision)
    )
      return true;
    // Any other branch of this repository may be the change's own.
    const refs = isOwn ? ['--tags', '--ignore-missing', `refs/heads/${this.#origin.branch}`] : ['--all'];
    return (await this.#commits(url, refs)).includes(commit);
  }

  async #fetch(url: string, revision: string): Promise<string> {
    const folder = await this.#emptyRepository();
    const fetch = (what: string): Promise<string> =>
      this.#ask(folder, ['fetch', '--quiet', '--depth=1', '--no-tags'], url, what);
    await fetch(revision).catch(async (error: unknown) => {
      // A server gives a commit only by its whole id.
      if (!COMMIT.test(revision) || revision.length >= COMMIT_LENGTH) throw error;
      const [commit, other] = (await this.#commits(url, ['--all'])).filter((id) =>
        id.startsWith(revision.toLowerCase()),
      );
      if (!commit || other)
        throw new CannotRender(
          `"${revision}" is the start of ${other ? 'several commits' : 'no commit'} of ${shown(url)}`,
        );
      await fetch(commit);
    });
    return folder;
  }

  /** What some of a repository's branches and tags lead to. Their history is fetched without its files. */
  async #commits(url: string, refs: readonly string[]): Promise<string[]> {
    const history = keptIn(this.#histories, url, async () => {
      const folder = await this.#emptyRepository();
      const all = ['heads', 'tags'].map((kind) => `refs/${kind}/*:refs/${kind}/*`);
      await this.#ask(folder, ['fetch', '--quiet', '--filter=tree:0'], url, ...all);
      return folder;
    });
    return (await gitOutput(await history, ['rev-list', ...refs])).split('\n');
  }

  async #emptyRepository(): Promise<string> {
    const folder = temporaryFolder('fieldgate-git-');
    this.#folders.push(folder);
    await gitOutput(folder, ['init', '--quiet', '--bare']);
    return folder;
  }

  async #ask(cwd: string, command: readonly string[], url: string, ...refs: readonly string[]): Promise<string> {
    const attempt = (login?: NodeJS.ProcessEnv): Promise<ProgramResult | undefined> => {
      const env = { ...process.env, GIT_TERMINAL_PROMPT: '0', GIT_ALLOW_PROTOCOL: 'https:http:ssh:file', ...login };
      return runProgram('git', [...command, '--', url, ...refs], { cwd, env, timeoutMs: FETCH_TIMEOUT_MS });
    };
    let result = await attempt();
    // The token may open other repositories too, which a change must not get to read.
    if (result?.status !== 0 && url === this.#origin.url && this.#credentials?.token)
      result = await attempt(signIn(this.#credentials));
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
