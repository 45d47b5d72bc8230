import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/storage.ts';

export const storage: ApiGroup = { name: 'storage.k8s.io', data, kinds: {} };
