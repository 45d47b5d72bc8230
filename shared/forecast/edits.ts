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

/** Managers that put their values back. K3s and MicroK8s run Kubernetes' own controllers under one name. */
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
]);

/** Whether a manager holds a live value at or below a path that is somebody's edit, and that nothing will put back. */
export function holdsEdit(rehearsal: Rehearsal, path: Path, { manager, fields }: Owner): boolean {
  const { type, live, desired, previous } = rehearsal;
  const isEdit = (leaf: Path): boolean => {
    const value = filled(valueAt(live, leaf, type.schema));
    if (value === undefined || isRequest(leaf) || equal(value, filled(previous?.yields(leaf)))) return false;
    const isKept = putsValuesBack(manager) || (leaf[1] === 'f:finalizers' && !manager.startsWith('kubectl'));
    return !isKept || (previous ? !previous.agreesWith(desired, leaf) : isReplicas(rehearsal, leaf));
  };
  return fields.at(path).leaves(path).some(isEdit);
}

export function putsValuesBack(manager: string): boolean {
  return CONTROLLERS.has(manager);
}

function isRequest(path: Path): boolean {
  return path.at(-2) === 'f:annotations' && REQUESTS.has(fieldName(path.at(-1) ?? '') ?? '');
}

/** Without the empty maps and lists that a typed client adds when it writes an object back. */
function filled(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => filled(item) ?? null) : undefined;
  if (!isObject(value)) return value ?? undefined;
  const members = Object.entries(value).flatMap(([key, member]) => {
    const kept = filled(member);
    return kept === undefined || kept === '' ? [] : [[key, kept] as const];
  });
  return members.length > 0 ? Object.fromEntries(members) : undefined;
}
