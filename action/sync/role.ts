import { compareText, type JsonObject } from '../../shared/value/json.ts';
import type { KindNames } from '../kube/discovery.ts';

/** The ClusterRole that lets a sync read these kinds. It names each, since a wildcard would grant Secrets. */
export function readerRole(kinds: readonly KindNames[]): JsonObject {
  const groups = [...new Set(kinds.map(({ group }) => group))].sort(compareText);
  return {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: 'fieldgate-sync' },
    rules: groups.map((group) => ({
      apiGroups: [group],
      resources: kinds.flatMap((kind) => (kind.group === group ? kind.plural : [])).sort(compareText),
      verbs: ['get', 'list', 'watch'],
    })),
  };
}
