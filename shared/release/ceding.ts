import type { ObjectRef } from '../apiserver/meta/object-ref.ts';
import { FieldSet } from '../apiserver/fields/field-set.ts';
import type { Path } from '../apiserver/fields/path.ts';
import { removeFields } from '../apiserver/merge/select.ts';
import { asMap } from '../apiserver/merge/shape.ts';
import type { Schema } from '../apiserver/schema/schema.ts';
import { isObject, type Json, type JsonObject, own } from '../value/json.ts';
import { matchesWildcard } from '../value/text/wildcard.ts';
import type { CedeRule } from './options.ts';
import { matchesObject, matchesPath } from './patterns.ts';

/** Whether a rule cedes this field: to that manager or, if none is given, to any. */
export function isCeded(rules: readonly CedeRule[], ref: ObjectRef, path: Path, manager?: string): boolean {
  return rules.some(
    (rule) =>
      matchesObject(rule, ref) &&
      (manager === undefined || matchesWildcard(rule.manager, manager)) &&
      matchesPath(rule.paths, path),
  );
}

/**
 * The fields to leave out of the single retry. Undefined if any conflict is over another path or manager, unless the
 * retry is forced, and so takes those.
 */
export function fieldsToCede(
  rules: readonly CedeRule[],
  ref: ObjectRef,
  conflicts: readonly { readonly path: Path; readonly owner: { readonly manager: string } }[],
  force = false,
): FieldSet | undefined {
  const ceded = conflicts.filter(({ path, owner }) => isCeded(rules, ref, path, owner.manager));
  return force || ceded.length === conflicts.length ? FieldSet.of(ceded.map(({ path }) => path)) : undefined;
}

/** The body of the retry. */
export function withoutCeded(manifest: JsonObject, ceded: FieldSet, schema: Schema): JsonObject {
  return asMap(withoutEmptied(removeFields(manifest, ceded, schema), manifest));
}

/** A container that lost all its content has become null, and to send null would still claim it. */
function withoutEmptied(rest: Json, whole: Json | undefined): Json {
  if (rest === whole || typeof rest !== 'object' || rest === null) return rest;
  if (Array.isArray(rest)) return rest.map((item) => withoutEmptied(item, undefined));
  const members = Object.entries(rest).flatMap(([key, member]) => {
    const before = isObject(whole) ? own(whole, key) : undefined;
    const after = withoutEmptied(member, before);
    return after === null && before !== null ? [] : [[key, after] as const];
  });
  return members.length === 0 && Object.keys(rest).length > 0 ? null : Object.fromEntries(members);
}
