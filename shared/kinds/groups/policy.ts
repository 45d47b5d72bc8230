import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/policy.ts';

export const policy: ApiGroup = { name: 'policy', data, kinds: {} };
