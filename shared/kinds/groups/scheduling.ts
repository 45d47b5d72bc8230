import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/scheduling.ts';

export const scheduling: ApiGroup = { name: 'scheduling.k8s.io', data, kinds: {} };
