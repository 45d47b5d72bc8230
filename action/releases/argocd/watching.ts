// Outside its own namespace, Argo CD sees only the Applications and ApplicationSets of the namespaces that it is told to watch.
import { describeRef, type ObjectRef, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Unchecked } from '../../../shared/release/report/report.ts';
import { APPLICATION } from '../../../shared/tools/argocd/application.ts';
import { isPaused } from '../../../shared/tools/argocd/auto-sync.ts';
import { type Installation, listsNamespace } from '../../../shared/tools/argocd/installation.ts';
import { getIn, type JsonObject } from '../../../shared/value/json.ts';
import type { ControllerContext } from '../controller.ts';
import { commandParameter, controllerNamespaces } from './installation.ts';
import { type Flag, valuesOnWorkloads } from './flags.ts';

const APPLICATIONS: Flag = {
  key: 'application.namespaces',
  name: 'application-namespaces',
  variable: 'ARGOCD_APPLICATION_NAMESPACES',
};
const SETS: Flag = {
  key: 'applicationsetcontroller.namespaces',
  name: 'applicationset-namespaces',
  variable: 'ARGOCD_APPLICATIONSET_CONTROLLER_NAMESPACES',
};

export interface Watching {
  /** Argo CD ignores it, and that is not the change's doing. So it declares no release. */
  readonly isIgnored?: boolean;
  /** Why Argo CD ignores it after the change. */
  readonly refusal?: string;
  readonly unchecked?: readonly Unchecked[];
}

export async function watchingOf(
  object: JsonObject,
  installation: Installation,
  context: ControllerContext,
): Promise<Watching> {
  const ref = refOf(object);
  // One that is not to be reconciled here is often copied to another cluster's Argo CD.
  if (ref.namespace === installation.namespace || isPaused(object)) return {};
  const flag = ref.kind === APPLICATION.kind ? APPLICATIONS : SETS;
  const lists = (value = ''): boolean => listsNamespace(value.split(/\s*,\s*/), ref.namespace);
  if (lists(await commandParameter(flag.key, installation, context))) return {};

  const wasListed = lists(await commandParameter(flag.key, installation, { ...context, get: context.liveObject }));
  // If a neighbour is reconciled all the same, another setting lists the namespace.
  if (!wasListed && (await hasReconciledNeighbour(ref, context))) return {};
  if ((await valuesOnWorkloads(flag, installation, context)).some(lists)) return {};

  const settings = [
    { namespace: installation.namespace, name: 'argocd-cmd-params-cm' },
    { namespace: ref.namespace, name: 'argocd-cm' },
  ].map((each) => context.get({ group: '', kind: 'ConfigMap', ...each }));
  if ((await Promise.all(settings)).some((each) => 'reason' in each)) {
    const message = `${describeRef(ref)} lies outside Argo CD's namespace, and whether ${flag.key} lists it is not known.`;
    return { unchecked: [{ code: 'setting-unmodelled', message }] };
  }
  const isOld = !wasListed && (await context.liveObject(ref)).state === 'present';
  if (isOld || context.side !== 'head') return { isIgnored: true };
  return {
    refusal: `Argo CD ignores it, since it lies in the namespace "${ref.namespace}": put it in "${installation.namespace}", or list its namespace in ${flag.key}`,
  };
}

async function hasReconciledNeighbour(ref: ObjectRef, context: ControllerContext): Promise<boolean> {
  if (ref.kind === APPLICATION.kind) return (await controllerNamespaces(context)).has(ref.namespace);
  const sets = await context.liveObjects(ref);
  return sets.some((each) => refOf(each).namespace === ref.namespace && getIn(each, 'status', 'conditions'));
}
