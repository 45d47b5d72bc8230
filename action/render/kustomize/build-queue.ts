import { setImmediate } from 'node:timers/promises';
import { ManifestError, type ManifestFile } from '../../../shared/release/manifest/read-manifests.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import type { RenderState } from '../renderer.ts';
import { buildJointly, type Joinable } from './joint-build.ts';

/** Kustomize's last steps take longer for each object the more there are. */
const MOST_JOINED = 32;
/** Where overlays keep getting in one another's way, joining them only costs time. */
const MOST_WASTED = 2 * MOST_JOINED;

type Built = ManifestFile | undefined;

/** Joins the builds that wait for a turn at the same time. */
export class BuildQueue {
  readonly #waiting = new Set<Joinable>();
  readonly #started = new Map<Joinable, Promise<Built>>();
  /** How many more overlays had to be built again than did not. */
  #wasted = 0;

  /** Undefined if the overlay must be built alone. Only such a build ever reports a fault. */
  async build(member: Joinable, { turns, parsed }: RenderState): Promise<Built> {
    this.#waiting.add(member);
    await turns.giveWay(setImmediate());
    const started = this.#started.get(member);
    this.#started.delete(member);
    if (started) return turns.giveWay(started);

    this.#waiting.delete(member);
    // Two versions of a repository define the same objects, which Kustomize refuses in one build.
    const others = [...this.#waiting].filter(({ tree }) => tree === member.tree).slice(0, MOST_JOINED - 1);
    if (others.length === 0 || this.#wasted >= MOST_WASTED) return undefined;
    const all = buildJointly(member.tree, [member, ...others], parsed).catch((error: unknown) => {
      if (error instanceof ManifestError || error instanceof CannotRun) return [];
      throw error;
    });
    const resultAt = async (index: number): Promise<Built> => {
      const result = (await all)[index];
      this.#wasted += result ? -1 : 1;
      return result;
    };
    for (const [index, other] of others.entries()) {
      this.#waiting.delete(other);
      this.#started.set(other, resultAt(index + 1));
    }
    return resultAt(0);
  }
}
