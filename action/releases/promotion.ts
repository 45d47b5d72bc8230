// A release that is pinned to another branch, a tag or a commit gets a change only when that is promoted.
import { describeRelease } from '../../shared/release/release.ts';
import { groupedBy } from '../../shared/value/grouping.ts';
import { listed } from '../../shared/value/text/wording.ts';
import { Inputs } from '../render/inputs.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { bothSides } from './declared-release.ts';
import type { LiveObjects } from './live-objects.ts';
import { Walk } from './walk.ts';

const MOST_NAMED = 3;

/** What such releases would read, and a note on those that the change is for. `unread`: the files that no other release reads. */
export async function findWaiting(
  objects: LiveObjects,
  unread: readonly string[],
): Promise<{ inputs: Inputs; pinned: Inputs; notes: string[] }> {
  const promoted = objects.promoted();
  const releases = await promoted.declared();
  const known = Inputs.ofAll(releases);
  // Only a render tells of the releases that the change adds.
  if (unread.some((file) => !known.reads(file))) {
    releases.push(...bothSides(await new Walk(promoted.run).follow(promoted)).map(({ declared }) => declared));
  }
  const diff = await objects.run.diff;
  const waiting = releases.filter(({ pin }) => pin !== undefined);
  const reached = waiting.filter(
    ({ inputs, lists }) => !diff || [inputs, lists].some((each) => each?.areTouchedBy(diff)),
  );
  if (reached[0] && objects.run.origin.isGuessed) {
    const { id, pin } = reached[0];
    throw new CannotRun(
      `${describeRelease(id)} follows ${pin}, and which branch the change is for is not known: give --base a branch, or run git remote set-head origin BRANCH`,
    );
  }
  const notes = Array.from(
    groupedBy(reached, ({ pin }) => pin),
    ([pin, some]) => {
      const names = listed([...new Set(some.map(({ id }) => describeRelease(id)))], MOST_NAMED);
      return `Waiting for a promotion, and not checked until then: ${names}, pinned to ${pin}.`;
    },
  );
  return { inputs: Inputs.ofAll(releases), pinned: Inputs.ofAll(waiting), notes };
}
