import { getIn, isEmpty, isObject, type JsonObject } from '../../value/json.ts';
import { capUpdaters } from './ancient-changes.ts';
import { ConflictError } from './conflict.ts';
import { refreshLastApplied, unchangedSinceLastApplied } from './last-applied.ts';
import type { Model, Owned } from './model.ts';
import { type Owner, ownersOf, withoutOwners } from './owner.ts';
import { type Author, trackApply, trackUpdate } from './track.ts';

/** The object that a write meets. */
export interface Current {
  /** Undefined if the write creates it. */
  readonly live: JsonObject | undefined;
  /** The kind's zero values. */
  readonly blank: () => JsonObject;
  readonly model: Model;
}

/** An apply, with Kubernetes' rules for objects that predate it. */
export function manageApply(current: Current, applied: JsonObject, author: Author & { force: boolean }): Owned {
  const { model } = current;
  const live = ownedForApply(current, author);
  if (author.manager !== 'kubectl') return trackApply(live, applied, author, model);

  let result: Owned;
  try {
    result = trackApply(live, applied, author, model);
  } catch (error) {
    if (!(error instanceof ConflictError)) throw error;
    const excused = unchangedSinceLastApplied(live.object, model);
    const conflicts = error.conflicts.filter(({ path }) => !excused.has(path));
    if (conflicts.length > 0) throw new ConflictError(conflicts);
    result = trackApply(live, applied, { ...author, force: true }, model);
  }
  return { ...result, object: refreshLastApplied(result.object, applied, model) };
}

/** The fields of an object that nobody has tracked all go to `before-first-apply`. */
function ownedForApply({ live, blank, model }: Current, author: Author): Owned {
  if (!live) return { object: blank(), owners: [] };
  const [object, owners] = [withoutOwners(live), ownersOf(live)];
  if (owners.length > 0) return { object, owners };
  return trackUpdate({ object: blank(), owners }, object, { ...author, manager: 'before-first-apply' }, model);
}

/** A create, replace or patch. Once an object has no owners, these leave it so. */
export function manageUpdate({ live, blank, model }: Current, sent: JsonObject, author: Author): Owned {
  const owners = author.subresource ? ownersOf(live) : ownersAsSent(sent, live);
  const object = withoutOwners(sent);
  if (live && owners.length === 0) return { object, owners };
  const tracked = trackUpdate({ object: live ? withoutOwners(live) : blank(), owners }, object, author, model);
  return { object, owners: capUpdaters(tracked.owners) };
}

/** A client may rewrite managedFields, or clear them with `[]` or `[{}]`. Anything else keeps the live ones. */
function ownersAsSent(sent: JsonObject, live: JsonObject | undefined): Owner[] {
  const entries = getIn(sent, 'metadata', 'managedFields');
  if (Array.isArray(entries) && entries.length <= 1 && entries.every((entry) => isObject(entry) && isEmpty(entry)))
    return [];
  const owners = ownersOf(sent);
  return owners.length > 0 ? owners : ownersOf(live);
}
