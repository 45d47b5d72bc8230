import { NAMESPACE, sameKind } from '../../shared/apiserver/meta/object-ref.ts';
import { NEWEST } from '../../shared/apiserver/kinds/built-in.ts';
import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import { compareVersions } from '../../shared/apiserver/meta/version.ts';

const VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'update', 'watch'];
const SUBRESOURCE_VERBS = ['get', 'patch', 'update'];
export const SCALE = { group: 'autoscaling', version: 'v1', kind: 'Scale' } as const;

/** That of a cluster with no record of its own server: the newest that the engine knows. */
export const VERSION = {
  major: '1',
  minor: String(NEWEST),
  gitVersion: `v1.${NEWEST}.0+fieldgate`,
  platform: 'workerd',
} as const;

export interface ApiGroup {
  readonly name: string;
  /** Preferred first. */
  readonly versions: readonly ApiVersion[];
}

export interface ApiVersion {
  readonly version: string;
  readonly groupVersion: string;
  readonly types: readonly ResourceType[];
}

/** Groups keep the order of `types`: kubectl takes the first group that has a name, so built-in kinds must lead. */
export function groupsOf(types: readonly ResourceType[]): ApiGroup[] {
  const groups = new Map<string, Map<string, ApiVersion & { types: ResourceType[] }>>();
  for (const type of types) {
    const versions = groups.get(type.group) ?? new Map();
    const entry = versions.get(type.version) ?? { version: type.version, groupVersion: type.apiVersion, types: [] };
    entry.types.push(type);
    groups.set(type.group, versions.set(type.version, entry));
  }
  return Array.from(groups, ([name, versions]) => ({
    name,
    versions: [...versions.values()].sort((a, b) => compareVersions(a.version, b.version)),
  }));
}

/** Everything in one answer, for clients that ask for it. */
export function aggregatedDiscovery(groups: readonly ApiGroup[]): object {
  const items = groups.map(({ name, versions }) => ({
    metadata: name ? { name } : {},
    versions: versions.map(({ version, types }) => ({
      version,
      resources: types.map(aggregated),
      freshness: 'Current',
    })),
  }));
  return { kind: 'APIGroupDiscoveryList', apiVersion: 'apidiscovery.k8s.io/v2', metadata: {}, items };
}

function aggregated(type: ResourceType): object {
  const responseKind = { group: type.group, version: type.version, kind: type.kind };
  return {
    resource: type.plural,
    responseKind,
    scope: type.namespaced ? 'Namespaced' : 'Cluster',
    singularResource: type.singular,
    ...verbsAndAliases(type),
    subresources: subresourcesOf(type).map((subresource) => ({
      subresource,
      responseKind: subresource === 'scale' ? SCALE : responseKind,
      verbs: SUBRESOURCE_VERBS,
    })),
  };
}

export function describeGroup({ name, versions }: ApiGroup): object {
  const served = versions.map(({ groupVersion, version }) => ({ groupVersion, version }));
  return { name, versions: served, preferredVersion: served[0] };
}

export function resourceList({ groupVersion, types }: ApiVersion): object {
  const resources = types.flatMap((type) => {
    const { plural, singular, namespaced, kind } = type;
    return [
      { name: plural, singularName: singular, namespaced, kind, ...verbsAndAliases(type) },
      ...subresourcesOf(type).map((subresource) => ({
        name: `${plural}/${subresource}`,
        singularName: '',
        namespaced,
        ...(subresource === 'scale' ? SCALE : { kind }),
        verbs: SUBRESOURCE_VERBS,
      })),
    ];
  });
  return { kind: 'APIResourceList', apiVersion: 'v1', groupVersion, resources };
}

export function subresourcesOf({ scale, hasStatus }: ResourceType): ('scale' | 'status')[] {
  return [...(scale ? (['scale'] as const) : []), ...(hasStatus ? (['status'] as const) : [])];
}

/** Namespaces can only be deleted one by one. */
export function deletesCollections(type: ResourceType): boolean {
  return !sameKind(type, NAMESPACE);
}

function verbsAndAliases(type: ResourceType): object {
  const { shortNames, categories } = type;
  return {
    verbs: VERBS.filter((verb) => verb !== 'deletecollection' || deletesCollections(type)),
    ...(shortNames.length > 0 && { shortNames }),
    ...(categories.length > 0 && { categories }),
  };
}
