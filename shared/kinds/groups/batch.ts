import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/batch.ts';

export const batch: ApiGroup = { name: 'batch', data, kinds: {} };
