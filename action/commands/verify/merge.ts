import { isAbsolute, join, relative } from 'node:path';
import type { Origin } from '../../../shared/release/origin.ts';
import type { LiveSources } from '../../cluster/live/sources.ts';
import type { Selection } from '../../config/selection.ts';
import { Commit } from '../../releases/progress/commit.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { isWithin } from '../../system/files/path-pattern.ts';
import { findOrigin } from '../../system/git/origin.ts';
import { findRepository, gitOutput, runGit } from '../../system/git/repository.ts';
import { signIn } from '../../system/git/sign-in.ts';
import { removeFolder, temporaryFolder } from '../../system/leftovers.ts';
import { runProgram } from '../../system/run-program.ts';
import { LaterChanges } from './later-changes.ts';

export interface MergeOptions extends Selection {
  /** The default is `HEAD`. */
  readonly commit?: string;
  /** Hears of a folder in which git is about to run. */
  readonly onWorkTree?: (folder: string) => void;
}

const FETCH_TIMEOUT_MS = 120_000;

/** The commit that is verified, and what has come after it on its branch. */
export class Merge {
  readonly commit: Commit;
  readonly #later = new Map<string, LaterChanges>();

  private constructor(
    private readonly root: string,
    id: string,
    /** When it was made, in milliseconds. */
    readonly time: number,
    readonly origin: Origin,
    private readonly options: MergeOptions,
  ) {
    this.commit = new Commit(root, id, () => this.#fetch());
  }

  static async open(options: MergeOptions, repositories: readonly string[]): Promise<Merge> {
    const { cwd, commit = 'HEAD' } = options;
    const root = findRepository(cwd);
    if (!root) throw new CannotRun(`verifying a commit needs a git repository, and ${cwd} is in none`);
    const shown = await runGit(root, [
      'log',
      '-1',
      '--no-show-signature',
      '--format=%H %ct',
      '--end-of-options',
      `${commit}^{commit}`,
      '--',
    ]);
    const [, id, seconds] = /^(\w+) (\d+)$/m.exec(shown.stdout) ?? [];
    if (!id) throw new CannotRun(`"${commit}" is no commit of this repository`);
    const all = [...(options.repositories ?? []), ...repositories];
    const origin = await findOrigin(root, { ...options, base: commit, repositories: all });
    return new Merge(root, id, Number(seconds) * 1000, origin ?? { url: '', branch: '', defaultBranch: '' }, options);
  }

  /** The newest commit of the branch, if that is a later one. */
  async tip(): Promise<string | undefined> {
    const ref = (await this.#fetch()) ? 'FETCH_HEAD' : `refs/heads/${this.origin.branch}`;
    const tip = (await runGit(this.root, ['rev-parse', '--verify', '--quiet', ref])).stdout.trim();
    return (await this.isLater(tip)) ? tip : undefined;
  }

  async isLater(revision: string | undefined): Promise<boolean> {
    return revision !== this.commit.id && (await this.commit.isIn(revision)) === true;
  }

  /** Renders the releases that differ between the merge and a later commit. */
  async changesUpTo(revision: string, live: LiveSources): Promise<LaterChanges> {
    const known = this.#later.get(revision);
    if (known) return known;
    const { root, options, origin } = this;
    const folder = temporaryFolder('fieldgate-');
    const moved = (path: string): string =>
      isAbsolute(path) && isWithin(root, path) ? join(folder, relative(root, path)) : path;
    try {
      await gitOutput(root, [
        '-c',
        'core.hooksPath=/dev/null',
        'worktree',
        'add',
        '--quiet',
        '--detach',
        folder,
        revision,
      ]);
      options.onWorkTree?.(folder);
      const { discover } = await import('../../releases/discover.ts');
      const places = {
        cwd: moved(options.cwd),
        paths: options.paths.map(moved),
        config: options.config && moved(options.config),
      };
      const change = { base: this.commit.id, exactBase: true, changedOnly: true, onlyDeclared: true };
      const branches = origin.url ? { branch: origin.branch, defaultBranch: origin.defaultBranch } : {};
      const { clusters } = await discover({ ...options, ...places, ...change, ...branches, onNote: undefined }, live);
      const files = await gitOutput(root, [
        'diff',
        '--name-only',
        '-z',
        '--no-renames',
        this.commit.id,
        revision,
        '--',
      ]);
      const changes = new LaterChanges(clusters, new Set(files.split('\0').filter(Boolean)));
      this.#later.set(revision, changes);
      return changes;
    } finally {
      removeFolder(folder);
      await runGit(root, ['worktree', 'prune']);
    }
  }

  /** It moves no ref. */
  async #fetch(): Promise<boolean> {
    const { credentials } = this.options;
    const flags = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-auto-gc', '--refmap='];
    const args = [
      'fetch',
      ...flags,
      `--negotiation-tip=${this.commit.id}`,
      'origin',
      `refs/heads/${this.origin.branch}`,
    ];
    const attempt = async (more?: NodeJS.ProcessEnv): Promise<boolean> => {
      const env = { ...process.env, GIT_TERMINAL_PROMPT: '0', ...more };
      return (await runProgram('git', args, { cwd: this.root, env, timeoutMs: FETCH_TIMEOUT_MS }))?.status === 0;
    };
    return (await attempt()) || (credentials?.token ? attempt(signIn(credentials)) : false);
  }
}
