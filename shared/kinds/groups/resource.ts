import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/resource.ts';

export const resource: ApiGroup = { name: 'resource.k8s.io', data, kinds: {} };
