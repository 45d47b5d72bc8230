import { ASKED_AT_ONCE } from '../../cluster/admission/asking/questions.ts';
import { LIMIT_RANGE, PRIORITY_CLASS, QUOTA } from '../../cluster/admission/kinds.ts';
import { mapConcurrently } from '../../value/batches.ts';
import { whenReady } from '../../value/on-demand.ts';
import type { CheckFinding, RehearsedChange } from './check.ts';
import { workloadWrites } from './pods/workload-writes.ts';
import { Rollout } from './rollout.ts';

/** Takes each changed workload's Pods through admission as it is after the last write: controllers try until then. */
export async function checkRollouts({ graph, admission, budget }: RehearsedChange): Promise<CheckFinding[]> {
  const started = (await workloadWrites(graph)).flatMap((write) => {
    const rollout = Rollout.after(write, admission.surroundings);
    return rollout ? { edit: write.edit, rollout } : [];
  });
  const all = started.map(({ rollout }) => rollout);
  if (all.length > 0) admission.surroundings.objects.expect([LIMIT_RANGE, PRIORITY_CLASS, QUOTA]);
  await mapConcurrently(all, ASKED_AT_ONCE, (rollout) => whenReady(() => budget.run(() => rollout.admit())));
  // One that waits for quota gets it when another shrinks.
  let waiting = all.filter(({ refusal }) => !refusal).sort((a, b) => Math.sign(a.growth) - Math.sign(b.growth));
  for (let before = Infinity; waiting.length < before; ) {
    before = waiting.length;
    const left: Rollout[] = [];
    for (const rollout of waiting) if (!(await whenReady(() => rollout.claimQuota()))) left.push(rollout);
    waiting = left;
  }
  return started.map(({ edit: { release, ref, type }, rollout: { refusal, review } }) => {
    const unchecked = admission
      .remarksOf(review)
      .flatMap((remark) => remark.unchecked ?? [])
      .map(({ code, message }) => ({ code, message: review.rewrites.hiddenIn(message) }));
    return { release, ref, apiVersion: type.apiVersion, ...refusal, unchecked };
  });
}
