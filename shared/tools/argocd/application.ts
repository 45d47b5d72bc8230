import type { Manifest } from '../../release/manifest/manifest.ts';
import { type GroupKind, refOf } from '../../apiserver/meta/object-ref.ts';
import type { PlanOptions } from '../../release/options.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn, stringsIn } from '../../value/json.ts';
import { type Installation, ignoreDifferenceOf, ignoredDifferencesOf, trackingMethodOf } from './installation.ts';
import { SYNC_OPTIONS } from './sync-options.ts';

export const APPLICATION: GroupKind = { group: 'argoproj.io', kind: 'Application' };
export const APPLICATION_SET: GroupKind = { group: 'argoproj.io', kind: 'ApplicationSet' };
export const APP_PROJECT: GroupKind = { group: 'argoproj.io', kind: 'AppProject' };

export const RESOURCES_FINALIZER = 'resources-finalizer.argocd.argoproj.io';
/** Marks the Namespace of `managedNamespaceMetadata`, which is applied but not tracked. It is never sent. */
export const UNTRACKED = 'fieldgate/untracked';

const MIGRATION_MANAGER = 'argocd.argoproj.io/client-side-apply-migration-manager';

/** A cluster as Argo CD addresses it. An Application gives one half, and the cluster's Secret the other. */
export interface ClusterAddress {
  readonly name?: string;
  readonly server?: string;
}

export const IN_CLUSTER = { name: 'in-cluster', server: 'https://kubernetes.default.svc' } as const;

export interface Application {
  readonly object: JsonObject;
  readonly name: string;
  /** How tracking and `$ARGOCD_APP_NAME` spell it: `namespace_name` outside Argo CD's own namespace. */
  readonly instance: string;
  readonly project: string;
  readonly sources: readonly JsonObject[];
  readonly destination: ClusterAddress;
  /** The destination's. */
  readonly namespace: string;
  readonly syncOptions: readonly string[];
  readonly isAutomated: boolean;
}

export function applicationOf(object: JsonObject, installation: Installation): Application {
  const { namespace, name } = refOf(object);
  const spec = objectIn(object, 'spec') ?? {};
  const automated = objectIn(spec, 'syncPolicy', 'automated');
  const destination = (key: string): string | undefined => stringIn(spec, 'destination', key) || undefined;
  return {
    object,
    name,
    instance: namespace === installation.namespace ? name : `${namespace}_${name}`,
    project: stringIn(spec, 'project') || 'default',
    sources: sourcesOf(spec),
    destination: { name: destination('name'), server: destination('server')?.replace(/\/+$/, '') },
    namespace: destination('namespace') ?? '',
    syncOptions: stringsIn(spec, 'syncPolicy', 'syncOptions'),
    isAutomated: automated !== undefined && automated.enabled !== false,
  };
}

/** What a hydrator commits to another branch is rendered from its dry source. */
function sourcesOf(spec: JsonObject): JsonObject[] {
  const [dry, several] = [objectIn(spec, 'sourceHydrator', 'drySource'), objectsIn(spec, 'sources')];
  if (dry) return [dry];
  return several.length > 0 ? several : [objectIn(spec, 'source') ?? []].flat();
}

/** A sync by hand is taken to prune, so that no deletion comes as a surprise. */
export function syncSettings(application: Application, installation: Installation): PlanOptions {
  const { object, name, instance, namespace, syncOptions, isAutomated } = application;
  const { data } = installation;
  return {
    deployer: 'argocd',
    release: name,
    namespace: namespace || undefined,
    serverSide: syncOptions.includes('ServerSideApply=true'),
    createNamespace: namespace !== '' && syncOptions.includes('CreateNamespace=true'),
    prune: !isAutomated || getIn(object, 'spec', 'syncPolicy', 'automated', 'prune') === true,
    argocd: {
      syncOptions,
      ignoreDifferences: [
        ...objectsIn(object, 'spec', 'ignoreDifferences').map(ignoreDifferenceOf),
        ...ignoredDifferencesOf(installation),
      ],
      trackingLabel: stringIn(data, 'application.instanceLabelKey') || undefined,
      migrationManager: stringIn(object, 'metadata', 'annotations', MIGRATION_MANAGER),
      tracking: { instance, method: trackingMethodOf(installation), installationId: stringIn(data, 'installationID') },
    },
  };
}

export function deletesItsObjects({ object }: Application): boolean {
  return stringsIn(object, 'metadata', 'finalizers').some((each) => each.split('/')[0] === RESOURCES_FINALIZER);
}

/** The objects that Argo CD counted as the Application's when it last looked. */
export function trackedObjects({ object }: Pick<Application, 'object'>, which: 'all' | 'awaiting-prune'): Manifest[] {
  return objectsIn(object, 'status', 'resources')
    .filter(({ hook, requiresPruning }) => hook !== true && (which === 'all' || requiresPruning === true))
    .map((resource) => {
      const [group, version, kind = '', namespace = '', name = ''] = [
        'group',
        'version',
        'kind',
        'namespace',
        'name',
      ].map((key) => stringIn(resource, key));
      return {
        object: { apiVersion: [group, version].filter(Boolean).join('/'), kind, metadata: { name, namespace } },
      };
    });
}

export function managedNamespace({ object, namespace: name, syncOptions }: Application): Manifest | undefined {
  const metadata = objectIn(object, 'spec', 'syncPolicy', 'managedNamespaceMetadata');
  if (!metadata || !name || !syncOptions.includes('CreateNamespace=true')) return undefined;
  const own = stringIn(metadata, 'annotations', SYNC_OPTIONS);
  const annotations = {
    ...objectIn(metadata, 'annotations'),
    [SYNC_OPTIONS]: `${own ? `${own},` : ''}ServerSideApply=true`,
    [UNTRACKED]: 'true',
  };
  return { object: { apiVersion: 'v1', kind: 'Namespace', metadata: { ...metadata, name, annotations } } };
}
