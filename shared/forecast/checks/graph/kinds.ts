import { KNOWN_GROUPS } from '../../../apiserver/kinds/generated-data.ts';
import type { GroupKind } from '../../../apiserver/meta/object-ref.ts';

export const CONFIG_MAP: GroupKind = { group: '', kind: 'ConfigMap' };
export const SERVICE_ACCOUNT: GroupKind = { group: '', kind: 'ServiceAccount' };
export const DEPLOYMENT: GroupKind = { group: 'apps', kind: 'Deployment' };
export const STATEFUL_SET: GroupKind = { group: 'apps', kind: 'StatefulSet' };
export const DAEMON_SET: GroupKind = { group: 'apps', kind: 'DaemonSet' };
export const ARGO_ROLLOUT: GroupKind = { group: 'argoproj.io', kind: 'Rollout' };
export const JOB: GroupKind = { group: 'batch', kind: 'Job' };
export const INGRESS: GroupKind = { group: 'networking.k8s.io', kind: 'Ingress' };
export const AUTOSCALER: GroupKind = { group: 'autoscaling', kind: 'HorizontalPodAutoscaler' };
export const SCALED_OBJECT: GroupKind = { group: 'keda.sh', kind: 'ScaledObject' };
export const API_SERVICE: GroupKind = { group: 'apiregistration.k8s.io', kind: 'APIService' };

export const GATEWAY_GROUP = 'gateway.networking.k8s.io';
export const GATEWAY: GroupKind = { group: GATEWAY_GROUP, kind: 'Gateway' };
export const REFERENCE_GRANT: GroupKind = { group: GATEWAY_GROUP, kind: 'ReferenceGrant' };
export const ROUTES: readonly GroupKind[] = ['HTTPRoute', 'GRPCRoute', 'TLSRoute', 'TCPRoute', 'UDPRoute'].map(
  (kind) => ({ group: GATEWAY_GROUP, kind }),
);

/** Pods are not mirrored, so only those of the change are known. */
export const WORKLOAD_KINDS: readonly GroupKind[] = [
  DEPLOYMENT,
  STATEFUL_SET,
  DAEMON_SET,
  { group: 'apps', kind: 'ReplicaSet' },
  { group: '', kind: 'ReplicationController' },
  JOB,
  { group: 'batch', kind: 'CronJob' },
  ARGO_ROLLOUT,
];

export function isCustom({ group }: GroupKind): boolean {
  return group.includes('.') && !KNOWN_GROUPS.has(group);
}
