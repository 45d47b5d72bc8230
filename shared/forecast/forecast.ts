import { startsWith } from '../apiserver/fields/path.ts';
import { withValuesOf } from '../apiserver/merge/place.ts';
import { refOf } from '../apiserver/meta/object-ref.ts';
import { ApiError, CannotTell } from '../apiserver/meta/status.ts';
import { MissingNamespace } from '../cluster/admission/namespaces.ts';
import { type Difference, differences, wholeObject } from '../release/changes.ts';
import type { Manifest } from '../release/manifest/manifest.ts';
import type { Change, Located, Warning } from '../release/report/report.ts';
import { DeployerRefusal } from '../tools/client.ts';
import type { Deployer } from '../tools/deployer.ts';
import { getIn, type JsonObject } from '../value/json.ts';
import { mayHoldData } from './checks/loss/volumes.ts';
import { conflictsOf, editsOfVariables, lossesOf } from './collisions.ts';
import { driftOf } from './drift.ts';
import type { Forecast } from './findings/findings.ts';
import { reasonOf, refusalWarnings } from './refusal.ts';
import { originOf, type Rehearsal } from './rehearse/rehearsal.ts';
import { withStandIns } from './rehearse/stand-ins.ts';
import { restartsPods } from './restarts.ts';
import { trapsOf } from './traps.ts';
import { isIgnored, keepsLiveValue, withUnknowns } from './unknowns.ts';

/** Rehearses the deployment of one manifest. */
export function forecast(rehearsal: Rehearsal, base: Manifest | undefined): Forecast {
  const { client, previous } = rehearsal;
  const unknown = rehearsal.unknown.filter((field) => !isIgnored(rehearsal, field));
  const doubts = unknown.filter((field) => !keepsLiveValue(rehearsal, field, base));
  const effect = withUnknowns(rehearsal, deploy(rehearsal), doubts);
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

function deploy(rehearsal: Rehearsal): Forecast {
  const { live, deployer, client, desired, previous, unknown } = rehearsal;
  const sent = withStandIns(rehearsal);
  try {
    requireName(desired.object);
    deployer.deploy(
      client,
      sent.object,
      previous?.object,
      unknown.map(({ path }) => path),
    );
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

  const { schema } = rehearsal.type;
  const changed = differences(live, withValuesOf(desired.written, result, sent.paths, schema), schema);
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
  if (deployer.remaking) return [{ code: 'recreated', certain: false, path: [], ...deployer.remaking }];
  if (client.recreated) {
    const message =
      'The object is deleted and created again. What depends on it goes too, as does all that the manifest lacks.';
    return [{ code: 'recreated', path: [], message }];
  }
  if (!getIn(live, 'metadata', 'deletionTimestamp')) return [];
  return [{ code: 'terminating', path: [], message: 'The object is being deleted. Deploying it does not stop that.' }];
}
