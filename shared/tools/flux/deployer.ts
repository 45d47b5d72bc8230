import { fieldName, fieldPath, type Path } from '../../apiserver/fields/path.ts';
import { pathOfPointer, withValuesOf } from '../../apiserver/merge/place.ts';
import { CRD, LAST_APPLIED, sameKind } from '../../apiserver/meta/object-ref.ts';
import type { Owner } from '../../apiserver/ownership/owner.ts';
import { matchesObject } from '../../release/patterns.ts';
import { getIn, type JsonObject, stringIn } from '../../value/json.ts';
import { DeployerRefusal, type ObjectClient } from '../client.ts';
import type { Deployer, ManagedObject, Profile } from '../deployer.ts';
import { helmRelease, LENIENT } from '../helm/deployer.ts';
import { annotationOf, inject, type Injection, labelOf } from '../metadata.ts';
import { normalize, withoutPlaceholderBundle } from './normalize.ts';
import { OPERATOR_GROUP as OPERATOR, sparedByOperator } from './operator/kinds.ts';
import { hasSwitch, sparedBy } from './pruning.ts';
import { HELM_GROUP as HELM, KUSTOMIZE_GROUP as KUSTOMIZE } from './references.ts';
import { isTargeted } from './selector.ts';

/** What kustomize-controller strips from an object: traces of kubectl and of earlier versions of Flux. */
const STRIPPED = {
  annotations: [LAST_APPLIED, `${KUSTOMIZE}/checksum`, 'fluxcd.io/sync-checksum'],
  labels: ['fluxcd.io/sync-gc-mark'],
};

export const flux: Profile = (managed, trace) => {
  const controller = managed.options.flux?.controller ?? (trace?.manager === 'helm-controller' ? 'helm' : 'kustomize');
  if (controller === 'operator') return operator(managed);
  return controller === 'helm' ? helmController(managed, trace) : kustomizeController(managed);
};

/** The Flux Operator applies as kustomize-controller does, under switches of its own. */
function operator(managed: ManagedObject): Deployer {
  const { options, live } = managed;
  return {
    ...kustomizeController(managed, OPERATOR),
    skips: undefined,
    dryRunsStage: !options.flux?.hasSteps,
    sparedBy: sparedByOperator(live, { namespace: options.flux?.namespace ?? '', name: options.release ?? '' }),
    advice: {
      recreate: `annotate it with ${OPERATOR}/force: enabled`,
      keep: `first deploy it with the annotation ${OPERATOR}/prune: disabled`,
    },
    decorate: withoutPlaceholderBundle,
  };
}

