import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CannotRun } from '../system/cannot-run.ts';
import { type ProgramOptions, type ProgramResult, runProgram } from '../system/run-program.ts';
import { trustFolder } from './safe-directory.ts';

export interface Commit {
  readonly id: string;
  readonly parents: readonly string[];
}

/** How to sign in to the remote when the checkout kept no credentials. */
export interface Credentials {
  readonly serverUrl: string;
  readonly token: string;
}

/** A file's content, or undefined for a file that is not there. */
export type Files = ReadonlyMap<string, Uint8Array | undefined>;

const FETCH_TIMEOUT_MS = 600_000;
/** Most branches are short, so a little history is tried before all of it. The last is git's word for all. */
const HISTORY_DEPTHS = [100, 2 ** 31 - 1];

/** The job's clone, which is usually shallow. Its branch, index and files are left as they are. */
export class Checkout {
  readonly root: string;
  readonly #credentials: Credentials;
  readonly #folders: string[] = [];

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

  async isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return (await this.#git(['merge-base', '--is-ancestor', ancestor, commit])).status === 0;
  }

  /** Whether two commits have a common ancestor here, after fetching as much history as it takes. */
  async connect(a: string, b: string): Promise<boolean> {
    const related = async (): Promise<boolean> => (await this.#git(['merge-base', a, b])).status === 0;
    for (const depth of HISTORY_DEPTHS) {
      if (await related()) return true;
      if (!(await this.#fetch([a, b], depth))) return false;
    }
    return related();
  }

  /** Makes a commit that is `parent` with these files replaced. */
  async commitWith(parent: string, files: Files): Promise<string> {
    const folder = this.#folder();
    const author = {
      GIT_AUTHOR_NAME: 'Fieldgate',
      GIT_AUTHOR_EMAIL: '',
      GIT_COMMITTER_NAME: 'Fieldgate',
      GIT_COMMITTER_EMAIL: '',
    };
    const env = { GIT_INDEX_FILE: join(folder, 'index'), ...author };
    let [removals, additions] = ['', ''];
    for (const [path, content] of files) {
      removals += `0 ${'0'.repeat(parent.length)}\t${path}\0`;
      if (!content) continue;
      writeFileSync(join(folder, 'blob'), content);
      additions += `100644 ${await this.#output(['hash-object', '-w', '--no-filters', join(folder, 'blob')])}\t${path}\0`;
    }
    await this.#output(['read-tree', parent], { env });
    await this.#output(['update-index', '-z', '--index-info'], { env, input: removals + additions });
    const tree = await this.#output(['write-tree'], { env });
    return this.#output(['commit-tree', '--no-gpg-sign', '-p', parent, '-m', 'Files from the API', tree], { env });
  }

  /** Writes a commit's files to a folder of their own. They may be a stranger's, so no hook or LFS filter runs. */
  async workTree(commit: string): Promise<string> {
    const folder = this.#folder();
    const args = ['-c', 'core.hooksPath=/dev/null', 'worktree', 'add', '--quiet', '--detach', folder, commit];
    await this.#output(args, { env: { GIT_LFS_SKIP_SMUDGE: '1' } });
    // Its git folder is inside the clone's, and has that one's owner on some file systems.
    trustFolder(folder);
    return folder;
  }

  async cleanUp(): Promise<void> {
    for (const folder of this.#folders) rmSync(folder, { recursive: true, force: true });
    if (this.#folders.length > 0) await this.#git(['worktree', 'prune']);
  }

  async #fetch(refs: readonly string[], depth: number): Promise<boolean> {
    // On a full clone, a depth would cut off history that later steps may need.
    const isShallow = (await this.#output(['rev-parse', '--is-shallow-repository'])) === 'true';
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
    const attempt = async (env?: NodeJS.ProcessEnv): Promise<boolean> =>
      (await this.#git(args, { env, timeoutMs: FETCH_TIMEOUT_MS })).status === 0;
    return (await attempt()) || (this.#credentials.token !== '' && attempt(this.#signIn()));
  }

  /** In the environment, so that the token is in no command line and no file, and goes to GitHub alone. */
  #signIn(): NodeJS.ProcessEnv {
    const { serverUrl, token } = this.#credentials;
    const index = Number(process.env.GIT_CONFIG_COUNT ?? 0);
    return {
      GIT_CONFIG_COUNT: String(index + 1),
      [`GIT_CONFIG_KEY_${index}`]: `http.${serverUrl}/.extraheader`,
      [`GIT_CONFIG_VALUE_${index}`]: `Authorization: Basic ${btoa(`x-access-token:${token}`)}`,
    };
  }

  #folder(): string {
    const folder = mkdtempSync(join(process.env.RUNNER_TEMP || tmpdir(), 'fieldgate-'));
    this.#folders.push(folder);
    return folder;
  }

  async #output(args: readonly string[], options?: ProgramOptions): Promise<string> {
    const { status, stdout, stderr } = await this.#git(args, options);
    if (status !== 0) throw new CannotRun(`git failed: ${stderr.trim()}`);
    return stdout.trim();
  }

  async #git(args: readonly string[], options: ProgramOptions = {}): Promise<ProgramResult> {
    const env = { ...process.env, GIT_TERMINAL_PROMPT: '0', ...options.env };
    const result = await runProgram('git', args, { ...options, cwd: this.root, env });
    if (!result) throw new CannotRun('the Action needs git, which is not installed');
    return result;
  }
}
