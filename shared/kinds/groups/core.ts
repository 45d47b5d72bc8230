import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/core.ts';

export const core: ApiGroup = { name: '', data, kinds: {} };
