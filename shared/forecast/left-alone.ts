// The objects of a changed release that the change does not edit.
import { describeRef } from '../apiserver/meta/object-ref.ts';
import { equal } from '../value/json.ts';
import { type Findings, isOutOfSight, outcomeOf } from './findings/findings.ts';
import type { ReleaseObject } from './rehearse/release-objects.ts';
import { isAsBefore } from './rehearse/unknown-values.ts';

export function isLeftAlone({ manifest, base, movedFrom, leavesGit }: ReleaseObject): boolean {
  if (manifest.isUntouched) return true;
  const isSettled = (manifest.unknownValues ?? []).every((value) => isAsBefore(value, base));
  return !leavesGit && !movedFrom && isSettled && equal(manifest.object, base?.object);
}

/** What no live data could tell of such an object, or what kept its release from deploying before, is not held against the change. */
export function excused({ ref }: ReleaseObject, found: Findings): Findings {
  const outcome = outcomeOf(found);
  const isOld = outcome === 'invalid' && found.wasRefused;
  if (!isOld && (outcome !== 'unknown' || isOutOfSight(ref, found))) return found;
  const reason = isOld
    ? `its release failed before this change, and goes on failing over it: ${found.reason}`
    : `the change leaves it alone, and ${found.reason}`;
  return {
    ...found,
    outcome: 'skipped',
    cause: undefined,
    reason,
    unchecked: [...(found.unchecked ?? []), { code: 'object-skipped', message: `${describeRef(ref)}: ${reason}.` }],
  };
}
