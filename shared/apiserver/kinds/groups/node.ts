import type { ApiGroup } from '../behaviour.ts';
import { checkUnique } from '../../validation/checks.ts';
import { dnsLabel } from '../../validation/formats.ts';
import data from '../../generated/node.ts';
import { checkImmutable } from '../../validation/immutable.ts';
import { checkLabels } from '../../validation/labels.ts';
import { checkResourceList } from '../pod/resources.ts';
import { checkTolerations } from '../pod/scheduling.ts';

export const node: ApiGroup = {
  name: 'node.k8s.io',
  data,
  kinds: {
    RuntimeClass: {
      plainFinalizers: true,
      createsOnReplace: true,
      replaceNeedsVersion: true,
      check(object) {
        object.get('handler').is(dnsLabel);
        checkResourceList(object.get('overhead', 'podFixed').named('limits'));
        checkLabels(object.get('scheduling', 'nodeSelector'));
        const tolerations = object.get('scheduling', 'tolerations');
        checkTolerations(tolerations.filedAt('scheduling.tolerations.tolerations'));
        checkUnique(tolerations.items);
      },
      checkUpdate: (next, old) => checkImmutable(next, old, 'handler'),
    },
  },
};
