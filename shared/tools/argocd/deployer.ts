import { withValuesOf } from '../../apiserver/merge/place.ts';
import { CRD, NAMESPACE, refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import { clientSideApply } from '../../apiserver/patch/three-way.ts';
import { differences } from '../../release/changes.ts';
import { getIn, type JsonObject } from '../../value/json.ts';
import { DeployerRefusal, type ObjectClient } from '../client.ts';
import type { ManagedObject, Profile } from '../deployer.ts';
import { applyAndMigrate, CLIENT_SIDE_MANAGER } from '../kubectl/deployer.ts';
import { annotationOf, withGeneratedName } from '../metadata.ts';
import { ignoredFields } from './ignore.ts';
import { isAlwaysExcluded } from './installation.ts';
import { ARGOCD_HOOK, type Hook, hookOf } from './order.ts';
import { objectRefusal } from './project.ts';
import { remakingOf, whatSpares, whatWaits } from './pruning.ts';
import { applicationSet } from './set-deployer.ts';
import { optionsOn, SYNC_OPTIONS } from './sync-options.ts';
import { otherApplication, withTracking } from './tracking.ts';

/** Argo CD never asks the server to refuse unknown fields. A server-side apply does so by itself. */
const LENIENT = { fieldValidation: 'Warn' } as const;

/** A sync of an Application, which runs kubectl's own code. */
export const argocd: Profile = (managed, trace) => {
  const { options, type, manifest, live } = managed;
  if (options.argocd?.isSet) return applicationSet(managed);
  const { syncOptions = [], migrationManager = CLIENT_SIDE_MANAGER } = options.argocd ?? {};
  const manager = options.fieldManager ?? trace?.manager ?? 'argocd-controller';
  const isSet = (option: string, ...objects: (JsonObject | undefined)[]): boolean =>
    syncOptions.includes(option) || objects.some((object) => optionsOn(object).includes(option));

  const hook = hookOf(manifest);
  const remaking = hook ? undefined : remakingOf(managed);
  const replaces = isSet('Replace=true', manifest, live);
  // Among an Application's own options, this one does nothing.
  const forces = [manifest, live].some((object) => optionsOn(object).includes('Force=true'));
  const wasServerSide = trace?.operation === 'Apply' && !optionsOn(live).includes('ServerSideApply=true');
  const serverSide =
    !replaces &&
    !optionsOn(manifest).includes('ServerSideApply=false') &&
    (isSet('ServerSideApply=true', manifest) ||
      (options.serverSide ?? (wasServerSide && !isSet('ServerSideApply=false'))));

  function applyServerSide(client: ObjectClient, body: JsonObject): void {
    if (forces) {
      const remedy = 'Add Replace=true to it, or ServerSideApply=false';
      throw new DeployerRefusal(`--force cannot be used with --server-side, and the object has Force=true. ${remedy}`);
    }
    if (!isSet('ClientSideApplyMigration=false')) {
      client.takeOver((owner) => owner.manager === migrationManager && owner.operation === 'Update');
    }
    applyAndMigrate(client, body, manager, true);
  }

  return {
    name: 'argocd',
    manager,
    serverSide,
    skips: isAlwaysExcluded(managed.ref) ? 'a kind that Argo CD never syncs' : hook && whyNotRun(hook, managed),
    isValidated: hook?.phase !== undefined,
    hook: hook && {
      ...hook,
      deletesLive: hook.isPassing ? 'It is a hook that is deleted once it has run.' : undefined,
    },
    prunes: true,
    sparedBy: managed.leavesGit ? whatSpares(managed) : undefined,
    holdsRemoval: managed.leavesGit ? whatWaits(managed) : undefined,
    remaking,
    createsNamespace: isSet('CreateNamespace=true'),
    advice: {
      leave: "list it in the Application's ignoreDifferences and set RespectIgnoreDifferences=true",
      recreate: isNeverRemade(managed) ? undefined : `annotate it with ${SYNC_OPTIONS}: Replace=true,Force=true`,
      keep: `first deploy it with the annotation ${SYNC_OPTIONS}: ${options.argocd?.isDeleted ? 'Delete' : 'Prune'}=false`,
    },
    ignores: (object) => ignoredFields(object, managed),
    decorate(object, isBase) {
      const named = hook?.phase ? withGeneratedName(object, (prefix) => hookName(prefix, hook, managed)) : object;
      const tracked = withTracking(named, managed, manager, isBase);
      const respects = isSet('RespectIgnoreDifferences=true');
      return respects ? withValuesOf(live, tracked, ignoredFields(object, managed), type.schema) : tracked;
    },
    deploy(client, body) {
      admit(client, managed);
      if (hook?.isFresh || remaking) client.delete();
      else if (!hook && isSet('ApplyOutOfSyncOnly=true') && isInSync(client, body, managed)) return;
      if (replaces) return replace(client, body, managed, forces);
      if (serverSide) return applyServerSide(client, body);
      const apply = (): void => client.send(clientSideApply(type, body, client.object), LENIENT);
      if (forces || changesRole(managed)) client.recreateIfRefused(apply);
      else apply();
    },
  };
};

/** Only an Application's own settings tell that a deployment is a whole sync, which runs hooks. */
function whyNotRun({ phase }: Hook, { options, manifest, leavesGit }: ManagedObject): string | undefined {
  if (annotationOf(manifest, ARGOCD_HOOK) === 'Skip') return `left out of the sync by ${ARGOCD_HOOK}: Skip`;
  if (!phase) return 'a hook that does not run in a successful sync';
  if (leavesGit) return 'an Argo CD hook, which is never pruned';
  return options.argocd?.tracking ? undefined : 'an Argo CD hook, which is created anew when it runs';
}

/** Argo CD names a hook itself, by the commit, the phase and the time, and does not cut the name short. */
function hookName(prefix: string, { phase = '' }: Hook, { options }: ManagedObject): string {
  const commit = options.argocd?.hasSources ? '' : 'f'.repeat(7);
  return `${prefix}${commit}-${phase.toLowerCase()}-${'0'.repeat(10)}`;
}

/** What Argo CD itself checks before it sends anything. */
function admit(client: ObjectClient, managed: ManagedObject): void {
  const { options, ref, manifest, movedFrom } = managed;
  const { project, tracking, syncOptions } = options.argocd ?? {};
  if (tracking && ref.namespace && !options.namespace && !refOf(manifest).namespace) {
    throw new DeployerRefusal("it names no namespace, and neither does the Application's destination");
  }
  const refusal = project && objectRefusal(project, ref);
  if (refusal) throw new DeployerRefusal(refusal);
  // The mark of the Application that had the object goes only with the object.
  const other = remakingOf(managed) ? undefined : otherApplication(managed);
  if (other === undefined) return;
  if (syncOptions?.includes('FailOnSharedResource=true')) {
    throw new DeployerRefusal(`it belongs to the Application ${other}, and FailOnSharedResource=true is set`);
  }
  if (movedFrom && tracking) return;
  const message = `It belongs to the Application ${other}. If both define it, they take it from each other.`;
  client.warnings.push({ code: 'other-release', message });
}

/** Argo CD compares by a three-way merge, less the differences that it is told to ignore. */
function isInSync(client: ObjectClient, body: JsonObject, managed: ManagedObject): boolean {
  const { type, live, manifest, base } = managed;
  if (!live || !base) return false;
  const ignored = ignoredFields(body, managed);
  const [before, after] = [base, manifest].map((each) => withValuesOf(live, each, ignored, type.schema));
  if (differences(before ?? {}, after ?? {}, type.schema).length > 0) return false;
  let merged = live;
  client.dryRun(() => {
    client.send(clientSideApply(type, withValuesOf(live, body, ignored, type.schema), live), {
      fieldValidation: 'Ignore',
    });
    merged = client.object ?? live;
  });
  return differences(live, merged, type.schema).length === 0;
}

/** Deleting either of these would take all its objects with it. */
function isNeverRemade({ ref }: ManagedObject): boolean {
  return sameKind(ref, CRD) || sameKind(ref, NAMESPACE);
}

function replace(client: ObjectClient, body: JsonObject, managed: ManagedObject, forces: boolean): void {
  if (forces && !isNeverRemade(managed)) client.delete();
  if (!client.object) return client.send({ verb: 'create', body }, LENIENT);
  client.replace(body, LENIENT);
}

/** RBAC goes through `kubectl auth reconcile` first, which recreates a binding whose role has changed. */
function changesRole({ ref, manifest, live }: ManagedObject): boolean {
  const differs = (key: string): boolean => getIn(manifest, 'roleRef', key) !== getIn(live, 'roleRef', key);
  return ref.group === 'rbac.authorization.k8s.io' && (differs('kind') || differs('name'));
}
