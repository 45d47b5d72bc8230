// A live value may differ from git because a commit is not deployed yet. To adopt that value would revert the commit.
import { valueAt } from '../../../shared/apiserver/merge/select.ts';
import { refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { isByHand } from '../../../shared/drift/added.ts';
import { watchedOwners } from '../../../shared/release/watched-fields.ts';
import { equal } from '../../../shared/value/json.ts';
import type { HotFix } from './hot-fix.ts';

export interface Evidence {
  /** The edits are drift. An overwrite names another manager's value already. */
  readonly isDrift: boolean;
  readonly humanManagers: readonly string[] | undefined;
}

const MAY_BE_PENDING = 'it may differ only because a commit is not deployed yet';

/** Why a live edit may be no hot-fix, or one that a commit has overtaken. */
export function doubtAbout(fix: HotFix, { isDrift, humanManagers }: Evidence): string | undefined {
  const { edit, part, path, live, liveObject } = fix;
  if (edit.mayBePending) return MAY_BE_PENDING;
  const { fieldManager: manager = '' } = edit.object;
  const owners = watchedOwners(liveObject);
  const holders = owners.filter(({ fields }) => !fields.at(path).isEmpty);
  const deployers = owners.filter((owner) => owner.manager === manager && !owner.subresource);
  // What a webhook puts in place of git's value stays the deployer's too, and may be a password.
  if (holders.some((holder) => deployers.includes(holder)))
    return `its deployer, ${manager}, wrote the live value, so a commit may be waiting or a webhook may have changed it`;
  if (isChangedByWaitingCommit(fix)) return 'a commit that is not deployed yet changes the field too';
  // Scaling to zero leaves no owner.
  if (live === 0 && holders.length === 0 && path.join() === 'f:spec,f:replicas') return undefined;
  if (live !== undefined && holders.length === 0) return 'nobody owns the live value, so it may be a default';
  if (!isDrift || part.release.standing) return undefined;
  // Nothing says which commit a target has deployed, so only a person's own value is known to be an edit.
  const isPersons = holders.some((holder) => isByHand(holder, { manager, humanManagers }));
  return isPersons && deployers.length > 0 ? undefined : MAY_BE_PENDING;
}

function isChangedByWaitingCommit({ part, manifest, path, type, old }: HotFix): boolean {
  const key = refKey(refOf(manifest.object));
  return (part.release.standing?.lag?.versions ?? [])
    .flatMap(({ manifests }) => manifests)
    .some(({ object }) => refKey(refOf(object)) === key && !equal(valueAt(object, path, type.schema), old));
}
