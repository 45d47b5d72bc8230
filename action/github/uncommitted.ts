import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Report } from '../../shared/release/report/report.ts';
import type { Selection } from '../config/selection.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { ancestry, isWithin } from '../system/files/path-pattern.ts';
import { madeManifests } from '../system/git/made-manifests.ts';
import type { Checkout } from './checkout.ts';

/** The change was fetched into a folder of its own, which lacks what the job's earlier steps made of it. */
export class CannotRebuild extends CannotRun {
  constructor(file: string) {
    super(
      `${file} is not as git holds it, so it cannot be rebuilt for this change. Commit it, or make it and check it in a job that checks out the pull request's merge commit`,
    );
  }
}

/** Notes the files that a check uses, to tell whether the commit alone would have given the same. */
export class UsedFiles {
  readonly #tree: string;
  readonly #read = new Set<string>();
  /** Whether an ignored file would have counted, by each path that was read or looked for. */
  readonly #wanted = new Map<string, boolean>();
  #deploys?: (file: string) => boolean;

  /** `tree`: the top of the files that are checked. */
  constructor(tree: string) {
    this.#tree = tree;
  }

  readonly listeners: Pick<Selection, 'onUse' | 'onTargets'> = {
    onUse: (path, { isThere, seesIgnored }) => {
      if (isThere) this.#read.add(path);
      if (!this.#wanted.get(path)) this.#wanted.set(path, seesIgnored);
    },
    onTargets: (deploys) => void (this.#deploys = deploys),
  };

  /** One that an earlier step wrote, changed or removed, or that lies outside the repository, as only `config` may. */
  async findUncommitted(checkout: Checkout, config?: string, report?: Report): Promise<string | undefined> {
    const [tree, { root }, deploys] = [this.#tree, checkout, this.#deploys];
    const uncommitted = await checkout.uncommitted();
    const unrelated = new Set([config, ...(report?.skippedFiles ?? []).map(({ file }) => join(tree, file))]);
    const isUncommitted = (path: string, seesIgnored: boolean): boolean => {
      const states = ancestry(root, path).flatMap((each) => uncommitted.get(each) ?? []);
      if (states.length === 0 || (!seesIgnored && states.includes('ignored'))) return false;
      // What is looked for in a new folder, and is not there, is not in the commit either.
      return uncommitted.has(path) || existsSync(path);
    };
    for (const [path, seesIgnored] of this.#wanted) {
      if (unrelated.has(path)) continue;
      const name = isWithin(tree, path) ? relative(tree, path) : undefined;
      if (name === undefined ? this.#read.has(path) : isUncommitted(join(root, name), seesIgnored)) return name ?? path;
    }
    // A fetched change never asks for a manifest that only the job's own files have.
    if (tree === root || !deploys) return undefined;
    return (await madeManifests(root, (name) => deploys(join(tree, name))))[0];
  }
}
