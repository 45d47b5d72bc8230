import type { ObjectRef } from '../api/object-ref.ts';
import { FieldSet } from '../fields/field-set.ts';
import type { Path } from '../fields/path.ts';
import type { CedeRule } from './options.ts';
import { matchesObject, matchesPath, matchesText } from './patterns.ts';

/** Whether a rule cedes this field: to that manager or, if none is given, to any. */
export function isCeded(rules: readonly CedeRule[], ref: ObjectRef, path: Path, manager?: string): boolean {
  return rules.some(
    (rule) =>
      matchesObject(rule, ref) &&
      (manager === undefined || matchesText(rule.manager, manager)) &&
      matchesPath(rule.paths, path),
  );
}

/** The fields to leave out of the single retry, or undefined if any conflict is over another path or manager. */
export function fieldsToCede(
  rules: readonly CedeRule[],
  ref: ObjectRef,
  conflicts: readonly { readonly path: Path; readonly owner: { readonly manager: string } }[],
): FieldSet | undefined {
  const allCeded = conflicts.every(({ path, owner }) => isCeded(rules, ref, path, owner.manager));
  return allCeded ? FieldSet.of(conflicts.map(({ path }) => path)) : undefined;
}
