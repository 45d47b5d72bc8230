import { join, relative } from 'node:path';
import type { Report } from '../../shared/release/report/report.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { ancestry, isWithin } from '../system/files/path-pattern.ts';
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
  readonly #missed = new Set<string>();

  /** `tree`: the top of the files that are checked. */
  constructor(tree: string) {
    this.#tree = tree;
  }

  readonly note = (path: string, isThere: boolean): void => void (isThere ? this.#read : this.#missed).add(path);

  /** One that an earlier step wrote, changed or removed, or that lies outside the repository, as only `config` may. */
  async findUncommitted(checkout: Checkout, config?: string, report?: Report): Promise<string | undefined> {
    const tree = this.#tree;
    const uncommitted = new Set((await checkout.uncommitted()).map((name) => join(tree, name)));
    const unrelated = new Set([config, ...(report?.skippedFiles ?? []).map(({ file }) => join(tree, file))]);
    const found = [...this.#read, ...this.#missed].find(
      (path) =>
        !unrelated.has(path) &&
        (isWithin(tree, path) ? ancestry(tree, path).some((each) => uncommitted.has(each)) : this.#read.has(path)),
    );
    return found && isWithin(tree, found) ? relative(tree, found) : found;
  }
}
