import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CannotRun } from '../system/cannot-run.ts';
import { type Credentials, signIn } from '../system/git/sign-in.ts';
import { isCheckedOut } from '../system/git/submodules.ts';
import { removeFolder, temporaryFolder } from '../system/leftovers.ts';
import { type ProgramOptions, type ProgramResult, runProgram } from '../system/run-program.ts';
import { trustFolder } from './safe-directory.ts';

export interface Commit {
  readonly id: string;
  readonly parents: readonly string[];
}

/** The change has nothing to be compared with, so it has no verdict. */
export class CannotFetch extends CannotRun {
  constructor(what: string) {
    super(
      `git could not fetch ${what}. Run the job again. If it still fails, give it the permission \`contents: read\`, or check out with \`fetch-depth: 0\``,
    );
  }
}

const FETCH_TIMEOUT_MS = 600_000;
/** Most branches are short, so a little history is tried before all of it. The last is git's word for all. */
const HISTORY_DEPTHS = [100, 2 ** 31 - 1];

/** The job's clone, which is usually shallow. Its branch, index and files are left as they are. */
export class Checkout {
  readonly root: string;
  readonly #credentials: Credentials;
  readonly #submodules: Checkout[] = [];
  #folder?: string;

  constructor(root: string, credentials: Credentials) {
    this.root = root;
    this.#credentials = credentials;
  }

  /** The parents are read from the commit itself, since `HEAD^` does not exist in a clone of depth 1. */
  async commit(revision: string): Promise<Commit | undefined> {
    const { stdout } = await this.#git(['cat-file', '--batch'], { input: `${revision}^{commit}\n` });
    const [, id, parents = ''] = /^(\w+) commit \d+\ntree \w+\n((?:parent \w+\n)*)/.exec(stdout) ?? [];
    return id ? { id, parents: parents.match(/\w{40,}/g) ?? [] } : undefined;
  }

  async head(): Promise<Commit> {
    const head = await this.commit('HEAD');
    if (head) return head;
    await this.#output(['rev-parse', '--verify', 'HEAD']);
    throw new CannotRun('the checkout has no commit');
  }

  /** A commit by its id, fetched if it is missing. */
  async obtain(id: string): Promise<Commit | undefined> {
    return (await this.commit(id)) ?? this.fetchRef(id);
  }

