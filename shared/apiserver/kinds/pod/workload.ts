import { checkNotNegative } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { checkLabelSelector, selects } from '../../validation/labels.ts';

export function checkSelectsTemplate(selector: Cursor, template: Cursor): void {
  const labels = template.get('metadata', 'labels');
  if (selector.passes(checkLabelSelector) && !(selector.isSet && selects(selector, labels))) {
    labels.invalid('`selector` does not match template `labels`');
  }
}

export function checkSelector(spec: Cursor): void {
  const selector = spec.get('selector');
  if (selector.isSet && selector.isEmpty) selector.invalid('empty selector is invalid for a workload');
  checkSelectsTemplate(selector, spec.get('template'));
}

/** The pods of a controller that keeps them running. */
export function checkLongRunning(spec: Cursor): void {
  checkNotNegative(spec, 'replicas', 'minReadySeconds');
  const pod = spec.get('template', 'spec');
  pod.get('restartPolicy').oneOf(['Always']);
  pod
    .get('activeDeadlineSeconds')
    .ifSet()
    ?.forbidden('activeDeadlineSeconds is not supported in pods that a controller restarts');
}

/** No count of a status is negative, and each pair of `atMost` is in order. */
export function checkCounts(status: Cursor, atMost: readonly (readonly [string, string])[] = []): void {
  checkNotNegative(status, ...status.keys);
  for (const [part, whole] of atMost) {
    if (status.get(part).number > status.get(whole).number)
      status.get(part).invalid(`cannot be greater than status.${whole}`);
  }
}

export function checkReplicaCounts(status: Cursor): void {
  const parts = ['updatedReplicas', 'currentReplicas', 'fullyLabeledReplicas', 'readyReplicas', 'availableReplicas'];
  checkCounts(status, [...parts.map((part) => [part, 'replicas'] as const), ['availableReplicas', 'readyReplicas']]);
}
