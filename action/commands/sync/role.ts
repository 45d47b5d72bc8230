import { compareText, type JsonObject } from '../../../shared/value/json.ts';
import type { KindNames } from '../../cluster/kube/discovery.ts';

/** The kinds that say what Argo CD and Flux deploy. The role has them all, so that it outlasts a tool's installation. */
const GITOPS_RESOURCES: Readonly<Record<string, readonly string[]>> = {
  'argoproj.io': ['applications', 'applicationsets', 'appprojects'],
  'fluxcd.controlplane.io': ['fluxinstances', 'resourcesetinputproviders', 'resourcesets'],
  'helm.toolkit.fluxcd.io': ['helmreleases'],
  'kustomize.toolkit.fluxcd.io': ['kustomizations'],
  'source.extensions.fluxcd.io': ['artifactgenerators'],
  'source.toolkit.fluxcd.io': [
    'buckets',
    'externalartifacts',
    'gitrepositories',
    'helmcharts',
    'helmrepositories',
    'ocirepositories',
  ],
};

/** The ClusterRole that lets a sync read these kinds. It names each, since a wildcard would grant Secrets. */
export function readerRole(served: readonly KindNames[]): JsonObject {
  const gitOps = Object.entries(GITOPS_RESOURCES).flatMap(([group, all]) => all.map((plural) => ({ group, plural })));
  const kinds = [...served, ...gitOps];
  const groups = [...new Set(kinds.map(({ group }) => group))].sort(compareText);
  return {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: 'fieldgate-sync' },
    rules: groups.map((group) => ({
      apiGroups: [group],
      resources: [...new Set(kinds.flatMap((kind) => (kind.group === group ? kind.plural : [])))].sort(compareText),
      verbs: ['get', 'list', 'watch'],
    })),
  };
}
