import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/apiregistration.ts';

export const apiregistration: ApiGroup = { name: 'apiregistration.k8s.io', data, kinds: {} };
