import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/networking.ts';

export const networking: ApiGroup = { name: 'networking.k8s.io', data, kinds: {} };
