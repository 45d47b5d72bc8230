import { FieldSet } from '../apiserver/fields/field-set.ts';
import { APPLIED_HASH, refOf } from '../apiserver/meta/object-ref.ts';
import { type Owner, ownersOf } from '../apiserver/ownership/owner.ts';
import type { CedeRule, PathPattern } from '../release/options.ts';
import { matchesObject, matchesPath } from '../release/patterns.ts';
import type { Drift, Located } from '../release/report/report.ts';
import { isSecret } from '../release/secret/digest.ts';
import { maskSecret } from '../release/secret/mask.ts';
import { fieldsOwnedBy, STAMP_PATH, watchedOwners } from '../release/watched-fields.ts';
import { tryParseJson } from '../value/json-text.ts';
import { isObject, type JsonObject, stringIn, stringsIn, withIn } from '../value/json.ts';
import { captureValues, hashValues, withoutSharedContent } from './owned-values.ts';

const STAMP_KEYS = ['metadata', 'annotations', APPLIED_HASH];
const EXCEPT = ' except ';

export function stampOf(object: JsonObject | undefined): string | undefined {
  return stringIn(object, ...STAMP_KEYS);
}

export function withStamp(object: JsonObject, stamp: string | undefined): JsonObject {
  return withIn(object, STAMP_KEYS, stamp);
}

/** The managers that applied the stamp. A stamp that a controller has copied, as to a ReplicaSet, has none. */
export function stampers(object: JsonObject | undefined): Owner[] {
  if (stampOf(object) === undefined) return [];
  return ownersOf(object).filter(({ operation, fields }) => operation === 'Apply' && fields.has(STAMP_PATH));
}

/** The stamp for what a manager has just applied. It names the paths that are ceded, so checking it needs no rules. */
export function stampFor(live: JsonObject, manager: string, cede: readonly CedeRule[] = []): string {
  const ceded = cede.filter((rule) => matchesObject(rule, refOf(live))).flatMap(({ paths }) => paths);
  return appliedHash(live, manager, ceded) + (ceded.length > 0 ? EXCEPT + JSON.stringify(ceded) : '');
}

/** `other-version`: the object was read in another API version than it was applied in, so its fields differ anyway. */
export function checkStamp(live: JsonObject, manager: string): 'intact' | 'broken' | 'other-version' {
  const stamp = stampOf(live) ?? '';
  const [hash = ''] = stamp.split(EXCEPT, 1);
  const ceded = stringsIn(tryParseJson(stamp.slice(hash.length + EXCEPT.length)));
  if (hash === appliedHash(live, manager, ceded)) return 'intact';
  const stamper = stampers(live).find((owner) => owner.manager === manager);
  return stamper && stamper.apiVersion !== live.apiVersion ? 'other-version' : 'broken';
}

/** A broken stamp tells that some applied field has changed, but not which: any field in a person's hands may be it. */
export function brokenStampDrift(additions: readonly Located<Drift>[]): Located<Drift>[] {
  return [{ path: [], type: 'changed' }, ...additions.map((addition) => ({ ...addition, type: 'changed' as const }))];
}

/**
 * The hash of the live fields that a manager has applied. An edit changes it twice over: the value differs, and the
 * field leaves the manager. A Secret's values are left out, since whoever can read the annotation could otherwise test
 * guesses against it.
 */
function appliedHash(live: JsonObject, manager: string, ceded: readonly PathPattern[]): string {
  const owners = watchedOwners(live);
  const applied = fieldsOwnedBy(
    owners.filter((owner) => owner.manager === manager && owner.operation === 'Apply' && !owner.subresource),
  );
  const left = FieldSet.of(ceded.length > 0 ? applied.paths().filter((path) => matchesPath(ceded, path)) : []);
  const shown = isSecret(live) ? maskSecret(live) : live;
  const values = captureValues(isObject(shown) ? shown : {}, applied.difference(left), undefined);
  return hashValues(withoutSharedContent(values, fieldsOwnedBy(owners)));
}
