import { type ObjectRef, refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { ReleaseId } from '../../../shared/release/report/report.ts';
import { APPLICATION } from '../../../shared/tools/argocd/application.ts';
import { HELM_GROUP, KUSTOMIZE_GROUP } from '../../../shared/tools/flux/references.ts';
import type { JsonObject } from '../../../shared/value/json.ts';
import { applicationProgress } from './application.ts';
import { fluxProgress } from './flux.ts';
import type { Progress, ProgressContext } from './progress.ts';

const GROUPS: Readonly<Record<string, string>> = {
  'argocd Application': APPLICATION.group,
  'flux Kustomization': KUSTOMIZE_GROUP,
  'flux HelmRelease': HELM_GROUP,
};

/** The object whose status tells how far a release has got. A target has none, and neither has an ApplicationSet. */
export function statusHolderOf({ tool, kind, namespace, name }: ReleaseId): ObjectRef | undefined {
  const group = GROUPS[`${tool} ${kind}`];
  return group === undefined ? undefined : { group, kind, namespace, name };
}

/** Whether a live Application, Kustomization or HelmRelease has deployed the commit, or a later one. */
export function progressOf(
  object: JsonObject,
  context: ProgressContext,
  below: readonly string[] = [],
): Promise<Progress> {
  const met = [...below, refKey(refOf(object))];
  const parent = async (ref: ObjectRef): Promise<Progress | undefined> => {
    const found = met.includes(refKey(ref)) ? undefined : await context.get(ref);
    return found?.state === 'present' ? progressOf(found.object, context, met) : undefined;
  };
  return (object.kind === APPLICATION.kind ? applicationProgress : fluxProgress)(object, context, parent);
}
