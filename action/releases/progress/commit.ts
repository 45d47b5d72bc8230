import { keptIn } from '../../../shared/value/grouping.ts';
import { runGit } from '../../system/git/repository.ts';

/** A commit, and which other commits come with it. */
export class Commit {
  readonly id: string;
  readonly #root: string;
  readonly #fetch: (() => Promise<unknown>) | undefined;
  readonly #holders = new Map<string, Promise<boolean | undefined>>();
  #fetched: Promise<unknown> = Promise.resolve();

  /** `fetch` brings the branch's newer commits. It is called once for each commit that the clone lacks. */
  constructor(root: string, id: string, fetch?: () => Promise<unknown>) {
    this.id = id;
    this.#root = root;
    this.#fetch = fetch;
  }

  /** Whether a revision is this commit or a later one. Undefined if the clone lacks it. */
  async isIn(revision: string | undefined): Promise<boolean | undefined> {
    if (revision === undefined || !/^[\da-f]{7,64}$/.test(revision)) return false;
    if (this.id.startsWith(revision)) return true;
    return keptIn(this.#holders, revision, async () => {
      const known = await this.#isAncestorOf(revision);
      if (known !== undefined || !this.#fetch) return known;
      // Two fetches at once would fight over git's locks.
      await (this.#fetched = this.#fetched.then(this.#fetch));
      return this.#isAncestorOf(revision);
    });
  }

  async #isAncestorOf(revision: string): Promise<boolean | undefined> {
    const { status } = await runGit(this.#root, ['merge-base', '--is-ancestor', this.id, revision]);
    return status === 0 ? true : status === 1 ? false : undefined;
  }
}
