import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/autoscaling.ts';

export const autoscaling: ApiGroup = { name: 'autoscaling', data, kinds: {} };
