import { FieldSet } from '../apiserver/fields/field-set.ts';
import { type Path, startsWith } from '../apiserver/fields/path.ts';
import { valueAt } from '../apiserver/merge/select.ts';
import { refOf } from '../apiserver/meta/object-ref.ts';
import { ApiError, CannotTell } from '../apiserver/meta/status.ts';
import { MissingNamespace } from '../cluster/admission/namespaces.ts';
import { type Difference, differences, wholeObject } from '../release/changes.ts';
import { withStringDataFolded } from '../release/desired-state.ts';
import type { Manifest } from '../release/manifest/manifest.ts';
import { isWithin } from '../release/patterns.ts';
import type { Change, Located, Warning } from '../release/report/report.ts';
import { DeployerRefusal } from '../tools/client.ts';
import type { Deployer } from '../tools/deployer.ts';
import { equal, getIn, type Json, type JsonObject } from '../value/json.ts';
import { mayHoldData } from './checks/loss/volumes.ts';
import { conflictsOf, editsOfVariables, lossesOf } from './collisions.ts';
import { driftOf } from './drift.ts';
import { type Findings, UNKNOWN_VALUE } from './findings/findings.ts';
import { reasonOf, refusalWarnings } from './refusal.ts';
import { originOf, type Rehearsal } from './rehearse/rehearsal.ts';
import { isAsBefore, type UnknownField } from './rehearse/unknown-values.ts';
import { restartsPods } from './restarts.ts';
import { trapsOf } from './traps.ts';

export interface Forecast extends Findings {
  /** The object as the deployment leaves it. */
  readonly result?: JsonObject;
}

/** Rehearses the deployment of one manifest. */
export function forecast(rehearsal: Rehearsal, base: Manifest | undefined): Forecast {
  const { client, previous, unknown } = rehearsal;
  const doubts = unknown.filter((field) => !keepsLiveValue(rehearsal, field, base));
  const effect = withUnknowns(deploy(rehearsal), doubts);
  const { hook } = rehearsal.deployer;
  if (hook) return asHook(rehearsal, effect, hook);
  const { overwrites = [], result } = effect;
  const kept = result ? unknown.filter((field) => !doubts.includes(field)).map(({ path }) => path) : [];
  const unseen = editsOfVariables(rehearsal, kept).filter(
    (edit) => !overwrites.some(({ path }) => startsWith(edit.path, path)),
  );
  return {
    drift: base && previous && driftOf(rehearsal, base, previous),
    ignored: client.ceded.map(({ path, owner }) => ({
      finding: 'conflict',
      path,
      reason: `ceded to ${owner.manager}`,
    })),
    ...effect,
    ...(unseen.length > 0 && { outcome: 'update', overwrites: [...overwrites, ...unseen] }),
    conflicts: conflictsOf(rehearsal, effect.outcome === 'invalid'),
  };
}

/** A hook is made anew at each deployment, so nothing in it is an edit or drift. It can still be refused. */
function asHook(
  { type, ref, manifest, live }: Rehearsal,
  effect: Forecast,
  { isPassing, deletesLive }: NonNullable<Deployer['hook']>,
): Forecast {
  if (effect.outcome === 'invalid') return effect;
  if (deletesLive && live && effect.result)
    return { outcome: 'delete', reason: deletesLive, changes: wholeObject('remove', live, type.schema) };
  if (isPassing) return { outcome: 'skipped', reason: 'a hook, which is deleted once it has run' };
  if (!refOf(manifest).name) return { outcome: 'skipped', reason: 'a hook, which gets a new name each time it runs' };
  if (mayHoldData(ref)) return { ...effect, overwrites: [] };
  return { ...effect, overwrites: [], warnings: effect.warnings?.filter(({ code }) => code !== 'recreated') };
}

/** A variable that base and head spell alike was deployed before, so the live value is the one that it has. */
function keepsLiveValue(
  { type, live, manifest }: Rehearsal,
  { path, ...value }: UnknownField,
  base?: Manifest,
): boolean {
  const at = (object: JsonObject | undefined): Json | undefined =>
    object && valueAt(withStringDataFolded(type, object), path, type.schema);
  return isAsBefore(value, base) && live !== undefined && base !== undefined && equal(at(base.object), at(manifest));
}

