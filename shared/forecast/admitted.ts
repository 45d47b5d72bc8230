import { AdmissionRefusal, type Remark } from '../cluster/admission/request.ts';
import type { Findings } from './findings/findings.ts';
import { refKey } from '../apiserver/meta/object-ref.ts';
import type { Rehearsal } from './rehearse/rehearsal.ts';
import type { Rehearser } from './rehearse/rehearser.ts';
import type { ReleaseObject } from './rehearse/release-objects.ts';

export function withRemarks(found: Findings, remarks: readonly Remark[]): Findings {
  if (remarks.every(({ warning, unchecked }) => !warning && !unchecked?.length)) return found;
  return {
    ...found,
    warnings: [...(found.warnings ?? []), ...remarks.flatMap(({ warning }) => warning ?? [])],
    unchecked: [...(found.unchecked ?? []), ...remarks.flatMap(({ unchecked = [] }) => unchecked)],
  };
}

/** A prune is a request too, which the server may refuse. */
export function admittedRemoval({ admit, live }: Rehearsal, found: Findings): Findings {
  if (found.outcome !== 'delete' || !live) return found;
  try {
    admit.authorize({ verb: 'delete' }, true);
    admit.validateDeletion(live);
    return found;
  } catch (error) {
    if (error instanceof AdmissionRefusal)
      return { outcome: 'invalid', reason: `it cannot be pruned: ${error.message}` };
    throw error;
  }
}

/** Adds what becomes of each workload's Pods, once every object has been rehearsed. */
export async function addRollouts(
  found: Map<ReleaseObject, Findings>,
  { admission, budget }: Rehearser,
): Promise<void> {
  const rollouts = await admission.rollouts(budget);
  for (const [object, findings] of found) {
    const remarks = rollouts.get(refKey(object.ref));
    if (remarks) found.set(object, withRemarks(findings, remarks));
  }
}
