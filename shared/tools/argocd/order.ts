import type { ObjectRef } from '../../apiserver/meta/object-ref.ts';
import type { Manifest } from '../../release/manifest/manifest.ts';
import type { PlanOptions } from '../../release/options.ts';
import { compareText, type JsonObject } from '../../value/json.ts';
import { isRemovalHook } from '../helm/hooks.ts';
import { annotationOf } from '../metadata.ts';
import { optionsOn } from './sync-options.ts';

export const ARGOCD_HOOK = 'argocd.argoproj.io/hook';

const PHASES = ['PreSync', 'Sync', 'PostSync'];
const HELM_PHASES: ReadonlyMap<string, string> = new Map([
  ['pre-install', 'PreSync'],
  ['pre-upgrade', 'PreSync'],
  ['post-install', 'PostSync'],
  ['post-upgrade', 'PostSync'],
]);
/** Within a wave, what limits or serves others comes first. Any other kind follows these. */
const KINDS = `Namespace NetworkPolicy ResourceQuota LimitRange PodDisruptionBudget ServiceAccount Secret ConfigMap
  StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition ClusterRole ClusterRoleBinding Role
  RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job
  CronJob IngressClass Ingress APIService`.split(/\s+/);

export interface Hook {
  /** The first phase of a sync in which it runs. Absent if a sync that succeeds does not run it. */
  readonly phase?: string;
  /** Whether the one from the last sync is deleted first. */
  readonly isFresh: boolean;
  /** Whether it is deleted once it has succeeded. */
  readonly isPassing: boolean;
}

/** Helm's hooks count too, where Argo CD's own annotation is absent. */
export function hookOf(manifest: JsonObject): Hook | undefined {
  const listed = (key: string): string[] =>
    annotationOf(manifest, key)
      ?.split(',')
      .map((each) => each.trim()) ?? [];
  const [own, helms] = [listed(ARGOCD_HOOK), listed('helm.sh/hook')];
  if (own.length === 0 && (helms.length === 0 || helms.join() === 'crd-install')) return undefined;
  const phases = own.length > 0 ? own : helms.map((event) => HELM_PHASES.get(event));
  const policies = [...listed('argocd.argoproj.io/hook-delete-policy'), ...listed('helm.sh/hook-delete-policy')]
    .map((policy) => policy.replaceAll('-', '').toLowerCase())
    .filter((policy) => /^(?:beforehookcreation|hooksucceeded|hookfailed)$/.test(policy));
  return {
    phase: PHASES.find((phase) => phases.includes(phase)),
    isFresh: policies.length === 0 || policies.includes('beforehookcreation'),
    isPassing: policies.includes('hooksucceeded'),
  };
}

/** A sync waits until all of one step is healthy before it starts the next. */
export function syncStepOf(object: JsonObject): { phase: number; wave: number } {
  const waves = ['argocd.argoproj.io/sync-wave', 'helm.sh/hook-weight'].map((key) => annotationOf(object, key) ?? '');
  return {
    phase: PHASES.indexOf(hookOf(object)?.phase ?? 'Sync'),
    wave: Number(waves.find((text) => /^[+-]?\d+$/.test(text)) ?? 0),
  };
}

/** Whether it runs when its Application is deleted. */
export function runsOnDeletion(manifest: Manifest): boolean {
  return /\b(?:Pre|Post)Delete\b/.test(annotationOf(manifest.object, ARGOCD_HOOK) ?? '') || isRemovalHook(manifest);
}

interface Task {
  readonly ref: ObjectRef;
  readonly manifest: Manifest;
  readonly leavesGit?: boolean;
}

/** By phase, wave, kind and name. Each wave prunes first. `liveOf` gives the object whose wave counts for a prune. */
export function inSyncOrder<T extends Task>(objects: readonly T[], liveOf: (pruned: T) => JsonObject | undefined): T[] {
  const ranked = objects.map((each) => {
    return {
      each,
      ...syncStepOf((each.leavesGit && liveOf(each)) || each.manifest.object),
      kind: each.leavesGit ? -1 : KINDS.includes(each.ref.kind) ? KINDS.indexOf(each.ref.kind) : KINDS.length,
    };
  });
  // What was made last is pruned first, so the waves that have something to prune swap places.
  const pruned = ranked.filter(({ each }) => each.leavesGit);
  const waves = [...new Set(pruned.map(({ wave }) => wave))].sort((a, b) => a - b);
  for (const task of pruned) task.wave = waves.at(-1 - waves.indexOf(task.wave)) ?? 0;
  ranked.sort(
    (a, b) => a.phase - b.phase || a.wave - b.wave || a.kind - b.kind || compareText(a.each.ref.name, b.each.ref.name),
  );
  return ranked.map(({ each }) => each);
}

export function prunesLast({ argocd }: PlanOptions, live: JsonObject | undefined): boolean {
  return [...(argocd?.syncOptions ?? []), ...optionsOn(live)].includes('PruneLast=true');
}
