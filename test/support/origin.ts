import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratchFolder } from './cli.ts';

/** Null removes a file. */
export type Files = Record<string, string | null>;

const SETTINGS = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false', 'gc.auto=0'];

export const gitIn = (cwd: string, ...args: string[]) =>
  execFileSync('git', [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();

export function writeFiles(folder: string, files: Files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    if (content === null) rmSync(join(folder, path));
    else writeFileSync(join(folder, path), content);
  }
}

/** A repository as GitHub holds it: the branches `main` and `change`, and a pull request's refs. */
export class Origin {
  readonly folder = scratchFolder();

  constructor(files: Files) {
    this.git('init', '--quiet', '--initial-branch=main');
    this.#commit(files);
    this.git('branch', 'change');
  }

  git(...args: string[]) {
    return gitIn(this.folder, ...args);
  }

  sha(ref: string) {
    return this.git('rev-parse', ref);
  }

  push(branch: 'main' | 'change', files: Files) {
    this.git('checkout', '--quiet', branch);
    this.#commit(files);
  }

  /** Merges `change` into `main` under another ref, and gives the commit. */
  merge(ref: string) {
    this.git('checkout', '--quiet', '--detach', 'main');
    this.git('merge', '--quiet', '--no-ff', '--message=Merge', 'change');
    this.git('update-ref', ref, 'HEAD');
    return this.sha(ref);
  }

  /** What actions/checkout leaves: one commit, detached, and no credentials. Depth 0 is all history. */
  checkOut(ref: string, { remote, depth }: { remote: string; depth: number }) {
    const folder = scratchFolder();
    gitIn(folder, 'init', '--quiet');
    gitIn(folder, 'remote', 'add', 'origin', remote);
    gitIn(folder, 'fetch', '--quiet', ...(depth > 0 ? [`--depth=${depth}`] : []), `file://${this.folder}`, ref);
    gitIn(folder, 'checkout', '--quiet', '--detach', 'FETCH_HEAD');
    return folder;
  }

  #commit(files: Files) {
    writeFiles(this.folder, files);
    this.git('add', '--all');
    this.git('commit', '--quiet', '--allow-empty', '--message=Change');
  }
}