function deploy(rehearsal: Rehearsal): Forecast {
  const { live, deployer, client, desired, previous } = rehearsal;
  try {
    requireName(desired.object);
    deployer.deploy(client, desired.object, previous?.object);
  } catch (error) {
    if (error instanceof CannotTell) return { outcome: 'unknown', reason: error.message };
    if (error instanceof DeployerRefusal) return { outcome: 'invalid', reason: error.message };
    if (!(error instanceof ApiError)) throw error;
    const reason = reasonOf(rehearsal.type, error);
    const warnings = [...lifeWarnings(rehearsal), ...refusalWarnings(rehearsal, error)];
    if (client.conflicts.length > 0)
      warnings.push({ code: 'invalid-when-forced', path: [], message: `Past its conflicts, it is refused: ${reason}` });
    return {
      outcome: 'invalid',
      cause: error instanceof MissingNamespace ? 'no-namespace' : undefined,
      reason,
      warnings,
    };
  }
  const result = client.object ?? {};
  const warnings = client.warnings.map((warning) => ({ ...warning, path: [] }));
  if (!live)
    return { outcome: 'create', result, changes: wholeObject('add', desired.written, rehearsal.type.schema), warnings };

  const changed = differences(live, result, rehearsal.type.schema);
  const losses = lossesOf(rehearsal, live, changed);
  return {
    outcome: changed.length > 0 || client.recreated ? 'update' : 'unchanged',
    result,
    changes: changed.map((difference) => changeOf(rehearsal, difference)),
    restarts: restartsPods(result, changed),
    overwrites: losses.overwrites,
    warnings: [
      ...lifeWarnings(rehearsal),
      ...warnings,
      ...losses.warnings,
      ...trapsOf(rehearsal, live, result, changed),
    ],
  };
}

function requireName(manifest: JsonObject): void {
  if (!getIn(manifest, 'metadata', 'name'))
    throw new DeployerRefusal('generateName cannot be used with apply: give the object a name');
}

function changeOf(rehearsal: Rehearsal, { path, from, to }: Difference): Located<Change> {
  const type =
    from === undefined ? 'add' : to === undefined ? 'remove' : rehearsal.desired.sets(path) ? 'change' : 'reset';
  return { path, type, from, to, origin: originOf(rehearsal, path) };
}

function lifeWarnings({ live, client, deployer }: Rehearsal): Located<Warning>[] {
  if (client.recreated && deployer.remaking)
    return [{ code: 'recreated', certain: false, path: [], ...deployer.remaking }];
  if (client.recreated) {
    const message =
      'The object is deleted and created again. What depends on it goes too, as does all that the manifest lacks.';
    return [{ code: 'recreated', path: [], message }];
  }
  if (!getIn(live, 'metadata', 'deletionTimestamp')) return [];
  return [{ code: 'terminating', path: [], message: 'The object is being deleted. Deploying it does not stop that.' }];
}

/** Nothing is said of a field whose value is unknown, and since it might conflict, the object cannot pass. */
function withUnknowns(effect: Forecast, unknown: readonly UnknownField[]): Forecast {
  const [first] = unknown;
  if (!first || effect.outcome === 'unknown') return effect;
  const roots = FieldSet.of(unknown.map(({ path }) => path));
  const known = <T extends { path: Path }>(found: readonly T[] = []): T[] =>
    found.filter(({ path }) => !isWithin(roots, path));
  const marks = unknown.map(({ path, reason }) => ({
    code: UNKNOWN_VALUE,
    path,
    message: `This value cannot be known before deployment: ${reason}.`,
    fix: `Settle it, or accept it with an ignore rule for the code ${UNKNOWN_VALUE}.`,
  }));
  const changes = known(effect.changes);
  const common = { changes, overwrites: known(effect.overwrites), warnings: [...marks, ...known(effect.warnings)] };
  if (effect.outcome === 'invalid')
    return {
      ...common,
      outcome: 'unknown',
      reason: `it is refused, perhaps only for an unknown value: ${effect.reason}`,
    };
  const isIdle = effect.outcome === 'update' && changes.length === 0;
  return {
    ...effect,
    ...common,
    outcome: isIdle ? 'unchanged' : effect.outcome,
    cause: UNKNOWN_VALUE,
    reason: `a value cannot be known before deployment: ${first.reason}`,
  };
}
