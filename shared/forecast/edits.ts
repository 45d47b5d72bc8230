import { fieldName, type Path } from '../apiserver/fields/path.ts';
import { valueAt } from '../apiserver/merge/select.ts';
import type { Owner } from '../apiserver/ownership/owner.ts';
import { equal, isObject, type Json } from '../value/json.ts';
import { isReplicas } from './fixes.ts';
import type { Rehearsal } from './rehearse/rehearsal.ts';

/** Annotations that ask for a restart or a reconciliation, or say why one was made. They have done their work. */
const REQUESTS: ReadonlySet<string> = new Set([
  'argocd.argoproj.io/application-set-refresh',
  'argocd.argoproj.io/hydrate',
  'argocd.argoproj.io/refresh',
  'cattle.io/timestamp',
  'cnpg.io/reloadedAt',
  'force-sync',
  'kubectl.kubernetes.io/restartedAt',
  'kubernetes.io/change-cause',
  'reconcile.fluxcd.io/forceAt',
  'reconcile.fluxcd.io/requestedAt',
  'reconcile.fluxcd.io/resetAt',
  'reloader.stakater.com/last-reloaded-from',
]);

/**
 * Managers that put their values back. K3s and MicroK8s run Kubernetes' own controllers under one name. GKE's autoscaler
 * is `vpa-recommender`. Istio's `pilot-discovery` and OpenShift's `service-ca-operator` inject CAs.
 */
const CONTROLLERS: ReadonlySet<string> = new Set([
  'cainjector',
  'cert-manager-cainjector',
  'cloud-controller-manager',
  'clusterrole-aggregation-controller',
  'k3s',
  'keda',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubelite',
  'pilot-discovery',
  'service-ca-operator',
  'vpa-recommender',
]);

/** Empty, these select everything or turn something on. */
const MEANT_WHEN_EMPTY: ReadonlySet<string> = new Set(['automated', 'namespaceSelector', 'podSelector']);

/** Whether a manager holds a live value at or below a path that is somebody's edit, and that nothing will put back. */
export function holdsEdit(rehearsal: Rehearsal, path: Path, owner: Owner): boolean {
  const { desired, previous } = rehearsal;
  // With no base, a manifest that has a value of its own may have just got it.
  const isEdited = (leaf: Path): boolean =>
    previous
      ? !previous.agreesWith(desired, leaf)
      : isReplicas(rehearsal, leaf) || (filled(desired.at(leaf)) ?? '') !== '';
  const { manager } = owner;
  const isKept = (leaf: Path): boolean =>
    putsValuesBack(manager) || (leaf[1] === 'f:finalizers' && !manager.startsWith('kubectl'));
  return departures(rehearsal, path, owner).some((leaf) => !isKept(leaf) || isEdited(leaf));
}

/** A manager's fields at or below a path whose live values say something other than the base's. */
export function departures({ type, live, previous }: Rehearsal, path: Path, { fields }: Owner): Path[] {
  return fields
    .at(path)
    .leaves(path)
    .filter((leaf) => {
      const value = valueAt(live, leaf, type.schema);
      if (value === undefined || isRequest(leaf)) return false;
      const name = fieldName(leaf.at(-1) ?? '');
      return !equal(filled(value, name), filled(previous?.yields(leaf), name));
    });
}

export function putsValuesBack(manager: string): boolean {
  return CONTROLLERS.has(manager);
}

export function isRequest(path: Path): boolean {
  return path.at(-2) === 'f:annotations' && REQUESTS.has(fieldName(path.at(-1) ?? '') ?? '');
}

/** Without the empty maps and lists that a typed client adds when it writes an object back. */
function filled(value: Json | undefined, name = ''): Json | undefined {
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => filled(item) ?? null) : undefined;
  if (!isObject(value)) return value ?? undefined;
  const members = Object.entries(value).flatMap(([key, member]) => {
    const kept = filled(member, key);
    return kept === undefined || kept === '' ? [] : [[key, kept] as const];
  });
  return members.length > 0 || MEANT_WHEN_EMPTY.has(name) ? Object.fromEntries(members) : undefined;
}
