import { unknownRules } from '../cluster/unknown-rules.ts';
import { MissingNamespace } from '../cluster/admission/namespaces.ts';
import { objectOf } from '../cluster/cluster.ts';
import { customKindOf } from '../apiserver/custom/definition.ts';
import type { Findings } from './findings/findings.ts';
import { type Forecast, forecast } from './forecast.ts';
import { forecastRemoval } from './removal.ts';
import { CRD, describeRef, NAMESPACE, SECRET, sameKind } from '../apiserver/meta/object-ref.ts';
import type { Rehearsal } from './rehearse/rehearsal.ts';
import type { Rehearser } from './rehearse/rehearser.ts';
import type { ReleaseObject } from './rehearse/release-objects.ts';
import type { Stage } from './rehearse/schedule.ts';
import type { Obstacle } from '../release/report/report.ts';
import { objectsIn } from '../value/json.ts';
import { CannotTell } from '../apiserver/meta/status.ts';
import { NotReady, whenReady } from '../value/on-demand.ts';
import { admittedRemoval, withRemarks } from './admitted.ts';

/** Rehearses one stage's objects in turn, and leaves each result in the working copy. */
export async function* forecastStage(stage: Stage, rehearser: Rehearser): AsyncGenerator<[ReleaseObject, Findings]> {
  const resolved = stage.map((object) => rehearser.typeOf(object));
  for (const [index, object] of stage.entries()) {
    const type = resolved[index];
    const unresolved = type && 'outcome' in type ? withLateDefinition(type, object, stage) : undefined;
    const found = await forecastObject(object, rehearser, unresolved);
    yield [object, withLateNamespace(found, object, stage.slice(found.refusal ? index : stage.length))];
  }
}

async function forecastObject(object: ReleaseObject, rehearser: Rehearser, unresolved?: Obstacle): Promise<Forecast> {
  const { cluster, admission } = rehearser;
  const { ref, manifest, leavesGit } = object;
  const { rehearsal, found } = await whenReady(() =>
    rehearser.budget.run(() => rehearse(object, rehearser, unresolved)),
  );
  if (!leavesGit && !found.result && found.outcome !== 'invalid') cluster.assume(manifest.object);
  if (!rehearsal) {
    const isLeftOut = cluster.current(ref).state === 'skipped' && found.outcome === 'skipped';
    const message = `${describeRef(ref)}: ${found.reason}.`;
    return isLeftOut ? { ...found, unchecked: [{ code: 'object-skipped', message }] } : found;
  }

  const old = objectOf(cluster.current(ref));
  const remarks = isWritten(found)
    ? await admission.record(
        { type: rehearsal.type, ref, object: found.result, old },
        rehearsal.admit,
        rehearser.budget,
      )
    : [];
  if (found.result || found.outcome === 'delete') cluster.store(ref, found.result);
  const { warnings, unchecked = [] } = withRemarks(found, remarks);
  return {
    secrets: rehearsal.secrets,
    versions: [rehearsal.live, rehearsal.previous?.object],
    deployer: rehearsal.deployer.name,
    fieldManager: rehearsal.deployer.manager,
    ...found,
    warnings,
    unchecked: [...unchecked, ...(leavesGit ? [] : unknownRules(rehearsal.type, ref, manifest.object))],
  };
}

function rehearse(
  object: ReleaseObject,
  rehearser: Rehearser,
  unresolved: Obstacle | undefined,
): { rehearsal?: Rehearsal; found: Forecast } {
  try {
    const rehearsal = rehearser.begin(object, unresolved);
    if ('outcome' in rehearsal) return { found: rehearsal };
    if (object.leavesGit) return { rehearsal, found: admittedRemoval(rehearsal, forecastRemoval(rehearsal)) };
    createNamespace(rehearsal, rehearser);
    return { rehearsal, found: forecast(rehearsal, object.base) };
  } catch (error) {
    if (error instanceof NotReady) throw error;
    if (error instanceof CannotTell) return { found: { outcome: 'unknown', reason: error.message } };
    const cause = sameKind(object.ref, SECRET) ? 'the error is withheld, since it could quote a value' : String(error);
    return { found: { outcome: 'unknown', reason: `Fieldgate failed on this object: ${cause}` } };
  }
}

/** A deployer that creates a Namespace creates only the release's own. */
function createNamespace({ options, deployer, ref }: Rehearsal, { cluster }: Rehearser): void {
  const name = options.namespace ?? ref.namespace;
  if (!(options.createNamespace ?? deployer.createsNamespace)) return;
  cluster.assume({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
}

function isWritten({ outcome, result, changes = [] }: Forecast): boolean {
  return outcome === 'delete' || (result !== undefined && (outcome === 'create' || changes.length > 0));
}

function withLateDefinition(obstacle: Obstacle, { ref, apiVersion }: ReleaseObject, stage: Stage): Obstacle {
  const comesAlong = stage.some(
    ({ ref: other, manifest: { object } }) =>
      sameKind(other, CRD) &&
      sameKind(customKindOf(object), ref) &&
      objectsIn(object, 'spec', 'versions').some(({ name }) => apiVersion === `${ref.group}/${name as string}`),
  );
  if (!comesAlong || obstacle.outcome !== 'invalid') return obstacle;
  const why = 'Its CRD comes in the same deployment, but every kind is resolved before the first write';
  return { ...obstacle, reason: `${obstacle.reason}. ${why}: deploy the CRD first` };
}

function withLateNamespace(found: Forecast, { ref }: ReleaseObject, later: Stage): Forecast {
  if (!(found.refusal instanceof MissingNamespace)) return found;
  const late = later.find((other) => sameKind(other.ref, NAMESPACE) && other.ref.name === ref.namespace);
  const why = late
    ? `it is written before its Namespace. Make ${late.manifest.file ?? 'that manifest'} sort first`
    : 'neither the cluster nor an earlier part of this change has it';
  return { ...found, reason: `${found.reason}: ${why}` };
}
