import { structureOf } from '../../../shared/apiserver/schema/open-api.ts';
import { type ApiStructure, type ServerInfo, versionPath } from '../../../shared/apiserver/schema/server.ts';
import { mapConcurrently } from '../../../shared/value/batches.ts';
import { stringIn } from '../../../shared/value/json.ts';
import { apiVersionsOf, readApis } from './discovery.ts';
import { isRefusal, type KubeServer } from './kube-api.ts';

const DOCUMENTS_AT_ONCE = 4;

/** The server's version and all of its discovery. Undefined if it will not tell its version, as behind some proxies. */
export async function readServerInfo(api: KubeServer): Promise<ServerInfo | undefined> {
  const [answer, apis] = await Promise.all([
    api.get('/version').catch((error: unknown) => {
      if (isRefusal(error, 403, 404)) return undefined;
      throw error;
    }),
    apiVersionsOf(api).then((apiVersions) => readApis(api, apiVersions)),
  ]);
  const [gitVersion, major = '', minor = ''] = ['gitVersion', 'major', 'minor'].map((key) => stringIn(answer, key));
  return gitVersion === undefined ? undefined : { version: { gitVersion, major, minor }, apis };
}

/** Leaves out an API version whose OpenAPI the server refuses, as it does while an aggregated server is down. */
export async function readStructures(api: KubeServer, apiVersions: readonly string[]): Promise<ApiStructure[]> {
  const found = await mapConcurrently(apiVersions, DOCUMENTS_AT_ONCE, async (apiVersion) => {
    try {
      return [structureOf(apiVersion, await api.get(`/openapi/v3${versionPath(apiVersion)}`))];
    } catch (error) {
      if (isRefusal(error, 403, 404, 406, 500, 503)) return [];
      throw error;
    }
  });
  return found.flat();
}
