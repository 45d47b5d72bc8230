import type { GroupKind } from '../../apiserver/meta/object-ref.ts';

const inGroup =
  (group: string) =>
  (kind: string): GroupKind => ({ group, kind });
const core = inGroup('');

export const POD = core('Pod');
export const NODE = core('Node');
export const CLAIM = core('PersistentVolumeClaim');
export const VOLUME = core('PersistentVolume');
export const SERVICE = core('Service');
export const LIMIT_RANGE = core('LimitRange');
export const QUOTA = core('ResourceQuota');
export const PRIORITY_CLASS = inGroup('scheduling.k8s.io')('PriorityClass');
export const RUNTIME_CLASS = inGroup('node.k8s.io')('RuntimeClass');
export const STORAGE_CLASS = inGroup('storage.k8s.io')('StorageClass');
export const SERVICE_CIDR = inGroup('networking.k8s.io')('ServiceCIDR');

export const RBAC_GROUP = 'rbac.authorization.k8s.io';
export const CLUSTER_ROLE = inGroup(RBAC_GROUP)('ClusterRole');
export const ROLE_BINDING = inGroup(RBAC_GROUP)('RoleBinding');
export const CLUSTER_ROLE_BINDING = inGroup(RBAC_GROUP)('ClusterRoleBinding');

export const ADMISSION_GROUP = 'admissionregistration.k8s.io';
const admission = inGroup(ADMISSION_GROUP);
export const MUTATING_WEBHOOKS = admission('MutatingWebhookConfiguration');
export const VALIDATING_WEBHOOKS = admission('ValidatingWebhookConfiguration');
export const POLICY = admission('ValidatingAdmissionPolicy');
export const POLICY_BINDING = admission('ValidatingAdmissionPolicyBinding');
export const MUTATING_POLICY = admission('MutatingAdmissionPolicy');
export const MUTATING_POLICY_BINDING = admission('MutatingAdmissionPolicyBinding');

/** The kinds that are looked through for every write. */
export const ALWAYS_LISTED: readonly GroupKind[] = [POLICY, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS, MUTATING_POLICY];
