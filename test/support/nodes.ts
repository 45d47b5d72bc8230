/** Nodes, and workloads and Pods to put on them. */
import { core, deployment } from './world.ts';

export const HOSTNAME = 'kubernetes.io/hostname';
export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';

export function node(name: string, { labels, room, ...spec }: any = {}): any {
  const allocatable = { cpu: '4', memory: '8Gi', pods: '110', ...room };
  const metadata = { labels: { [HOSTNAME]: name, ...labels } };
  return core('Node', name, { metadata, spec, status: { capacity: allocatable, allocatable } });
}

/** The Deployment `web`, with one replica. `pod` goes into its Pods' spec. */
export function web({ requests, pod, container, ...rest }: any = {}): any {
  const object = deployment({ replicas: 1, container: { resources: { requests }, ...container }, ...rest });
  Object.assign(object.spec.template.spec, pod);
  return object;
}

/** A Pod of a Deployment, on its Node. */
export function podOn(nodeName: string, workload: string, requests: any, spec: any = {}): any {
  const ownerReferences = [
    { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: `${workload}-h`, uid: 'u', controller: true },
  ];
  return core('Pod', `${workload}-h-${nodeName}`, {
    metadata: { namespace: 'default', labels: { 'pod-template-hash': 'h' }, ownerReferences },
    spec: { nodeName, containers: [{ name: 'app', image: 'a', resources: { requests } }], ...spec },
  });
}

export const keptApart = (topologyKey = HOSTNAME, term = {}) => ({
  podAntiAffinity: { [REQUIRED]: [{ topologyKey, labelSelector: { matchLabels: { app: 'web' } }, ...term }] },
});
