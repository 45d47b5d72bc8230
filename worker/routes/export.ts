import { Hono } from 'hono';
import * as v from 'valibot';
import { refKey, refOf } from '../../shared/apiserver/meta/object-ref.ts';
import { badRequest } from '../../shared/apiserver/meta/status.ts';
import { timestamp } from '../../shared/apiserver/meta/write-request.ts';
import { type StoredTracking, unpack } from '../../shared/drift/packed-tracking.ts';
import { EXPORT_FORMAT, type ExportHeader } from '../../shared/protocol/export.ts';
import type { AppEnv } from '../http/context.ts';
import { audit } from '../http/audit.ts';
import { operation } from '../http/operation.ts';
import { clusterOf, validated } from '../http/request.ts';
import { json, jsonText } from '../http/response.ts';
import { CatalogClient } from '../store/catalog-client.ts';
import { requireMode } from '../store/refusals.ts';
import { restoreBatch } from '../store/restore.ts';
import { readRecords } from './batch.ts';
import { pageEntries, readPage, withRaw } from './paging.ts';
import { CoverageShape, DoubtShape, Name, refEntries, StoredObject, Text, Time } from './schemas.ts';

const baselineEntries = { manager: v.string(), departures: v.array(v.object({ path: v.array(v.string()) })) };
const trackingEntries = {
  since: Time,
  deletedAt: v.optional(Time),
  gains: v.array(v.object({ manager: v.string(), fields: v.object({}) })),
  history: v.array(v.object({ at: Time })),
};
const TrackingShape = v.union([
  v.object({
    ...trackingEntries,
    baselines: v.array(v.object({ ...baselineEntries, values: v.object({}) })),
    liveValues: v.optional(v.never()),
  }),
  v.object({
    ...trackingEntries,
    baselines: v.array(v.object({ ...baselineEntries, packed: v.union([v.number(), v.object({})]) })),
    liveValues: v.array(v.unknown()),
  }),
]);

export const RecordShape = v.object({
  ...refEntries,
  apiVersion: Text,
  uid: v.optional(Text),
  resourceVersion: v.optional(Text),
  revision: v.pipe(v.number(), v.safeInteger(), v.minValue(1)),
  seenAt: Time,
  doubt: v.optional(DoubtShape),
  object: v.optional(StoredObject),
  tracking: v.optional(
    v.pipe(
      v.custom<StoredTracking>((input) => v.is(TrackingShape, input), 'is not as an export writes it'),
      v.transform(unpack),
    ),
  ),
});

const headerEntries = { format: v.literal(EXPORT_FORMAT), id: Name, mode: v.picklist(['mirror', 'standalone']) };
export const ExportQuery = v.strictObject(pageEntries);
export const RestoreRequest = v.strictObject({
  ...headerEntries,
  records: v.optional(v.array(RecordShape), []),
  coverage: v.optional(CoverageShape),
});

export const exportRoutes = new Hono<AppEnv>();

exportRoutes.get(
  '/export',
  operation({
    summary: "Give a cluster's objects, baselines and history. The caller must be able to read all of it",
    needs: 'read',
    query: ExportQuery,
    response: {
      description: 'A page. The first has the header',
      schema: v.object({
        header: v.optional(
          v.object({ ...headerEntries, cluster: v.string(), exportedAt: Time, coverage: CoverageShape }),
        ),
        records: v.array(RecordShape),
        ...pageEntries,
      }),
    },
  }),
  async (c) => {
    const cluster = clusterOf(c);
    // Restored, a part of a cluster would claim that the rest does not exist.
    c.var.caller.requireAll('read', cluster);
    const { continue: token } = validated(ExportQuery, c.req.query(), 'the query');
    const catalog = new CatalogClient(c.env, cluster);
    const header = token ? undefined : await headerOf(catalog);
    const page = await readPage(
      catalog,
      { selection: {}, parts: ['object', 'tracking'], withDeleted: true },
      token,
      () => true,
    );
    const records = page.held.map(({ entry: { ref, version, revision, seenAt, exists }, object, tracking }) => {
      const { apiVersion, uid, resourceVersion, doubt } = version;
      return withRaw(
        { ...ref, apiVersion, uid, resourceVersion, revision, seenAt, doubt },
        { object: exists ? object : undefined, tracking },
      );
    });
    return jsonText(withRaw({ header, continue: page.continue }, { records: `[${records.join()}]` }));
  },
);

exportRoutes.post(
  '/restore',
  operation({
    summary: 'Make a new cluster from an export, a batch at a time',
    needs: 'admin',
    body: { description: 'The request that carries "coverage" ends the restore', schema: RestoreRequest },
    response: { description: 'How many records it had', schema: v.object({ restored: v.number() }) },
  }),
  async (c) => {
    const request = validated(RestoreRequest, await readRecords(c), 'the request');
    const misnamed = request.records.findIndex(({ object, ...ref }) => object && refKey(refOf(object)) !== refKey(ref));
    if (misnamed >= 0) throw badRequest(`record ${misnamed} holds an object of another name than its own`);
    await restoreBatch(new CatalogClient(c.env, clusterOf(c)), request);
    audit(c, { restored: request.records.length });
    return json({ restored: request.records.length });
  },
);

export async function headerOf(catalog: CatalogClient): Promise<ExportHeader> {
  const { cluster } = catalog;
  const { head, coverage } = await catalog.ask((remote) => remote.status(cluster));
  requireMode(cluster, head, head.mode);
  return {
    format: EXPORT_FORMAT,
    id: crypto.randomUUID(),
    cluster,
    mode: head.mode,
    exportedAt: timestamp(Date.now()),
    coverage,
  };
}
