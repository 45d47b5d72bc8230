import type { ApiGroup } from '../behaviour.ts';
import type { Cursor } from '../../validation/cursor.ts';
import data from '../../generated/scheduling.ts';
import { checkImmutable } from '../../validation/immutable.ts';
import { PREEMPTION_POLICIES, SYSTEM_PRIORITIES } from '../pod/spec.ts';

const HIGHEST_USER_PRIORITY = 1_000_000_000;

function checkPriorityClass(priorityClass: Cursor): void {
  const [name, value] = [priorityClass.get('metadata', 'name'), priorityClass.get('value')];
  if (name.text.startsWith('system-')) {
    if (SYSTEM_PRIORITIES.get(name.text) !== value.number)
      name.forbidden("priority class names with 'system-' prefix are reserved for system use only");
  } else if (value.number > HIGHEST_USER_PRIORITY)
    value.forbidden(`maximum allowed value of a user defined priority is ${HIGHEST_USER_PRIORITY}`);
  priorityClass.get('preemptionPolicy').oneOf(PREEMPTION_POLICIES);
}

export const scheduling: ApiGroup = {
  name: 'scheduling.k8s.io',
  data,
  kinds: {
    PriorityClass: {
      generation: [],
      check: checkPriorityClass,
      checkUpdate: (next, old) => checkImmutable(next, old, 'value', 'preemptionPolicy'),
    },
  },
};
