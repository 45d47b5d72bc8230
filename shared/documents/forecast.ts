import { type Cluster, objectOf } from '../cluster/cluster.ts';
import type { Findings } from '../forecast/findings/findings.ts';
import type { Rehearser } from '../forecast/rehearse/rehearser.ts';
import type { ReleaseObject } from '../forecast/rehearse/release-objects.ts';
import type { Stage } from '../forecast/rehearse/schedule.ts';
import { getIn, type JsonObject } from '../value/json.ts';
import { type Declared, declare } from './declared.ts';
import { departures } from './departures.ts';
import { refused, rehearse } from './rehearse.ts';
import { droppedMembers, type Member, membersOf } from './stack.ts';
import { requireVersion } from './write.ts';

/** What `fieldgate apply` would do with each app, database or stack. The results stay in the working copy. */
export function forecastDocuments(stages: readonly Stage[], rehearser: Rehearser): Map<ReleaseObject, Findings> {
  return new Map(stages.flat().map((object) => [object, forecastDocument(object, rehearser)]));
}

function forecastDocument(object: ReleaseObject, rehearser: Rehearser): Findings {
  const desired = declare(object.manifest, object.release.options);
  const found = object.leavesGit ? leave(desired, rehearser.cluster) : apply(desired, object, rehearser);
  const deployer = { deployer: 'fieldgate', fieldManager: desired.manager };
  return { ...found, ...deployer, dependents: found.dependents?.map((each) => ({ ...each, ...deployer })) };
}

function apply(desired: Declared, object: ReleaseObject, { cluster, now }: Rehearser): Findings {
  const lookup = cluster.current(desired.ref);
  if (desired.obstacle) return desired.obstacle;
  if ('reason' in lookup) return { outcome: lookup.state, reason: lookup.reason };
  const live = objectOf(lookup);
  if (desired.members) return applyStack(desired, desired.members, live, cluster);

  const base = object.base && declare(object.base, desired.options);
  const hasBase = object.hasBase ?? false;
  const { result, ...found } = rehearse({ desired, base, hasBase, live, stamps: { now, uid: '' } });
  if (result) cluster.store(desired.ref, result);
  return { ...found, drift: base && !base.obstacle ? departures(base, objectOf(cluster.live(desired.ref))) : [] };
}

function applyStack(
  stack: Declared,
  members: readonly Member[],
  live: JsonObject | undefined,
  cluster: Cluster,
): Findings {
  if (getIn(live, 'status', 'hidesMembers')) {
    return { outcome: 'unknown', reason: 'it has members that this token may not read' };
  }
  try {
    requireVersion(stack.ref, live, stack.resourceVersions);
  } catch (error) {
    return refused(error);
  }
  const dropped = droppedMembers(live, members);
  for (const ref of dropped) cluster.store(ref, undefined);
  const isSame = dropped.length === 0 && membersOf(live).length === members.length;
  const reason = `The stack ${stack.ref.name} no longer lists it.`;
  return {
    outcome: !live ? 'create' : isSame ? 'unchanged' : 'update',
    dependents: dropped.map((ref) => ({ ref, outcome: 'delete', reason })),
  };
}

/** `fieldgate apply` deletes nothing but a stack's members. */
function leave({ ref }: Declared, cluster: Cluster): Findings {
  const lookup = cluster.live(ref);
  if ('reason' in lookup) return { outcome: lookup.state, reason: lookup.reason };
  if (lookup.state === 'absent') return { outcome: 'skipped', reason: 'it is not in the Worker' };
  const message = 'It leaves git but stays in the Worker, since nothing prunes it.';
  return {
    outcome: 'unchanged',
    warnings: [{ code: 'orphaned', path: [], message, fix: 'If it must go, send a DELETE for it.' }],
  };
}
