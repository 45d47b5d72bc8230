import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/flowcontrol.ts';

export const flowcontrol: ApiGroup = { name: 'flowcontrol.apiserver.k8s.io', data, kinds: {} };
