import { type ObjectRef, refKey, refOf } from '../../../apiserver/meta/object-ref.ts';
import type { ResourceType } from '../../../apiserver/schema/resource-type.ts';
import type { Review } from '../../../cluster/admission/review.ts';
import { keptIn } from '../../../value/grouping.ts';
import { equal, getIn, type JsonObject } from '../../../value/json.ts';
import { whenReady } from '../../../value/on-demand.ts';
import type { CheckFinding, RehearsedChange } from '../check.ts';
import { type Consequence, findingOn } from '../consequence.ts';
import { mutatedPod, reviewFor } from '../rollout.ts';
import { type Workload, workloadOf } from '../workloads.ts';
import { type WorkloadWrite, workloadWrites } from './workload-writes.ts';

/** A workload at one moment, with one of its Pods as admission leaves it. */
export interface Side extends Workload {
  readonly pod: JsonObject;
  readonly type: ResourceType;
  readonly review: Review;
}

/** A write that changes a workload's Pods, or their number. */
export interface PodChange {
  readonly write: WorkloadWrite;
  /** The workload, which need not be the object that is written. */
  readonly ref: ObjectRef;
  readonly before: Side | undefined;
  readonly after: Side | undefined;
  /** Whether it has a new template, and its controller replaces the Pods for that. */
  readonly isReplaced: boolean;
}

/** One that starts Pods. */
export interface Launch extends PodChange {
  readonly after: Side;
}

/** What stands in a Pod's way. `at` is from the Pod's root. */
export type Obstacle = Consequence & Required<Pick<Consequence, 'at' | 'fix'>>;

const known = new WeakMap<RehearsedChange, Promise<PodChange[]>>();

export function podChanges(change: RehearsedChange): Promise<PodChange[]> {
  return keptIn(known, change, async () => {
    const writes = await workloadWrites(change.graph);
    return (await Promise.all(writes.map((write) => podChangeOf(write, change)))).flat();
  });
}

async function podChangeOf(write: WorkloadWrite, { admission, budget }: RehearsedChange): Promise<PodChange[]> {
  const { object, old } = write;
  const [was, is] = [workloadOf(old), workloadOf(object)];
  const isReplaced = is !== undefined && is.replaces && !equal(getIn(object, ...is.at), getIn(old, ...is.at));
  if (!isReplaced && was?.replicas === is?.replicas) return [];
  const sideOf = (holder: JsonObject | undefined, workload: Workload | undefined): Side | undefined => {
    if (!holder || !workload) return undefined;
    const review = reviewFor(workload, admission.surroundings);
    const admitted = budget.run(() => mutatedPod(holder, workload, review));
    return admitted && { ...workload, pod: admitted.object, type: admitted.type, review };
  };
  const [before, after] = await whenReady(() => [sideOf(old, was), sideOf(object, is)]);
  return [{ write, ref: refOf(object ?? old ?? {}), before, after, isReplaced }];
}

export function isLaunch(change: PodChange): change is Launch {
  const { before, after, isReplaced } = change;
  return after !== undefined && after.replicas > (isReplaced ? 0 : (before?.replicas ?? 0));
}

/** How many new Pods must be ready before the first old one is stopped. Scaling down stops some at once. */
export function surgeOf({ before, after, isReplaced }: Launch): number {
  if (!isReplaced || !before?.running || after.unavailable > 0) return 0;
  return after.keepsOld ? after.replicas : Number(after.replicas >= before.running);
}

export function findingOf({ write: { edit, object }, ref, after }: Launch, obstacle: Obstacle): CheckFinding {
  const user = refKey(ref) === refKey(edit.ref) ? '' : `${ref.kind} ${ref.name} uses this template. `;
  const at = [...after.at, ...obstacle.at];
  return findingOn({ ...edit, after: object }, { ...obstacle, at, message: user + obstacle.message });
}
