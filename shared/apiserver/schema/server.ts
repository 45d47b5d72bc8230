import { type JsonObject, objectsIn, stringIn, stringsIn } from '../../value/json.ts';
import type { StructData } from './type-data.ts';

/** What an API server says of itself. */
export interface ServerInfo {
  readonly version: ServerVersion;
  /** Every API version in discovery, those of CRDs and aggregated servers too. A group's preferred version comes first. */
  readonly apis: readonly ServedApi[];
  /** Set if no server was asked, as for a dump: what the version and `apis` rest on. */
  readonly assumed?: string;
}

/** As `/version` gives it. A vendor may add to `gitVersion`, and end `minor` in a plus. */
export interface ServerVersion {
  readonly gitVersion: string;
  readonly major: string;
  readonly minor: string;
}

export interface ServedApi {
  readonly apiVersion: string;
  readonly kinds: readonly DiscoveredKind[];
  /** Why its kinds are not known. An aggregated server that is down is the usual cause. */
  readonly unreadable?: string;
  /** Changes with its OpenAPI. A sync sets it where the mirror is to keep the structure. */
  readonly openApiHash?: string;
}

export interface DiscoveredKind {
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  readonly singular?: string;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  /** Whether it has the subresource of that name. */
  readonly status?: boolean;
  readonly scale?: boolean;
  /** The server answers it and stores nothing, as with reviews and metrics. */
  readonly transient?: boolean;
}

/** The structure that a server's OpenAPI declares for one API version, without its prose. */
export interface ApiStructure {
  readonly apiVersion: string;
  /** The name of each kind's struct. */
  readonly kinds: Readonly<Record<string, string>>;
  readonly structs: Readonly<Record<string, StructData>>;
}

/** Reviews and metrics lack one of these. */
const STORAGE_VERBS = ['list', 'watch', 'patch'];

/** Where an API version is served, such as `/apis/apps/v1`. */
export function versionPath(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

/** Reads the APIResourceList that a server gives at `versionPath`. */
export function servedApiOf(apiVersion: string, list: JsonObject): ServedApi {
  const resources = new Map(objectsIn(list, 'resources').map((each) => [stringIn(each, 'name') ?? '', each]));
  const kinds = [...resources].flatMap(([plural, resource]): DiscoveredKind[] => {
    if (plural.includes('/')) return [];
    const textsIn = (key: string): string[] | undefined => {
      const texts = stringsIn(resource, key);
      return texts.length > 0 ? texts : undefined;
    };
    return [
      {
        kind: stringIn(resource, 'kind') ?? '',
        plural,
        singular: stringIn(resource, 'singularName') || undefined,
        shortNames: textsIn('shortNames'),
        categories: textsIn('categories'),
        namespaced: resource.namespaced === true,
        status: resources.has(`${plural}/status`) || undefined,
        scale: resources.has(`${plural}/scale`) || undefined,
        transient: !STORAGE_VERBS.every((verb) => textsIn('verbs')?.includes(verb)) || undefined,
      },
    ];
  });
  return { apiVersion, kinds };
}

/** The minor number of a Kubernetes 1.x. `gitVersion` comes first, since builds from source leave `minor` empty. */
export function minorOf({ gitVersion, minor }: ServerVersion): number | undefined {
  const digits = /^v?1\.(\d+)/.exec(gitVersion)?.[1] ?? /^\d+/.exec(minor)?.[0];
  return digits === undefined ? undefined : Number(digits);
}

export function versionOfMinor(minor: number): ServerVersion {
  return { gitVersion: `v1.${minor}.0`, major: '1', minor: String(minor) };
}

/** Reads a version as people write it: `1.33`, `v1.33.4` or `v1.33.4-eks-1`. */
export function parseServerVersion(text: string): ServerVersion | undefined {
  const [, minor, rest = '.0'] = /^v?1\.(\d{1,3})(\.\d+(?:[-+][\w.+-]{1,64})?)?$/.exec(text) ?? [];
  return minor === undefined ? undefined : { gitVersion: `v1.${minor}${rest}`, major: '1', minor };
}
