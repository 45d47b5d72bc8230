import { type ApiGroup, SPEC } from '../behaviour.ts';
import { checkConditions, checkCountOrPercent } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { pathSegment } from '../../validation/formats.ts';
import data from '../../generated/policy.ts';
import { checkLabelSelector } from '../../validation/labels.ts';
import { checkCounts } from '../pod/workload.ts';

function checkBudget(budget: Cursor): void {
  const spec = budget.get('spec');
  if (spec.has('minAvailable') && spec.has('maxUnavailable'))
    spec.invalid('minAvailable and maxUnavailable cannot be both set');
  for (const bound of ['minAvailable', 'maxUnavailable']) checkCountOrPercent(spec.get(bound), 100);
  checkLabelSelector(spec.get('selector'));
  spec.get('unhealthyPodEvictionPolicy').ifSet()?.oneOf(['AlwaysAllow', 'IfHealthyBudget']);
}

export const policy: ApiGroup = {
  name: 'policy',
  data,
  kinds: {
    PodDisruptionBudget: {
      name: pathSegment,
      plainFinalizers: true,
      generation: SPEC,
      replaceNeedsVersion: true,
      check: checkBudget,
      checkStatus(status) {
        checkConditions(status.get('conditions'));
        checkCounts(status);
      },
    },
  },
};
