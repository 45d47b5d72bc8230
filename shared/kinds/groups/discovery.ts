import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/discovery.ts';

export const discovery: ApiGroup = { name: 'discovery.k8s.io', data, kinds: {} };
