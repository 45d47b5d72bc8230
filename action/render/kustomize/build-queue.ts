import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import {
  ManifestError,
  type ManifestFile,
  type ParsedDocuments,
} from '../../../shared/release/manifest/read-manifests.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import type { Tree } from '../../system/files/tree.ts';
import { buildJointly, type Joinable } from './joint-build.ts';

/** One more than the cores, since each build also waits for files to be copied and removed. */
const BUILDS_AT_ONCE = availableParallelism() + 1;
/** Kustomize's last steps take longer for each object the more there are. */
const MOST_JOINED = 32;
/** Where overlays keep getting in one another's way, joining them only costs time. */
const MOST_WASTED = 2 * MOST_JOINED;

interface Job {
  readonly member: Joinable | undefined;
  readonly alone: () => Promise<ManifestFile>;
  readonly resolve: (result: ManifestFile) => void;
  readonly reject: (error: unknown) => void;
}

/** Runs a few Kustomize processes at a time, and joins the builds that wait for one. */
export class BuildQueue {
  readonly #parsed: ParsedDocuments | undefined;
  #waiting: Job[] = [];
  #lanes = 0;
  /** How many more overlays had to be built again than did not. */
  #wasted = 0;

  constructor(parsed?: ParsedDocuments) {
    this.#parsed = parsed;
  }

  /** Gives what `alone` would. Only `alone` ever reports a fault. */
  build(alone: () => Promise<ManifestFile>, member?: Joinable): Promise<ManifestFile> {
    return new Promise((resolve, reject) => this.#add({ member, alone, resolve, reject }));
  }

  #add(job: Job): void {
    this.#waiting.push(job);
    if (this.#lanes < BUILDS_AT_ONCE) void this.#work();
  }

  async #work(): Promise<void> {
    this.#lanes += 1;
    await setImmediate();
    for (let job = this.#waiting.shift(); job; job = this.#waiting.shift()) {
      const company = this.#takeCompany(job);
      if (job.member && company.length > 0) await this.#join(job.member.tree, [job, ...company]);
      else await job.alone().then(job.resolve, job.reject);
    }
    this.#lanes -= 1;
  }

  /** Two versions of a repository define the same objects, which Kustomize refuses in one build. */
  #takeCompany({ member }: Job): Job[] {
    if (!member || this.#wasted >= MOST_WASTED) return [];
    const company = this.#waiting.filter((other) => other.member?.tree === member.tree).slice(0, MOST_JOINED - 1);
    this.#waiting = this.#waiting.filter((other) => !company.includes(other));
    return company;
  }

  async #join(tree: Tree, jobs: readonly Job[]): Promise<void> {
    const members = jobs.flatMap(({ member }) => member ?? []);
    let results: readonly (ManifestFile | undefined)[] = [];
    try {
      results = await buildJointly(tree, members, this.#parsed);
    } catch (error) {
      if (!(error instanceof ManifestError || error instanceof CannotRun))
        return jobs.forEach((job) => job.reject(error));
    }
    for (const [index, job] of jobs.entries()) {
      const result = results[index];
      this.#wasted += result ? -1 : 1;
      if (result) job.resolve(result);
      else this.#add({ ...job, member: undefined });
    }
  }
}
