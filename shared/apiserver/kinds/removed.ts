export interface Removal {
  /** The first Kubernetes release without the version, such as `1.22`. */
  readonly removedIn: string;
  /** The `apiVersion` to use. Absent if the kind itself is gone. */
  readonly replacement?: string;
}

type Row = readonly [apiVersions: string, kinds: string, removedIn: string, replacement?: string];

/** A version whose replacement is its group's `v1`. */
function graduated(group: string, version: string, kinds: string, removedIn: string): Row {
  return [`${group}/${version}`, kinds, removedIn, `${group}/v1`];
}

const FLOW_CONTROL = 'FlowSchema PriorityLevelConfiguration';

const REMOVALS: readonly Row[] = [
  ['extensions/v1beta1 apps/v1beta2', 'DaemonSet Deployment ReplicaSet', '1.16', 'apps/v1'],
  ['apps/v1beta1 apps/v1beta2', 'Deployment StatefulSet ControllerRevision', '1.16', 'apps/v1'],
  ['extensions/v1beta1', 'NetworkPolicy', '1.16', 'networking.k8s.io/v1'],
  ['extensions/v1beta1', 'PodSecurityPolicy', '1.16'],
  ['extensions/v1beta1', 'Ingress', '1.22', 'networking.k8s.io/v1'],
  graduated('batch', 'v2alpha1', 'CronJob', '1.21'),
  graduated(
    'admissionregistration.k8s.io',
    'v1beta1',
    'MutatingWebhookConfiguration ValidatingWebhookConfiguration',
    '1.22',
  ),
  graduated('apiextensions.k8s.io', 'v1beta1', 'CustomResourceDefinition', '1.22'),
  graduated('apiregistration.k8s.io', 'v1beta1', 'APIService', '1.22'),
  graduated('certificates.k8s.io', 'v1beta1', 'CertificateSigningRequest', '1.22'),
  graduated('coordination.k8s.io', 'v1beta1', 'Lease', '1.22'),
  graduated('networking.k8s.io', 'v1beta1', 'Ingress IngressClass', '1.22'),
  graduated('rbac.authorization.k8s.io', 'v1beta1', 'ClusterRole ClusterRoleBinding Role RoleBinding', '1.22'),
  graduated('scheduling.k8s.io', 'v1beta1', 'PriorityClass', '1.22'),
  graduated('storage.k8s.io', 'v1beta1', 'CSIDriver CSINode StorageClass VolumeAttachment', '1.22'),
  graduated('batch', 'v1beta1', 'CronJob', '1.25'),
  graduated('discovery.k8s.io', 'v1beta1', 'EndpointSlice', '1.25'),
  graduated('events.k8s.io', 'v1beta1', 'Event', '1.25'),
  graduated('node.k8s.io', 'v1beta1', 'RuntimeClass', '1.25'),
  graduated('policy', 'v1beta1', 'PodDisruptionBudget', '1.25'),
  ['policy/v1beta1', 'PodSecurityPolicy', '1.25'],
  ['autoscaling/v2beta1', 'HorizontalPodAutoscaler', '1.25', 'autoscaling/v2'],
  ['autoscaling/v2beta2', 'HorizontalPodAutoscaler', '1.26', 'autoscaling/v2'],
  graduated('flowcontrol.apiserver.k8s.io', 'v1beta1', FLOW_CONTROL, '1.26'),
  graduated('storage.k8s.io', 'v1beta1', 'CSIStorageCapacity', '1.27'),
  graduated('flowcontrol.apiserver.k8s.io', 'v1beta2', FLOW_CONTROL, '1.29'),
  graduated('flowcontrol.apiserver.k8s.io', 'v1beta3', FLOW_CONTROL, '1.32'),
];

/** What became of a kind in an API version that Kubernetes 1.`minor` has stopped serving. */
export function noLongerServed(apiVersion: string, kind: string, minor: number): Removal | undefined {
  const row = REMOVALS.find(
    ([versions, kinds]) => versions.split(' ').includes(apiVersion) && kinds.split(' ').includes(kind),
  );
  return row && Number(row[2].slice('1.'.length)) <= minor ? { removedIn: row[2], replacement: row[3] } : undefined;
}
