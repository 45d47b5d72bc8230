import { CRD, sameKind } from '../../apiserver/meta/object-ref.ts';
import type { PlanOptions } from '../../release/options.ts';
import type { JsonObject } from '../../value/json.ts';
import type { ManagedObject } from '../deployer.ts';
import { annotationOf } from '../metadata.ts';
import { UNTRACKED } from './application.ts';
import { optionsOn, SYNC_OPTIONS } from './sync-options.ts';
import { isTracked, otherApplication } from './tracking.ts';

/** Pruning and the deletion of a whole Application each have their own switches. The object's wins over the Application's. */
function removalOption({ options, live }: Pick<ManagedObject, 'options' | 'live'>): string | undefined {
  const { syncOptions = [], isDeleted } = options.argocd ?? {};
  return [...optionsOn(live), ...syncOptions].find((each) => each.startsWith(isDeleted ? 'Delete=' : 'Prune='));
}

export function whatSpares(managed: ManagedObject): string | undefined {
  const { options, ref, manifest, live } = managed;
  const { isDeleted, tracking } = options.argocd ?? {};
  const option = removalOption(managed);
  if (option === 'Prune=false' || option === 'Delete=false') return `the sync option ${option}`;
  if (isDeleted && annotationOf(live, 'helm.sh/resource-policy') === 'keep') return 'helm.sh/resource-policy: keep';
  if (isDeleted && sameKind(ref, CRD)) return "Argo CD's rule that CRDs outlast their Application";
  if (annotationOf(manifest, UNTRACKED) || (sameKind(ref, CRD) && tracking && !isTracked(managed))) {
    return "its lack of Argo CD's tracking mark";
  }
  const other = otherApplication(managed);
  return other && `its belonging to the Application ${other}`;
}

/** What waits for a person because this object leaves git. A sync waits even if it would not prune. */
export function whatWaits(managed: ManagedObject): string | undefined {
  const option = whatSpares(managed) ? undefined : removalOption(managed);
  if (option === 'Prune=confirm')
    return 'It has Prune=confirm. Until a person confirms in Argo CD, nothing of its wave or a later one is deployed.';
  if (option === 'Delete=confirm' && managed.options.prune)
    return "It has Delete=confirm. Until a person confirms in Argo CD, none of its Application's objects is deleted.";
  return undefined;
}

/**
 * The settings under which Argo CD deletes an object that stays in git: those of the release that had it, unless the one that
 * gets it syncs first, or those of its own release, if that is made again.
 */
export function deletingSettings(
  owners: Pick<ManagedObject, 'options' | 'movedFrom'>,
  live: JsonObject,
): PlanOptions | undefined {
  const { options, movedFrom } = owners;
  const remade = options.argocd?.isRemade && {
    ...options,
    prune: true,
    argocd: { ...options.argocd, isDeleted: true },
  };
  const former = movedFrom ?? remade;
  if (!former || former.deployer !== 'argocd' || former.prune === false) return undefined;
  if (former.argocd?.isSet) return former;
  // Two targets may stand for one Application.
  if (movedFrom && [undefined, instanceOf(options)].includes(instanceOf(movedFrom))) return undefined;
  return /=(?:false|confirm)$/.test(removalOption({ options: former, live }) ?? '') ? undefined : former;
}

function instanceOf({ argocd, release }: PlanOptions): string | undefined {
  return argocd?.tracking?.instance ?? release;
}

/** Why an object may be deleted and made again, and how to prevent that. */
export function remakingOf(managed: ManagedObject): { message: string; fix: string } | undefined {
  const former = managed.live && deletingSettings(managed, managed.live);
  if (!former || (!former.argocd?.isSet && whatSpares({ ...managed, options: former }))) return undefined;
  const { isSet, isDeleted } = former.argocd ?? {};
  const owner = isSet ? 'The ApplicationSet that has it now' : `The Application ${former.release}`;
  const message = managed.movedFrom
    ? `${owner} deletes it, unless it is taken over first. It is then made again.`
    : `${owner} may be deleted and made again, and this with it.`;
  const fix = isSet
    ? "First deploy that set with syncPolicy.preserveResourcesOnDeletion, so that the Application's objects stay."
    : `First deploy it with the annotation ${SYNC_OPTIONS}: ${isDeleted ? 'Delete' : 'Prune'}=false.`;
  return { message: `${message} What depends on it goes too, as does all that the manifest lacks.`, fix };
}
