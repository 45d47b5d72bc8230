import { Hono } from 'hono';
import * as v from 'valibot';
import { timestamp } from '../../shared/apiserver/meta/write-request.ts';
import { type Coverage, secondsBetween } from '../../shared/release/live/coverage.ts';
import type { ClusterStatus } from '../../shared/protocol/cluster.ts';
import { CLUSTER_IDENTITY } from '../../shared/protocol/sync.ts';
import type { Caller } from '../access/caller.ts';
import type { AppEnv } from '../http/context.ts';
import { audit } from '../http/audit.ts';
import { operation } from '../http/operation.ts';
import { clusterOf } from '../http/request.ts';
import { json } from '../http/response.ts';
import { CatalogClient } from '../store/catalog-client.ts';
import { noSuchCluster } from '../store/refusals.ts';
import { CoverageShape, Time } from './schemas.ts';

const StatusShape = v.object({
  name: v.string(),
  mode: v.picklist(['mirror', 'standalone']),
  objects: v.optional(v.number()),
  coverage: CoverageShape,
  syncedAt: v.optional(Time),
  ageSeconds: v.optional(v.number()),
  staleAfterSeconds: v.number(),
});

export const statusRoutes = new Hono<AppEnv>();

statusRoutes.get(
  '/',
  operation({
    summary: "Tell a cluster's mode, size, coverage and sync age",
    needs: 'read',
    response: { description: 'As far as the caller may read it', schema: StatusShape },
  }),
  async (c) => {
    const [name, { caller }] = [clusterOf(c), c.var];
    const catalog = new CatalogClient(c.env, name);
    const status = await catalog.ask((remote) => remote.status(name));
    const coverage = visibleCoverage(status.coverage, caller, name);
    const listed = coverage.listings.filter(({ state }) => state === 'listed');
    const syncedAt = [coverage.completeAt ?? '', ...listed.map(({ at }) => at)].sort().at(-1) || undefined;
    return json({
      name,
      mode: status.head.mode,
      objects: caller.mayAll('read', name) ? status.objects : undefined,
      coverage,
      syncedAt,
      ageSeconds: syncedAt === undefined ? undefined : secondsBetween(syncedAt, timestamp(Date.now())),
      staleAfterSeconds: catalog.staleAfterSeconds,
    } satisfies ClusterStatus);
  },
);

statusRoutes.delete(
  '/',
  operation({
    summary: 'Delete a cluster, with its objects, baselines and history',
    needs: 'admin',
    response: { description: 'How many objects it had', schema: v.object({ name: v.string(), objects: v.number() }) },
  }),
  async (c) => {
    const name = clusterOf(c);
    const objects = await new CatalogClient(c.env, name).ask((remote) => remote.destroy(name));
    if (objects === undefined) throw noSuchCluster(name);
    audit(c, { objects });
    return json({ name, objects });
  },
);

/** A listing can show that a kind, or a namespace, has objects. */
export function visibleCoverage(coverage: Coverage, caller: Caller, cluster: string): Coverage {
  const listings = coverage.listings.filter(({ group, kind, namespace }) =>
    caller.mayList(cluster, { group, kind, namespace: namespace || undefined }),
  );
  return {
    ...coverage,
    listings,
    clusterUid: caller.may('read', cluster, CLUSTER_IDENTITY) ? coverage.clusterUid : undefined,
  };
}
