import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/apiextensions.ts';

export const apiextensions: ApiGroup = { name: 'apiextensions.k8s.io', data, kinds: {} };