  async fetchRef(ref: string): Promise<Commit | undefined> {
    return (await this.#fetch([ref], 1)) ? this.commit('FETCH_HEAD') : undefined;
  }

  /** A branch's tip as it is now, or else as the job fetched it. */
  async branch(name: string): Promise<Commit> {
    const tip = (await this.fetchRef(`refs/heads/${name}`)) ?? (await this.commit(`refs/remotes/origin/${name}`));
    if (tip) return tip;
    throw new CannotFetch(`the branch ${name}`);
  }

  fetchAll(ids: readonly string[]): Promise<boolean> {
    return this.#fetch(ids, 1);
  }

  /** The commit of each of the remote's refs that fit a pattern. None if git cannot list them. */
  async remoteRefs(...patterns: readonly string[]): Promise<Map<string, string>> {
    const { stdout } = await this.#remote(['ls-remote', 'origin', ...patterns]);
    return new Map(Array.from(stdout.matchAll(/^(\w+)\t(.+)$/gm), ([, id = '', ref = '']) => [ref, id]));
  }

  async isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return (await this.#git(['merge-base', '--is-ancestor', ancestor, commit])).status === 0;
  }

  /** Whether two commits have a common ancestor, after fetching as much history as it takes. */
  async connect(a: string, b: string): Promise<boolean> {
    const related = async (): Promise<boolean> => (await this.#git(['merge-base', a, b])).status === 0;
    for (const depth of HISTORY_DEPTHS) {
      if (await related()) return true;
      if (!(await this.#fetch([a, b], depth))) throw new CannotFetch('the history of the change');
    }
    return related();
  }

  /** What differs from HEAD on disk, and whether git ignores it. A folder of which git holds nothing is named once. */
  async uncommitted(): Promise<Map<string, 'ignored' | 'changed'>> {
    const flags = ['--porcelain', '-z', '--no-renames', '--ignored', '-unormal', '--ignore-submodules=none'];
    const entries = (await this.#output(['--no-optional-locks', 'status', ...flags])).split('\0');
    return new Map(
      entries
        .filter(Boolean)
        .map((entry) => [
          join(this.root, entry.slice(3).replace(/\/$/, '')),
          entry.startsWith('!') ? 'ignored' : 'changed',
        ]),
    );
  }

  /** Writes a commit's files to a folder of their own. */
  async workTree(commit: string): Promise<string> {
    this.#folder = temporaryFolder('fieldgate-', process.env.RUNNER_TEMP || undefined);
    await this.#write(commit, this.#folder);
    return this.#folder;
  }

  async cleanUp(): Promise<void> {
    if (!this.#folder) return;
    removeFolder(this.#folder);
    for (const checkout of [this, ...this.#submodules]) await checkout.#git(['worktree', 'prune']);
  }

  /** The files may be a stranger's, so no hook or LFS filter runs, and only the job's own submodules are filled. */
  async #write(commit: string, folder: string): Promise<void> {
    const args = ['-c', 'core.hooksPath=/dev/null', 'worktree', 'add', '--quiet', '--detach', folder, commit];
    await this.#output(args, { env: { GIT_LFS_SKIP_SMUDGE: '1' } });
    // Its git folder is inside the clone's, and has that one's owner on some file systems.
    trustFolder(folder);
    if (!existsSync(join(this.root, '.gitmodules'))) return;
    const own = await this.#submodulesOf('HEAD');
    for (const [path, id] of await this.#submodulesOf(commit)) {
      if (!own.has(path) || !isCheckedOut(join(this.root, path))) continue;
      const submodule = new Checkout(join(this.root, path), this.#credentials);
      trustFolder(submodule.root);
      if (await submodule.obtain(id)) await submodule.#write(id, join(folder, path));
      this.#submodules.push(submodule, ...submodule.#submodules);
    }
  }

  /** The commit of each, by its path. */
  async #submodulesOf(commit: string): Promise<Map<string, string>> {
    const listing = await this.#output(['ls-tree', '-r', '-d', '-z', commit]);
    const entries = listing.matchAll(/(?:^|\0)160000 commit (\w+)\t([^\0]+)/g);
    return new Map(Array.from(entries, ([, id = '', path = '']) => [path, id]));
  }

  async #fetch(refs: readonly string[], depth: number): Promise<boolean> {
    // On a full clone, a depth would cut off history that later steps may need.
    const isShallow = (await this.#output(['rev-parse', '--is-shallow-repository'])) === 'true\n';
    const args = [
      'fetch',
      '--quiet',
      '--no-tags',
      '--no-recurse-submodules',
      '--no-auto-gc',
      // Unless told that HEAD is here, which no ref may say, the server sends every file again.
      ...(isShallow ? [`--depth=${depth}`, '--negotiation-tip=HEAD'] : []),
      'origin',
      ...refs,
    ];
    return (await this.#remote(args)).status === 0;
  }

  async #remote(args: readonly string[]): Promise<ProgramResult> {
    const attempt = (env?: NodeJS.ProcessEnv): Promise<ProgramResult> =>
      this.#git(args, { env, timeoutMs: FETCH_TIMEOUT_MS });
    const first = await attempt();
    return first.status === 0 || this.#credentials.token === '' ? first : attempt(signIn(this.#credentials));
  }

  async #output(args: readonly string[], options?: ProgramOptions): Promise<string> {
    const { status, stdout, stderr } = await this.#git(args, options);
    if (status !== 0) throw new CannotRun(`git failed: ${stderr.trim()}`);
    return stdout;
  }

  async #git(args: readonly string[], options: ProgramOptions = {}): Promise<ProgramResult> {
    const env = { ...process.env, GIT_TERMINAL_PROMPT: '0', ...options.env };
    const result = await runProgram('git', args, { ...options, cwd: this.root, env });
    if (!result) throw new CannotRun('the Action needs git, which is not installed');
    return result;
  }
}
