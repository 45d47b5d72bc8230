import { servedTypes } from '../../apiserver/custom/definition.ts';
import type { DiscoveredKind, ServerInfo } from '../../apiserver/schema/server.ts';
import type { JsonObject } from '../../value/json.ts';

/** The server with the kinds of these CRDs in its discovery. */
export function withDefinitions(server: ServerInfo, definitions: readonly JsonObject[]): ServerInfo {
  const apis = new Map(server.apis.map((api) => [api.apiVersion, api]));
  for (const { apiVersion, kind, plural, singular, namespaced } of definitions.flatMap(servedTypes)) {
    const api = apis.get(apiVersion) ?? { apiVersion, kinds: [] };
    const added: DiscoveredKind = { kind, plural, singular, namespaced };
    if (!api.kinds.some((each) => each.kind === kind)) apis.set(apiVersion, { ...api, kinds: [...api.kinds, added] });
  }
  return { ...server, apis: [...apis.values()] };
}