/** `switches`: the group of the labels and annotations that steer it. */
function kustomizeController(managed: ManagedObject, switches = KUSTOMIZE): Deployer {
  const { options, type, manifest, live } = managed;
  const { force = false, overrideManagers = [], namespace, succeeds = [] } = options.flux ?? {};
  const former = live && succeeds.find((owner) => sparedBy(live, owner) === undefined);
  const manager = options.fieldManager ?? 'kustomize-controller';
  const switchedOn = (name: string, value: string, ...objects: (JsonObject | undefined)[]): string | undefined =>
    objects.some((object) => hasSwitch(object, `${switches}/${name}`, value))
      ? `${switches}/${name}: ${value}`
      : undefined;

  const skipped =
    switchedOn('reconcile', 'disabled', manifest, live) ??
    switchedOn('ssa', 'Ignore', manifest, live) ??
    (live && switchedOn('ssa', 'IfNotPresent', manifest));
  const isTakenOver = (owner: Owner): boolean =>
    owner.manager === manager
      ? owner.operation === 'Update'
      : startsWithAny(owner, ['kubectl', 'before-first-apply', ...overrideManagers]);
  const marked = (object: JsonObject): JsonObject => {
    const labels = { [`${KUSTOMIZE}/name`]: options.release ?? labelOf(live, `${KUSTOMIZE}/name`) };
    return inject(withOrigin(withoutPlaceholderBundle(object), managed, KUSTOMIZE, manager), { labels });
  };
  /** Ignored fields get their live values only after the dry run, and not at all in an object that is made again. */
  const withIgnoredFromGit = (object: JsonObject, unknown: readonly Path[]): JsonObject | undefined => {
    const ignored = live ? ignoredFields(manifest, managed) : [];
    if (ignored.length === 0) return undefined;
    const fromGit = withValuesOf(marked(manifest), object, ignored, type.schema);
    return normalize(type, withValuesOf(object, fromGit, unknown, type.schema), () => {});
  };

  return {
    name: 'flux',
    manager,
    serverSide: true,
    skips: skipped && !managed.leavesGit ? `left alone by Flux because of ${skipped}` : undefined,
    prunes: true,
    dryRunsStage: true,
    sparedBy: sparedBy(live, namespace === undefined ? undefined : { namespace, name: options.release ?? '' }),
    remaking: former && {
      message: `The Kustomization ${former.name} deletes it, unless it is taken over first. It is then made again, without what depends on it.`,
      fix: `First deploy ${former.name} with deletionPolicy: Orphan.`,
    },
    advice: {
      leave:
        options.flux?.hasIgnore || options.flux?.ignore?.length
          ? "list it in the Kustomization's spec.ignore"
          : undefined,
      recreate: `annotate it with ${KUSTOMIZE}/force: enabled`,
      keep: `first deploy it with the annotation ${KUSTOMIZE}/prune: disabled`,
      evade: 'make hand edits with --field-manager=flux-client-side-apply',
    },
    ignores: (object) => ignoredFields(object, managed),
    decorate: (object) => withValuesOf(live, marked(object), ignoredFields(object, managed), type.schema),
    deploy(client, object, _, unknown = []) {
      if (namespace !== undefined && managed.ref.namespace && !stringIn(manifest, 'metadata', 'namespace')) {
        throw new DeployerRefusal('it names no namespace, and Flux has no default: set one, or the targetNamespace');
      }
      const body = normalize(type, object, (path) => client.dropped(`unknown field "${path}"`));
      const cleans = !switchedOn('ssa', 'Merge', manifest, live);
      const asInGit = withIgnoredFromGit(object, unknown);
      const apply = (): void => {
        if (!client.object) return client.apply(asInGit ?? body, true);
        if (asInGit) client.dryRun(() => client.apply(asInGit, true));
        if (cleans && (managed.owners.some(isTakenOver) || strippings(live).length > 0)) {
          client.dryRun(() => client.apply(body, true));
          client.takeOver(isTakenOver);
          strip(client);
        }
        client.apply(body, true);
      };
      if (force || switchedOn('force', 'enabled', manifest, live)) client.recreateIfRefused(apply);
      else apply();
    },
  };
}

