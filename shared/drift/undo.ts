// Whether and when a deployer undoes drift by itself. That depends on what its requests do, and on what sets them off.
import { valueAt } from '../apiserver/merge/select.ts';
import { describeRef, refOf } from '../apiserver/meta/object-ref.ts';
import { ApiError, CannotTell } from '../apiserver/meta/status.ts';
import type { Rehearsal } from '../forecast/rehearse/rehearsal.ts';
import type { Standing } from '../release/release.ts';
import type { Drift, Located, Undo } from '../release/report/report.ts';
import { isPaused } from '../tools/argocd/auto-sync.ts';
import { DeployerRefusal, ObjectClient } from '../tools/client.ts';
import { isDisabled, operatorAnnotation } from '../tools/flux/operator/kinds.ts';
import { equal, getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../value/json.ts';

/** What deploying the same manifest again does to one finding. */
export type Effect = 'undoes' | 'keeps' | 'fails';

type Deploying = Pick<Standing, 'declarer' | 'hasSyncWindow'>;

/** These leave a Kustomization applying its manifests. */
const LATE_FAILURES = ['HealthCheckFailed', 'PruneFailed'];

export function withUndo(
  findings: readonly Located<Drift>[],
  rehearsal: Rehearsal | undefined,
  deploying: Deploying = {},
): Located<Drift>[] {
  const result = rehearsal?.live && findings.length > 0 ? deployedAgain(rehearsal) : undefined;
  const effectOn = ({ path, type }: Located<Drift>): Effect => {
    if (type === 'deleted' || !rehearsal) return 'undoes';
    const at = (object: JsonObject | undefined): ReturnType<typeof valueAt> =>
      valueAt(object, path, rehearsal.type.schema);
    return !result ? 'fails' : equal(at(result), at(rehearsal.live)) ? 'keeps' : 'undoes';
  };
  return findings.map((finding) => ({ ...finding, undo: undoOf(finding.type, effectOn(finding), deploying) }));
}

/** Undefined if the deployment is refused, or stops at a conflict. */
function deployedAgain({ type, ref, live, now, deployer, desired, unknown }: Rehearsal): JsonObject | undefined {
  const client = new ObjectClient({ type, ref, live, now, manager: deployer.manager });
  const paths = unknown.map(({ path }) => path);
  try {
    deployer.deploy(client, desired.object, desired.object, paths);
  } catch (error) {
    if (error instanceof ApiError || error instanceof DeployerRefusal || error instanceof CannotTell) return undefined;
    throw error;
  }
  return client.conflicts.length > 0 ? undefined : client.object;
}

export function undoOf(type: Drift['type'], effect: Effect, deploying: Deploying): Undo {
  const { declarer } = deploying;
  const kind = declarer && refOf(declarer).kind;
  // Flux corrects a Helm release with requests of its own, which put back all that the chart sets.
  const isCorrected = type !== 'added' && getIn(declarer, 'spec', 'driftDetection', 'mode') === 'enabled';
  if (effect === 'keeps' && !isCorrected) return { when: 'never', message: 'It stays: deploying leaves it as it is.' };
  if (effect === 'fails' && !isCorrected)
    return { when: 'never', message: 'It stays: deploying the object fails until this is settled.' };
  if (!declarer) return atNext('deployment');
  if (kind === 'ApplicationSet') return byApplicationSet(type, declarer);
  if (kind === 'Application') return byApplication(type, declarer, deploying.hasSyncWindow);
  return kind !== 'HelmRelease' || isCorrected ? byFlux(declarer) : atNext(`upgrade of ${nameOf(declarer)}`);
}

function byFlux(declarer: JsonObject): Undo {
  if (getIn(declarer, 'spec', 'suspend') === true || isDisabled(declarer)) return onResuming(declarer);
  const ready = objectsIn(declarer, 'status', 'conditions').find(({ type }) => type === 'Ready');
  if (ready?.status === 'False' && !LATE_FAILURES.includes(stringIn(ready, 'reason') ?? ''))
    return { when: 'repaired', message: `Flux undoes it once ${nameOf(declarer)} stops failing.` };
  const interval = stringIn(declarer, 'spec', 'interval') ?? operatorAnnotation(declarer, 'reconcileEvery') ?? '1h';
  return { when: 'interval', message: `Flux undoes it by itself, within ${interval}.` };
}

function byApplication(type: Drift['type'], application: JsonObject, hasSyncWindow = false): Undo {
  if (isPaused(application)) return onResuming(application);
  const automated = objectIn(application, 'spec', 'syncPolicy', 'automated');
  if (!automated || automated.enabled === false) return atNext(`sync of ${nameOf(application)}, which is made by hand`);
  // Argo CD does not see an added field, and its self-healing rests after a failed sync.
  const hasFailed = ['Failed', 'Error'].includes(stringIn(application, 'status', 'operationState', 'phase') ?? '');
  if (automated.selfHeal !== true || type === 'added' || hasFailed)
    return atNext(`sync of ${nameOf(application)}, which a new commit starts`);
  return hasSyncWindow
    ? { when: 'sync-window', message: 'Argo CD undoes it by itself, as soon as its sync windows allow.' }
    : atOnce();
}

function byApplicationSet(type: Drift['type'], set: JsonObject): Undo {
  const updates = !['create-only', 'create-delete'].includes(
    stringIn(set, 'spec', 'syncPolicy', 'applicationsSync') ?? '',
  );
  return updates || type === 'deleted'
    ? atOnce()
    : { when: 'never', message: `It stays: ${nameOf(set)} updates no Application.` };
}

function atOnce(): Undo {
  return { when: 'at-once', message: 'Argo CD undoes it by itself, within seconds or minutes.' };
}

function atNext(what: string): Undo {
  return { when: 'next-deployment', message: `It stays until the next ${what}.` };
}

function onResuming(declarer: JsonObject): Undo {
  return { when: 'resumed', message: `It stays until ${nameOf(declarer)} is resumed.` };
}

function nameOf(declarer: JsonObject): string {
  return describeRef(refOf(declarer));
}
