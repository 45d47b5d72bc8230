// A claim that only one Pod, or only one Node, can use at a time.
import { type GroupKind, refOf } from '../../../apiserver/meta/object-ref.ts';
import { STORAGE_CLASS } from '../../../cluster/admission/kinds.ts';
import { storageClassOf } from '../../../cluster/admission/quota-usage.ts';
import { objectOf } from '../../../cluster/cluster.ts';
import { priorityOf } from '../../../cluster/node-load.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn, stringsIn } from '../../../value/json.ts';
import type { CheckFinding, RehearsedChange } from '../check.ts';
import { Nodes } from './nodes.ts';
import { eligibleNodes, REQUIRED } from './placement.ts';
import { findingOf, isLaunch, type Launch, type Obstacle, podChanges, surgeOf } from './pod-change.ts';
import { placedOf } from './room.ts';
import { claimNameOf, type Mount, mountsOf, nodesReaching } from './volumes.ts';

const CSI_DRIVER = { group: 'storage.k8s.io', kind: 'CSIDriver' };
/** The sources from before CSI that are attached to a Node. */
const ATTACHED = [
  'awsElasticBlockStore',
  'azureDisk',
  'cinder',
  'fc',
  'gcePersistentDisk',
  'iscsi',
  'rbd',
  'vsphereVolume',
];

/** Warns of a new Pod that waits for a disk which another Pod of its workload keeps. */
export async function checkSharedDisks(change: RehearsedChange): Promise<CheckFinding[]> {
  const launches = (await podChanges(change)).filter(isLaunch).filter(({ after }) => after.lasts);
  const findings = launches
    .filter((launch) => surgeOf(launch) > 0 || launch.after.replicas > 1)
    .map(async (launch) => {
      const mounts = await mountsOf(launch, change.after);
      const obstacles = await Promise.all(mounts.map((mount) => obstacleOf(mount, mounts, launch, change)));
      return obstacles.flatMap((obstacle) => (obstacle ? findingOf(launch, obstacle) : []));
    });
  return (await Promise.all(findings)).flat();
}

async function obstacleOf(
  { claim, volume, index }: Mount,
  mounts: readonly Mount[],
  launch: Launch,
  change: RehearsedChange,
): Promise<Obstacle | undefined> {
  const { ref, before, after } = launch;
  const { name } = refOf(claim);
  const had = objectsIn(before?.pod, 'spec', 'volumes').map(claimNameOf).includes(name) ? (before?.replicas ?? 0) : 0;
  const waitsForOld = had > 0 && surgeOf(launch) > 0;
  const isNewlyShared = after.replicas > 1 && had <= 1;
  if (!waitsForOld && !isNewlyShared) return undefined;
  const obstacle = (certain: boolean, limit: string, then: string): Obstacle => ({
    code: 'rollout-stuck',
    certain,
    at: ['spec', 'volumes', index],
    message: isNewlyShared
      ? `Its Pods all need the claim ${name}, which only one ${limit} can use, so once this is deployed ${then}.`
      : `The rollout starts a new Pod before it stops the old one, and both need the claim ${name}, which only one ${limit} can use, so ${then}.`,
    fix: isNewlyShared
      ? 'Run one replica, give each Pod a claim of its own, or use a ReadWriteMany volume.'
      : ref.kind === 'Deployment'
        ? 'Set strategy.type to Recreate.'
        : 'Use a strategy that stops the old Pod first.',
  });
  if (stringsIn(claim, 'spec', 'accessModes').includes('ReadWriteOncePod')) {
    if (isNewlyShared) return obstacle(ref.kind !== 'DaemonSet', 'Pod', 'all but one stay Pending');
    const isHeld = await isHeldByOldPod(launch, change);
    return isHeld === false ? undefined : obstacle(isHeld === true, 'Pod', 'it waits for ever');
  }
  if (!(await attachesToOneNode(claim, volume, change)) || staysTogether(after.pod)) return undefined;
  const { objects } = await Nodes.of(change).listing();
  if (eligibleNodes(after.pod, nodesReaching(mounts, objects)).length < 2) return undefined;
  const then = isNewlyShared
    ? 'those on other Nodes cannot start'
    : 'it waits for ever if the new Pod lands on another Node';
  return obstacle(false, 'Node', then);
}

/** An old Pod that never got a Node holds nothing, and one of a lower priority is displaced. Undefined if it is not known. */
async function isHeldByOldPod(launch: Launch, change: RehearsedChange): Promise<boolean | undefined> {
  const { write, before, after } = launch;
  const [was = {}, is] = [before?.pod, after.pod];
  if (priorityOf(is) > priorityOf(was) && getIn(is, 'spec', 'preemptionPolicy') !== 'Never') return false;
  if (getIn(is, 'spec', 'priorityClassName') !== getIn(was, 'spec', 'priorityClassName')) return undefined;
  if (getIn(write.old, 'status', 'readyReplicas')) return true;
  const nodes = Nodes.of(change);
  const load = await nodes.load();
  if (Object.keys(placedOf(launch, load)).length > 0) return true;
  const isWaiting = load && getIn(write.old, 'status', 'replicas') && (await nodes.listing()).objects.length > 0;
  return isWaiting ? false : undefined;
}

/** The volume's own modes count. One that is not made yet, or is out of sight, is judged by its claim and its class. */
async function attachesToOneNode(
  claim: JsonObject,
  volume: JsonObject | undefined,
  { after }: RehearsedChange,
): Promise<boolean> {
  if (stringsIn(volume ?? claim, 'spec', 'accessModes').some((mode) => mode.endsWith('Many'))) return false;
  const named = async (kind: GroupKind, name: string | undefined): Promise<JsonObject | undefined> =>
    name ? objectOf(await after.get({ ...kind, namespace: '', name })) : undefined;
  if (!volume) {
    const provisioner = stringIn(await named(STORAGE_CLASS, storageClassOf(claim)), 'provisioner');
    return getIn(await named(CSI_DRIVER, provisioner), 'spec', 'attachRequired') === true;
  }
  const name = stringIn(volume, 'spec', 'csi', 'driver');
  if (!name) return ATTACHED.some((source) => objectIn(volume, 'spec', source));
  return getIn(await named(CSI_DRIVER, name), 'spec', 'attachRequired') !== false;
}

function staysTogether(pod: JsonObject): boolean {
  const terms = objectsIn(pod, 'spec', 'affinity', 'podAffinity', REQUIRED);
  return (
    Boolean(stringIn(pod, 'spec', 'nodeName')) || terms.some((term) => term.topologyKey === 'kubernetes.io/hostname')
  );
}