function helmController(managed: ManagedObject, trace: Owner | undefined): Deployer {
  const { options, type, manifest, live, helm: part } = managed;
  const { releaseName, reinstalls, replaces, appliesOverCrds } = options.flux ?? {};
  const manager = options.fieldManager ?? 'helm-controller';
  const helm = helmRelease(managed, reinstalls ? undefined : trace, {
    manager,
    force: true,
    replaces,
    takeOwnership: options.takeOwnership ?? true,
    // A target names only the HelmRelease, so the release's own name is then taken from the live object.
    release: releaseName === undefined ? {} : { name: releaseName, namespace: options.namespace },
  });
  const liveRelease = annotationOf(live, 'meta.helm.sh/release-name');
  const isMember = liveRelease !== undefined;
  const isLooseCrd = releaseName !== undefined && sameKind(type, CRD) && !isMember;
  const isLeftAlone = part?.role === 'crd' && live !== undefined && !(helm.serverSide && appliesOverCrds);
  const unwatched = hasSwitch(manifest, `${HELM}/driftDetection`, 'disabled');
  return {
    ...helm,
    name: 'flux',
    sparedBy: helm.sparedBy ?? (isLooseCrd ? "its place in the chart's crds folder" : undefined),
    advice: { keep: helm.advice.keep, recreate: helm.advice.recreate },
    // These rules hold for drift detection alone: an upgrade sends every field.
    ignores: (object) => (unwatched || isLeftAlone ? [[]] : ignoredFields(object, managed)),
    decorate: (object) => withOrigin(helm.decorate?.(object) ?? object, managed, HELM, manager),
    deploy(client, object, base) {
      const overridden = (owner: Owner): boolean =>
        owner.manager !== manager && startsWithAny(owner, options.flux?.overrideManagers ?? []);
      if (isLeftAlone) return;
      if (part?.role === 'crd' && helm.serverSide) return client.apply(object, true);
      if (part?.role === 'replaced-crd' && live && !helm.serverSide) return client.replace(object, LENIENT);
      // A renamed HelmRelease has no base, but its Helm release is the same.
      const wasDeployed = managed.base !== undefined || (isMember && liveRelease === releaseName);
      if (reinstalls && wasDeployed && part?.role === 'member' && !helm.sparedBy) {
        client.delete();
        return client.send(
          helm.serverSide ? { verb: 'apply', body: object, force: true } : { verb: 'create', body: object },
        );
      }
      if (helm.serverSide && !unwatched && managed.owners.some(overridden)) client.takeOver(overridden);
      helm.deploy(client, object, base);
    },
  };
}

function startsWithAny({ manager }: Owner, prefixes: readonly string[]): boolean {
  return prefixes.some((prefix) => manager.startsWith(prefix));
}

/** Adds `spec.commonMetadata`, and the labels that name the Kustomization or HelmRelease. */
function withOrigin(object: JsonObject, managed: ManagedObject, group: string, manager: string): JsonObject {
  if (managed.options.flux?.namespace !== undefined) return object;
  const common = managed.options.flux?.commonMetadata ?? inferCommonMetadata(managed, manager);
  const labels = Object.fromEntries(
    [`${group}/name`, `${group}/namespace`].map((key) => [key, labelOf(managed.live, key)]),
  );
  return inject(inject(object, common), { labels });
}

/** What the controller applied and neither manifest holds can only have come from its own settings. */
function inferCommonMetadata({ manifest, base, live, owners }: ManagedObject, manager: string): Injection {
  const applied = owners.find((owner) => owner.manager === manager && owner.operation === 'Apply');
  if (!base || !applied) return {};
  const extra = (map: string): Record<string, string | undefined> => {
    const keys = [...applied.fields.at(fieldPath('metadata', map)).children.keys()].flatMap(
      (step) => fieldName(step) ?? [],
    );
    const isInGit = (key: string): boolean =>
      [manifest, base].some((each) => getIn(each, 'metadata', map, key) !== undefined);
    return Object.fromEntries(
      keys.filter((key) => !isInGit(key)).map((key) => [key, stringIn(live, 'metadata', map, key)]),
    );
  };
  return { labels: extra('labels'), annotations: extra('annotations') };
}

function ignoredFields(object: JsonObject, { options, type, ref }: ManagedObject): Path[] {
  return (options.flux?.ignore ?? [])
    .filter((rule) => matchesObject(rule, ref) && (!rule.target || isTargeted(rule.target, ref, object)))
    .flatMap(({ jsonPointers }) => jsonPointers.map((pointer) => pathOfPointer(object, pointer, type.schema)));
}

function strippings(object: JsonObject | undefined): JsonObject[] {
  return Object.entries(STRIPPED).flatMap(([map, keys]) =>
    keys
      .filter((key) => getIn(object, 'metadata', map, key) !== undefined)
      .map((key) => ({ op: 'remove', path: `/metadata/${map}/${key.replaceAll('/', '~1')}` })),
  );
}

function strip(client: ObjectClient): void {
  const body = strippings(client.object);
  if (body.length > 0) client.send({ verb: 'patch', patchType: 'json', body });
}
