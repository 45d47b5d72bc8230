// How the scheduler counts a Pod against its Node.
import { type ObjectRef, refKey, refOf } from '../apiserver/meta/object-ref.ts';
import type { NodeLoad, Requests } from '../release/live/node-load.ts';
import { keptIn } from '../value/grouping.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../value/json.ts';
import { type Amounts, amountsIn, plus, podAmounts } from './admission/amounts.ts';

/** All that counts of one Pod that holds room. */
export interface Occupant {
  readonly node: string;
  readonly priority: number;
  readonly requests: Requests;
  /** The `refKey` of its workload. */
  readonly workload: string | undefined;
}

/** The label whose value ends the names of a kind's ReplicaSets. */
const HASH_LABELS = [
  { label: 'pod-template-hash', group: 'apps', kind: 'Deployment' },
  { label: 'rollouts-pod-template-hash', group: 'argoproj.io', kind: 'Rollout' },
];

/** Leaves out the Pods that hold no room. */
export const OCCUPANT_FIELDS = 'spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed';

export function inUnits(amounts: Amounts): Requests {
  return Object.fromEntries(
    [...amounts].map(([name, { digits, exponent }]) => [
      name,
      Math.ceil(Number(`${digits}e${exponent + (name === 'cpu' ? 3 : 0)}`)),
    ]),
  );
}

/** Only what is above zero. */
export function requestsOf(pod: JsonObject): Requests {
  const spec = objectIn(pod, 'spec');
  const all = inUnits(plus(podAmounts(spec, 'requests'), amountsIn(spec, 'overhead')));
  return { ...Object.fromEntries(Object.entries(all).filter(([, amount]) => amount > 0)), pods: 1 };
}

export function priorityOf(pod: JsonObject): number {
  return Number(getIn(pod, 'spec', 'priority') ?? 0);
}

/** Undefined for a Pod that waits for a Node, has ended, or is about to give its room back. */
export function occupantOf(pod: JsonObject): Occupant | undefined {
  const node = stringIn(pod, 'spec', 'nodeName');
  const hasEnded = ['Succeeded', 'Failed'].includes(stringIn(pod, 'status', 'phase') ?? '');
  if (!node || hasEnded || getIn(pod, 'metadata', 'deletionTimestamp')) return undefined;
  const workload = workloadBehind(pod);
  return { node, priority: priorityOf(pod), requests: requestsOf(pod), workload: workload && refKey(workload) };
}

/** A Job's Pods are never replaced, so where they are does not matter. */
function workloadBehind(pod: JsonObject): ObjectRef | undefined {
  const reference = objectsIn(pod, 'metadata', 'ownerReferences').find(({ controller }) => controller === true);
  if (!reference || reference.kind === 'Job') return undefined;
  const owner = { ...refOf(reference), namespace: refOf(pod).namespace, name: stringIn(reference, 'name') ?? '' };
  for (const { label, group, kind } of owner.kind === 'ReplicaSet' ? HASH_LABELS : []) {
    const ending = `-${stringIn(pod, 'metadata', 'labels', label)}`;
    if (owner.name.endsWith(ending)) return { ...owner, group, kind, name: owner.name.slice(0, -ending.length) };
  }
  return owner;
}

export function loadOf(occupants: Iterable<Occupant>): NodeLoad {
  const requested = new Map<string, Map<string, Map<string, number>>>();
  const placed = new Map<string, Map<string, number>>();
  const add = (sums: Map<string, number>, key: string, amount: number): unknown =>
    sums.set(key, (sums.get(key) ?? 0) + amount);
  for (const { node, priority, requests, workload } of occupants) {
    const byPriority = keptIn(requested, node, () => new Map<string, Map<string, number>>());
    const sums = keptIn(byPriority, String(priority), () => new Map<string, number>());
    for (const [name, amount] of Object.entries(requests)) add(sums, name, amount);
    if (workload)
      add(
        keptIn(placed, workload, () => new Map<string, number>()),
        node,
        1,
      );
  }
  return {
    requested: recordOf(requested, (byPriority) => recordOf(byPriority, (sums) => Object.fromEntries(sums))),
    placed: recordOf(placed, (counts) => Object.fromEntries(counts)),
  };
}

function recordOf<T, R>(map: ReadonlyMap<string, T>, convert: (value: T) => R): Record<string, R> {
  return Object.fromEntries([...map].map(([key, value]) => [key, convert(value)]));
}
