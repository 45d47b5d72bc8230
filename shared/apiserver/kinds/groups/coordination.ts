import type { ApiGroup } from '../behaviour.ts';
import data from '../../generated/coordination.ts';

export const coordination: ApiGroup = {
  name: 'coordination.k8s.io',
  data,
  kinds: {
    Lease: {
      plainFinalizers: true,
      createsOnReplace: true,
      replaceNeedsVersion: true,
      check(lease) {
        lease.get('spec', 'leaseDurationSeconds').ifSet()?.atLeast(1);
        lease.get('spec', 'leaseTransitions').atLeast(0);
      },
    },
  },
};
