import { type GroupKind, kindKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { getIn, type JsonObject, objectsIn, stringIn } from '../../../shared/value/json.ts';

export interface Ailment {
  /** Kubernetes has given up on it. Otherwise it is on its way. */
  readonly hasFailed: boolean;
  readonly isServing: boolean;
  readonly reason: string;
}

const WORKLOADS = ['apps Deployment', 'apps StatefulSet', 'apps DaemonSet', 'batch Job'].map((each) => {
  const [group = '', kind = ''] = each.split(' ');
  return kindKey({ group, kind });
});

export function isWorkload(kind: GroupKind): boolean {
  return WORKLOADS.includes(kindKey(kind));
}

/** Undefined for a workload that is rolled out, and for any other object. */
export function ailmentOf(object: JsonObject): Ailment | undefined {
  if (!isWorkload(refOf(object))) return undefined;
  const count = (key: string): number => Number(getIn(object, 'status', key) ?? 0);
  const isDaemon = object.kind === 'DaemonSet';
  const ready = count(isDaemon ? 'numberReady' : 'readyReplicas');
  const isServing = ready > 0;
  const isJob = object.kind === 'Job';
  if (!isJob && count('observedGeneration') < Number(getIn(object, 'metadata', 'generation') ?? 0))
    return { hasFailed: false, isServing, reason: 'its controller has not seen the change yet' };
  const failure = objectsIn(object, 'status', 'conditions').find(
    ({ type, status, reason }) =>
      reason === 'ProgressDeadlineExceeded' || (status === 'True' && (type === 'Failed' || type === 'ReplicaFailure')),
  );
  if (failure) {
    // A quota can refuse a Pod only until an old one has gone.
    const hasFailed = failure.type !== 'ReplicaFailure' || !isServing;
    return { hasFailed, isServing, reason: stringIn(failure, 'message') ?? stringIn(failure, 'reason') ?? '' };
  }
  const strategy = getIn(object, 'spec', 'updateStrategy');
  const isHeld =
    getIn(object, 'spec', 'paused') ||
    getIn(strategy, 'type') === 'OnDelete' ||
    getIn(strategy, 'rollingUpdate', 'partition');
  if (isJob || isHeld) return undefined;
  const wanted = isDaemon ? count('desiredNumberScheduled') : Number(getIn(object, 'spec', 'replicas') ?? 1);
  const updated = count(isDaemon ? 'updatedNumberScheduled' : 'updatedReplicas');
  if (updated >= wanted && ready >= wanted && count('replicas') <= updated) return undefined;
  return {
    hasFailed: false,
    isServing,
    reason: `it wants ${wanted}, and has ${updated} up to date and ${ready} ready`,
  };
}
