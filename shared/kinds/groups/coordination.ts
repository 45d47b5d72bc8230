import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/coordination.ts';

export const coordination: ApiGroup = { name: 'coordination.k8s.io', data, kinds: {} };
