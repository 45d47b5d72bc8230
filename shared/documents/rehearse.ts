import { ApiError } from '../apiserver/meta/status.ts';
import { FieldSet } from '../apiserver/fields/field-set.ts';
import type { Path } from '../apiserver/fields/path.ts';
import { valueAt } from '../apiserver/merge/select.ts';
import type { Conflict } from '../apiserver/ownership/conflict.ts';
import { ownersOf } from '../apiserver/ownership/owner.ts';
import { fieldsToCede, withoutCeded } from '../release/ceding.ts';
import { type Findings, type Forecast, UNKNOWN_VALUE } from '../forecast/findings/findings.ts';
import type { Collision, Located, Origin, Warning } from '../release/report/report.ts';
import { SCHEMALESS } from '../apiserver/schema/schema.ts';
import { MASK } from '../release/secret/mask.ts';
import { equal, type Json, type JsonObject } from '../value/json.ts';
import type { Declared } from './declared.ts';
import { mapEnv } from '../release/secret/env.ts';
import { type ApplyOrder, changesBetween, changeType, FieldConflicts, writeDocument } from './write.ts';
import type { Stamps } from '../apiserver/meta/write-request.ts';

export interface DocumentApply {
  readonly desired: Declared;
  readonly base: Declared | undefined;
  /** Whether the base is known, even if it lacks this document. */
  readonly hasBase: boolean;
  readonly live: JsonObject | undefined;
  readonly stamps: Stamps;
}

const at = (document: JsonObject | undefined, path: Path): Json | undefined => valueAt(document, path, SCHEMALESS);

/** Rehearses `fieldgate apply` of one app or database, by a deployer that has `secrets`. */
export function rehearse(apply: DocumentApply): Forecast {
  try {
    const { sent, warnings } = settleHidden(apply);
    const found = { ...rehearseApply(apply, sent), warnings };
    const reason = 'a value under spec.env may conflict, and this token may not compare it';
    return warnings.some(({ code }) => code === UNKNOWN_VALUE) ? { ...found, cause: UNKNOWN_VALUE, reason } : found;
  } catch (error) {
    return refused(error);
  }
}

export function refused(error: unknown): Findings {
  if (!(error instanceof ApiError)) throw error;
  return { outcome: error.status.code === 409 ? 'conflict' : 'invalid', reason: error.message };
}

/** The body to send after these conflicts, or undefined if the rules do not settle them. */
export function afterCeding(
  { ref, options, stack }: Declared,
  sent: JsonObject,
  conflicts: readonly { readonly path: Path; readonly owner: { readonly manager: string } }[],
): { readonly sent: JsonObject; readonly ceded: FieldSet } | undefined {
  const rules = stack === undefined ? (options.cede ?? []) : [];
  const ceded = fieldsToCede(rules, ref, conflicts, options.forceConflicts);
  return ceded && { sent: ceded.isEmpty ? sent : withoutCeded(sent, ceded, SCHEMALESS), ceded };
}

function rehearseApply(apply: DocumentApply, whole: JsonObject): Forecast {
  const { desired, live, stamps } = apply;
  const orderOf = (sent: JsonObject, force: boolean): ApplyOrder => ({ ...desired, verb: 'apply', sent, force });
  const conflictsOf = (sent: JsonObject): readonly Conflict[] => {
    try {
      writeDocument(live, orderOf(sent, false), stamps);
      return [];
    } catch (error) {
      if (error instanceof FieldConflicts) return error.conflicts;
      throw error;
    }
  };
  const first = conflictsOf(whole);
  const { sent, ceded } = afterCeding(desired, whole, first) ?? { sent: whole, ceded: FieldSet.EMPTY };
  const collisions = (ceded.isEmpty ? first : conflictsOf(sent)).map((conflict) => collisionOf(apply, conflict));
  const { document } = writeDocument(live, orderOf(sent, true), stamps);
  const changes = changesBetween(live, document).map((change) => {
    return { ...change, type: changeType(change), origin: originOf(apply, change.path) };
  });
  const { forceConflicts } = desired.options;
  return {
    outcome: !live ? 'create' : changes.length > 0 ? 'update' : 'unchanged',
    changes,
    [forceConflicts ? 'overwrites' : 'conflicts']: collisions,
    ignored: first
      .filter(({ path }) => ceded.has(path))
      .map(({ path, owner }) => ({ finding: 'conflict', path, reason: `ceded to ${owner.manager}` })),
    result: forceConflicts || collisions.length === 0 ? document : undefined,
  };
}

function collisionOf(apply: DocumentApply, { path, owner }: Conflict): Located<Collision> {
  const { desired, base, live } = apply;
  const leave = `To leave it to ${owner.manager}, remove it from the manifest.`;
  return {
    path,
    manager: owner.manager,
    operation: owner.operation,
    time: owner.time,
    base: at(base?.sent, path),
    live: at(live, path),
    desired: at(desired.sent, path) ?? undefined,
    origin: originOf(apply, path),
    fix: desired.options.forceConflicts
      ? `To keep the live value, put it in the manifest. ${leave}`
      : `To take the field, apply with --force-conflicts. ${leave}`,
  };
}

function originOf({ desired, base, hasBase }: DocumentApply, path: Path): Origin | undefined {
  if (base && equal(at(base.sent, path), at(desired.sent, path))) return 'revert';
  return hasBase ? 'change' : undefined;
}

/** Where the live value is masked, ownership and the base tell what can be told. A mask that is sent changes nothing. */
function settleHidden({ desired, base, live }: DocumentApply): { sent: JsonObject; warnings: Located<Warning>[] } {
  const owners = ownersOf(live);
  const warnings: Located<Warning>[] = [];
  const fix = 'Check with a token that has "secrets".';
  const sent = mapEnv(desired.sent, ({ path, value }) => {
    if (value === MASK || at(live, path) !== MASK) return value;
    const holders = owners.filter(({ fields }) => fields.has(path)).map(({ manager }) => manager);
    if (holders.includes(desired.manager) && equal(at(base?.sent, path), value)) return MASK;
    const manager = holders.find((holder) => holder !== desired.manager);
    if (manager === undefined) {
      const message = 'This token may not compare the value, so it is shown as changed.';
      if (!base) warnings.push({ code: 'hidden-value', path, message, fix });
      return value;
    }
    const message = `This conflicts unless ${manager} has set the same value, which this token may not compare.`;
    warnings.push({ code: UNKNOWN_VALUE, path, manager, message, fix });
    return MASK;
  });
  return { sent, warnings };
}
