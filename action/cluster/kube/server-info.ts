import { structureOf } from '../../../shared/apiserver/schema/open-api.ts';
import { type ApiStructure, type ServerInfo, versionPath } from '../../../shared/apiserver/schema/server.ts';
import { mapConcurrently } from '../../../shared/value/batches.ts';
import { stringIn } from '../../../shared/value/json.ts';
import { apiVersionsOf, readApis } from './discovery.ts';
import { type KubeServer, tolerating } from './kube-api.ts';

const DOCUMENTS_AT_ONCE = 4;

/** The server's version and all of its discovery. Undefined if it will not tell its version, as behind some proxies. */
export async function readServerInfo(api: KubeServer): Promise<ServerInfo | undefined> {
  const [answer, apis] = await Promise.all([
    tolerating(api.get('/version'), 403, 404),
    apiVersionsOf(api).then((apiVersions) => readApis(api, apiVersions)),
  ]);
  const [gitVersion, major = '', minor = ''] = ['gitVersion', 'major', 'minor'].map((key) => stringIn(answer, key));
  return gitVersion === undefined ? undefined : { version: { gitVersion, major, minor }, apis };
}

/** Leaves out an API version whose OpenAPI the server refuses, as it does while an aggregated server is down. */
export async function readStructures(api: KubeServer, apiVersions: readonly string[]): Promise<ApiStructure[]> {
  const found = await mapConcurrently(apiVersions, DOCUMENTS_AT_ONCE, async (apiVersion) => {
    const document = await tolerating(api.get(`/openapi/v3${versionPath(apiVersion)}`), 403, 404, 406, 500, 503);
    return document ? [structureOf(apiVersion, document)] : [];
  });
  return found.flat();
}
