import { CRD, NAMESPACE, type ObjectRef } from '../../apiserver/meta/object-ref.ts';
import type { Release } from '../../release/release.ts';
import { compareText } from '../../value/json.ts';

const DEFINITIONS = [CRD.kind, NAMESPACE.kind, 'ClusterRole'];
const FIRST = [
  ...DEFINITIONS,
  'ClusterRoleBinding',
  'ResourceQuota',
  'ServiceAccount',
  'Role',
  'RoleBinding',
  'ConfigMap',
  'Secret',
  'Service',
  'LimitRange',
  'Deployment',
  'StatefulSet',
  'CronJob',
  'PodDisruptionBudget',
];
const LAST = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'];

/** kustomize-controller applies definitions, then classes, then the kinds of its custom stage, then the rest, each sorted by kind. */
export function fluxStages<T extends { readonly ref: ObjectRef; readonly release?: Release }>(
  objects: readonly T[],
): T[][] {
  const early = objects[0]?.release?.options.flux?.earlyKinds ?? [];
  const rank = (kind: string): number =>
    FIRST.includes(kind) ? FIRST.indexOf(kind) : FIRST.length + 1 + LAST.indexOf(kind);
  const stageOf = ({ group, kind }: ObjectRef): number =>
    DEFINITIONS.includes(kind) ? 0 : kind.endsWith('Class') ? 1 : early.includes(`${group}/${kind}`) ? 2 : 3;
  const sorted = objects.toSorted(
    ({ ref: a }, { ref: b }) =>
      rank(a.kind) - rank(b.kind) ||
      compareText(a.group, b.group) ||
      compareText(a.kind, b.kind) ||
      compareText(a.namespace, b.namespace) ||
      compareText(a.name, b.name),
  );
  return [0, 1, 2, 3].map((stage) => sorted.filter(({ ref }) => stageOf(ref) === stage));
}
