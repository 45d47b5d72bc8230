// What follows from the values of a manifest that cannot be known before deployment.
import { FieldSet } from '../apiserver/fields/field-set.ts';
import type { Path } from '../apiserver/fields/path.ts';
import { schemaAt, withChanged } from '../apiserver/merge/place.ts';
import { valueAt } from '../apiserver/merge/select.ts';
import { describeRef } from '../apiserver/meta/object-ref.ts';
import { ApiError } from '../apiserver/meta/status.ts';
import type { Owner } from '../apiserver/ownership/owner.ts';
import { expressionErrors } from '../cluster/admission/expressions.ts';
import { Review } from '../cluster/admission/review.ts';
import { withStringDataFolded } from '../release/desired-state.ts';
import type { Manifest } from '../release/manifest/manifest.ts';
import { isWithin } from '../release/patterns.ts';
import type { Located, Warning } from '../release/report/report.ts';
import { equal, isObject, type Json, type JsonObject, mapValues } from '../value/json.ts';
import { unlessThrown } from '../value/unless-thrown.ts';
import { type Forecast, UNKNOWN_VALUE } from './findings/findings.ts';
import { otherManagers, type Rehearsal } from './rehearse/rehearsal.ts';
import { isAsBefore, type UnknownField } from './rehearse/unknown-values.ts';
import { restartsPods } from './restarts.ts';

/** A variable that base and head spell alike was deployed before, so the live value is the one that it has. */
export function keepsLiveValue(
  { type, live, manifest }: Rehearsal,
  { path, ...value }: UnknownField,
  base?: Manifest,
): boolean {
  const at = (object: JsonObject | undefined): Json | undefined =>
    object && valueAt(withStringDataFolded(type, object), path, type.schema);
  return isAsBefore(value, base) && live !== undefined && base !== undefined && equal(at(base.object), at(manifest));
}

/** Whether the deployer is told to send the live value, whatever the manifest has. */
export function isIgnored({ type, live, manifest, deployer }: Rehearsal, { path }: UnknownField): boolean {
  const held = valueAt(live, path, type.schema);
  if (held === undefined || !isWithin(FieldSet.of(deployer.ignores?.(manifest) ?? []), path)) return false;
  const other = withChanged(manifest, [path], type.schema, () => altered(held));
  return equal(valueAt(deployer.decorate?.(other), path, type.schema), held);
}

/** Nothing is said of a field whose value is unknown. The object is in doubt only where some value would do harm. */
export function withUnknowns(rehearsal: Rehearsal, effect: Forecast, unknown: readonly UnknownField[]): Forecast {
  const [first] = unknown;
  if (!first || effect.outcome === 'unknown') return effect;
  const roots = FieldSet.of(unknown.map(({ path }) => path));
  const known = <T extends { path: Path }>(found: readonly T[] = []): T[] =>
    found.filter(({ path }) => !isWithin(roots, path));
  const risks = unknown.map(({ path }) =>
    effect.outcome === 'invalid' ? { why: 'The object is refused' } : riskAt(rehearsal, path),
  );
  const marks = unknown.map((field, index) => markOf(field, risks[index]));
  const changes = known(effect.changes);
  const common = { changes, overwrites: known(effect.overwrites), warnings: [...marks, ...known(effect.warnings)] };
  if (effect.outcome === 'invalid')
    return {
      ...common,
      outcome: 'unknown',
      reason: `it is refused, perhaps only for an unknown value: ${effect.reason}`,
    };

  const risky = unknown.filter((_, index) => risks[index]);
  if (risky[0]) {
    return {
      ...effect,
      ...common,
      outcome: effect.outcome === 'update' && changes.length === 0 ? 'unchanged' : effect.outcome,
      cause: UNKNOWN_VALUE,
      risky: risky.map(({ path }) => path),
      reason: `a value cannot be known before deployment: ${risky[0].reason}`,
    };
  }
  const message = `${describeRef(rehearsal.ref)} has a value that cannot be known before deployment: ${first.reason}.`;
  const passed = { ...effect, ...common, unchecked: [{ code: UNKNOWN_VALUE, message }] };
  if (!rehearsal.live || rehearsal.options.isSetOff) return passed;
  return { ...passed, outcome: 'update', restarts: restartsPods(effect.result ?? {}, [...changes, ...unknown]) };
}

interface Risk {
  readonly why: string;
  readonly owner?: Owner;
}

function markOf({ path, reason }: UnknownField, risk: Risk | undefined): Located<Warning> {
  const message = `This value cannot be known before deployment: ${reason}.`;
  if (!risk) return { code: UNKNOWN_VALUE, path, message };
  const fix = `Settle it, or accept it with an ignore rule for the code ${UNKNOWN_VALUE}.`;
  const { manager, time } = risk.owner ?? {};
  return { code: UNKNOWN_VALUE, path, manager, time, message: `${message} ${risk.why}.`, fix };
}

/** Why a value other than the live one would conflict, be refused or lose an edit. */
function riskAt(rehearsal: Rehearsal, path: Path): Risk | undefined {
  const { type, live, owners, deployer } = rehearsal;
  if (!live || deployer.hook || valueAt(live, path, type.schema) === undefined) return undefined;
  if (owners.length === 0) return { why: 'The live object does not say who owns the field' };
  const owner = otherManagers(rehearsal, owners, live).find(
    ({ fields }) => !fields.at(path).isEmpty || isWithin(FieldSet.of(fields.leaves().filter(isAtomic)), path),
  );
  if (owner) return { why: `${owner.manager} owns the field`, owner };
  return isImmutable(rehearsal, live, path) ? { why: 'The field cannot be changed freely' } : undefined;

  function isAtomic(leaf: Path): boolean {
    const { list, map } = schemaAt(type.schema, leaf);
    return Array.isArray(valueAt(live, leaf, type.schema)) ? list?.type === 'atomic' : map?.atomic === true;
  }
}

/** Whether another value is refused as an update, for a fault that it would not have in a new object. */
function isImmutable({ type, ref, admit }: Rehearsal, live: JsonObject, path: Path): boolean {
  const review = new Review(admit.review.surroundings);
  const faultsOf = (object: JsonObject, old?: JsonObject): string[] =>
    [
      ...type.rules.validate(object, old, 'main'),
      ...(type.definition ? expressionErrors({ type, ref, object, old }, [], review) : []),
    ].map(({ field, message }) => `${field}: ${message}`);
  const other = withChanged(live, [path], type.schema, altered);
  const isRefused = (): boolean => {
    const excused = new Set([...faultsOf(other), ...faultsOf(live, live)]);
    return faultsOf(other, live).some((fault) => !excused.has(fault));
  };
  return unlessThrown(ApiError, isRefused) ?? true;
}

/** Another value of the same shape. An amount gets smaller, since some may only grow. */
function altered(value: Json): Json {
  if (Array.isArray(value)) return value.map(altered);
  if (isObject(value)) return mapValues(value, altered);
  if (typeof value === 'boolean') return !value;
  if (typeof value !== 'string') return Number(value) - 1;
  const [head = ''] = value;
  return (/[1-9]/.test(head) ? String(Number(head) - 1) : head === 'a' ? 'b' : 'a') + value.slice(1);
}
