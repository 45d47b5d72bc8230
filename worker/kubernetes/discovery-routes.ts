import { Hono } from 'hono';
import { refOf } from '../../shared/apiserver/meta/object-ref.ts';
import { Registry } from '../../shared/apiserver/api/registry.ts';
import { noSuchRoute } from '../../shared/apiserver/meta/status.ts';
import type { AppContext, AppEnv } from '../http/context.ts';
import { json } from '../http/response.ts';
import {
  type ApiGroup,
  type ApiVersion,
  aggregatedDiscovery,
  describeGroup,
  groupsOf,
  resourceList,
  VERSION,
} from './discovery.ts';
import { openCluster } from './open-cluster.ts';
import { OPENAPI_V2, openApiDocument, openApiIndex, openApiV2Protobuf } from './openapi.ts';
import { prefers } from './presentation.ts';

const AGGREGATED = { g: 'apidiscovery.k8s.io', v: 'v2', as: 'APIGroupDiscoveryList' };
const AGGREGATED_TYPE = `application/json;g=${AGGREGATED.g};v=${AGGREGATED.v};as=${AGGREGATED.as}`;
const PROTOBUF_TYPE = 'application/com.github.proto-openapi.spec.v2.v1.0+protobuf';

export const discoveryRoutes = new Hono<AppEnv>();

discoveryRoutes.get('/version', async (c) => {
  const { version } = await openCluster(c).store.builtInKinds();
  return json({ ...VERSION, ...version });
});

discoveryRoutes.get('/api', async (c) => {
  const core = await servedGroup(c, '');
  if (prefers(c, AGGREGATED)) return json(aggregatedDiscovery([core]), { contentType: AGGREGATED_TYPE });
  return json({
    kind: 'APIVersions',
    versions: core.versions.map(({ version }) => version),
    serverAddressByClientCIDRs: [],
  });
});

discoveryRoutes.get('/apis', async (c) => {
  const groups = (await servedGroups(c)).filter(({ name }) => name !== '');
  if (prefers(c, AGGREGATED)) return json(aggregatedDiscovery(groups), { contentType: AGGREGATED_TYPE });
  return json({ kind: 'APIGroupList', apiVersion: 'v1', groups: groups.map(describeGroup) });
});

discoveryRoutes.get('/apis/:group', async (c) =>
  json({ kind: 'APIGroup', apiVersion: 'v1', ...describeGroup(await servedGroup(c, c.req.param('group'))) }),
);

for (const path of ['/api/:version', '/apis/:group/:version']) {
  discoveryRoutes.get(path, async (c) => json(resourceList(await servedVersion(c))));
  discoveryRoutes.get(`/openapi/v3${path}`, async (c) => json(openApiDocument(await servedVersion(c))));
}

discoveryRoutes.get('/openapi/v3', async (c) => json(openApiIndex(await servedGroups(c))));

discoveryRoutes.get('/openapi/v2', (c) => {
  openCluster(c);
  if (!c.req.header('accept')?.includes('protobuf')) return json(OPENAPI_V2);
  return new Response(openApiV2Protobuf(), { headers: { 'content-type': PROTOBUF_TYPE } });
});

async function servedGroups(c: AppContext): Promise<ApiGroup[]> {
  const { cluster, store } = openCluster(c);
  const [all, builtIn] = await Promise.all([store.definitions(), store.builtInKinds()]);
  const definitions = all.filter((crd) => c.var.caller.may('read', cluster, refOf(crd)));
  return groupsOf(new Registry(definitions, builtIn).all());
}

async function servedGroup(c: AppContext, group: string): Promise<ApiGroup> {
  const found = (await servedGroups(c)).find(({ name }) => name === group);
  if (!found) throw noSuchRoute();
  return found;
}

async function servedVersion(c: AppContext): Promise<ApiVersion> {
  const { versions } = await servedGroup(c, c.req.param('group') ?? '');
  const found = versions.find(({ version }) => version === c.req.param('version'));
  if (!found) throw noSuchRoute();
  return found;
}
