import { Registry } from '../../apiserver/api/registry.ts';
import { servedTypes } from '../../apiserver/custom/definition.ts';
import type { LiveSource } from '../../release/live/live-source.ts';
import { CRD, refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import type { ResourceType } from '../../apiserver/schema/resource-type.ts';
import type { DiscoveredKind, ServedApi, ServerInfo } from '../../apiserver/schema/server.ts';
import { groupedBy } from '../../value/grouping.ts';
import type { JsonObject } from '../../value/json.ts';

const ASSUMED_VERSION = { gitVersion: 'v1.34.0', major: '1', minor: '34' };

/** What a chart sees as `.Capabilities`. */
export async function capabilitiesOf(live: LiveSource): Promise<ServerInfo> {
  const known = await live.server?.();
  if (known) return known;
  const apis = withApis([], apisOf(new Registry(await live.list(CRD)).all()));
  return { version: ASSUMED_VERSION, apis, assumed: 'the live data does not tell the version of the cluster' };
}

/** Without what a vendor adds, which would make it a pre-release. Argo CD passes it so. */
export function plainVersion({ version }: ServerInfo): string {
  return /^v?\d+\.\d+\.\d+/.exec(version.gitVersion)?.[0] ?? version.gitVersion;
}

/** The APIs that the CRDs among these objects define. */
export function definedApis(objects: readonly JsonObject[]): ServedApi[] {
  return apisOf(objects.filter((object) => sameKind(refOf(object), CRD)).flatMap(servedTypes));
}

/** Reads `group/version` or `group/version/Kind`. */
export function namedApi(name: string): ServedApi {
  const [, apiVersion = name, kind] = /^(.*)\/([A-Z]\w*)$/.exec(name) ?? [];
  return { apiVersion, kinds: kind ? [{ kind, plural: `${kind.toLowerCase()}s`, namespaced: true }] : [] };
}

/** As `--api-versions` takes them. */
export function apiNames(apis: readonly ServedApi[]): string[] {
  return apis.flatMap(({ apiVersion, kinds }) => [apiVersion, ...kinds.map(({ kind }) => `${apiVersion}/${kind}`)]);
}

export function withApis(apis: readonly ServedApi[], more: readonly ServedApi[]): ServedApi[] {
  return [...groupedBy([...apis, ...more], ({ apiVersion }) => apiVersion)].map(([apiVersion, parts]) => {
    const kinds = parts.flatMap((part) => part.kinds);
    const isFirst = ({ kind }: DiscoveredKind, index: number): boolean =>
      kinds.findIndex((other) => other.kind === kind) === index;
    return { ...parts[0], apiVersion, kinds: kinds.filter(isFirst) };
  });
}

export function servedKind(apis: readonly ServedApi[], { apiVersion, kind }: JsonObject): DiscoveredKind | undefined {
  return apis.flatMap((api) => (api.apiVersion === apiVersion ? api.kinds : [])).find((each) => each.kind === kind);
}

function apisOf(types: readonly ResourceType[]): ServedApi[] {
  return types.map(({ apiVersion, kind, plural, namespaced, scale }) => ({
    apiVersion,
    kinds: [{ kind, plural, namespaced, scale: scale !== undefined }],
  }));
}
