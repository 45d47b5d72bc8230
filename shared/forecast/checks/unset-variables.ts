import { fieldPath } from '../../apiserver/fields/path.ts';
import { describeRef, sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import type { VariableUse } from '../../release/manifest/manifest.ts';
import { describeRelease } from '../../release/release.ts';
import { listed } from '../../value/text/wording.ts';
import type { ReleaseObject } from '../rehearse/release-objects.ts';
import type { CheckFinding, RehearsedChange } from './check.ts';

const MOST_NAMED = 10;
const FIX = 'Set it in postBuild, or give it a default, as in ${NAME:=}. If it is not meant for Flux, write $${NAME}.';

/** Warns on each object in which Flux blanks a variable that it did not blank before. */
export function checkUnsetVariables({ objects }: RehearsedChange): CheckFinding[] {
  return [...objects].flatMap(([object, { outcome }]) => {
    const { manifest, base, hasBase, leavesGit } = object;
    if (leavesGit || outcome === 'unchanged' || outcome === 'skipped' || (!hasBase && outcome !== 'create')) return [];
    const earlier = new Map(base?.variables?.map(({ name, state }) => [name, state]));
    const blanked = (manifest.variables ?? []).filter(
      ({ name, state }) => isBlank(state) && !isBlank(earlier.get(name)),
    );
    // A variable that never had a value may be meant to be empty.
    const isLost = ({ name, state }: VariableUse): boolean => state === 'unset' && earlier.get(name) === 'set';
    const others = blanked.filter((use) => !isLost(use));
    return [...findingOn(object, blanked.filter(isLost), true), ...findingOn(object, others, false)];
  });
}

function isBlank(state: VariableUse['state'] | undefined): boolean {
  return state === 'unset' || state === 'awaited';
}

function findingOn(object: ReleaseObject, uses: readonly VariableUse[], certain: boolean): CheckFinding[] {
  const { release, ref, apiVersion } = object;
  const [first] = uses;
  if (!first) return [];
  const names = [...new Set(uses.map(({ name }) => `\${${name}}`))].sort();
  // What looks like a variable in a Secret may be a piece of a password.
  const isSecret = sameKind(ref, SECRET);
  const message =
    `${describeRef(ref)} uses ${isSecret ? 'a variable' : listed(names, MOST_NAMED)}, which ` +
    `${describeRelease(release.id)} ${certain ? 'no longer sets' : 'does not set'}, so Flux deploys it with nothing in that place.`;
  const item = first.at.findIndex((step) => typeof step === 'number');
  const path = isSecret ? [] : fieldPath(...first.at.slice(0, item < 0 ? undefined : item).map(String));
  return [{ release, ref, apiVersion, warning: { code: 'variable-unset', certain, path, message, fix: FIX } }];
}
