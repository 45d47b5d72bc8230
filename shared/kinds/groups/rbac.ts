import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/rbac.ts';

export const rbac: ApiGroup = { name: 'rbac.authorization.k8s.io', data, kinds: {} };
