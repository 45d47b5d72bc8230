import { refKey, refOf } from '../../../apiserver/meta/object-ref.ts';
import { amountsIn } from '../../../cluster/admission/amounts.ts';
import { inUnits, priorityOf, requestsOf } from '../../../cluster/node-load.ts';
import type { NodeLoad, Requests } from '../../../release/live/node-load.ts';
import { equal, getIn, type JsonObject, own } from '../../../value/json.ts';
import type { PodChange } from './pod-change.ts';

const NO_LOAD: NodeLoad = { requested: {}, placed: {} };

/** So much is given back for each of a workload's Pods. */
interface Refund {
  readonly placed: Readonly<Record<string, number>>;
  readonly requests: Requests;
}

/** What the Nodes have left for one Pod. Without a load, they are empty. Whatever is in doubt counts as free. */
export class Room {
  readonly requests: Requests;
  readonly #load: NodeLoad;
  readonly #refunds: readonly Refund[];
  /** Pods below this priority make way. */
  readonly #yieldsTo: number;

  constructor(pod: JsonObject, load = NO_LOAD, refunds: readonly Refund[] = []) {
    const spec = (field: string): unknown => getIn(pod, 'spec', field);
    const isUnranked = Boolean(spec('priorityClassName')) && spec('priority') === undefined;
    this.requests = requestsOf(pod);
    this.#load = load;
    this.#refunds = refunds;
    this.#yieldsTo = spec('preemptionPolicy') === 'Never' ? -Infinity : isUnranked ? Infinity : priorityOf(pod);
  }

  /** How many such Pods fit, going by these resources. */
  slotsOn(node: JsonObject, resources = Object.keys(this.requests)): number {
    const { name } = refOf(node);
    const allocatable = inUnits(amountsIn(node, 'status', 'allocatable'));
    // A Node that has not reported yet.
    if (Object.keys(allocatable).length === 0) return Infinity;
    const staying = Object.entries(this.#load.requested[name] ?? {}).filter(([rank]) => Number(rank) >= this.#yieldsTo);
    const slots = resources.map((resource) => {
      const held = sum(staying.map(([, requests]) => requests[resource] ?? 0));
      const freed = sum(this.#refunds.map(({ placed, requests }) => podsOn(placed, name) * (requests[resource] ?? 0)));
      const total = allocatable[resource] ?? (resource === 'pods' ? Infinity : 0);
      return Math.floor(Math.max(0, total - Math.max(0, held - freed)) / (this.requests[resource] ?? 1));
    });
    return Math.min(...slots);
  }
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}

function podsOn(placed: Refund['placed'], node: string): number {
  return Number(own(placed, node) ?? 0);
}

export function placedOf({ ref }: PodChange, load: NodeLoad | undefined): Refund['placed'] {
  return load?.placed[refKey(ref)] ?? {};
}

/** All that a workload's old Pods hold. */
export function wholeRefund(change: PodChange, load: NodeLoad | undefined): Refund {
  return { placed: placedOf(change, load), requests: change.before ? requestsOf(change.before.pod) : {} };
}

/** What a workload may give back for good. Which Pods go when it is scaled down is not known, so all are taken to. */
export function lastingRefund(change: PodChange, load: NodeLoad | undefined): Refund {
  const { before, after } = change;
  const whole = wholeRefund(change, load);
  if (!after || after.replicas < (before?.replicas ?? 0) || !isPlacedAlike(change)) return whole;
  const kept = requestsOf(after.pod);
  const less = Object.entries(whole.requests).map(([name, amount]) => [name, Math.max(0, amount - (kept[name] ?? 0))]);
  return { ...whole, requests: Object.fromEntries(less) as Requests };
}

/** Whether the old and the new Pods may go onto the same Nodes. */
export function isPlacedAlike({ before, after }: PodChange): boolean {
  return ['nodeSelector', 'affinity', 'tolerations'].every((field) =>
    equal(getIn(before?.pod, 'spec', field), getIn(after?.pod, 'spec', field)),
  );
}
