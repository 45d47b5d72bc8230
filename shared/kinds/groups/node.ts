import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/node.ts';

export const node: ApiGroup = { name: 'node.k8s.io', data, kinds: {} };
