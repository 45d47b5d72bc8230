import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/apps.ts';

export const apps: ApiGroup = { name: 'apps', data, kinds: {} };
