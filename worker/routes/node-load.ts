import { Hono } from 'hono';
import * as v from 'valibot';
import type { AppEnv } from '../http/context.ts';
import { operation } from '../http/operation.ts';
import { clusterOf, validated } from '../http/request.ts';
import { json } from '../http/response.ts';
import { CatalogClient } from '../store/catalog-client.ts';
import { readBatch } from './batch.ts';
import { CatalogSource } from './catalog-source.ts';
import { MarkShape, Name, refEntries, Seconds } from './schemas.ts';

const Counts = v.record(v.string(), v.pipe(v.number(), v.minValue(0)));
const LoadShape = v.object({
  requested: v.record(v.string(), v.record(v.string(), Counts)),
  placed: v.record(v.string(), Counts),
});
const LoadRecord = v.strictObject({
  load: LoadShape,
  ageSeconds: v.optional(Seconds, 0),
  mark: v.optional(MarkShape),
  clusterUid: v.optional(Name),
});
const LoadQuery = v.strictObject({
  workloads: v.optional(v.array(v.object(refEntries)), []),
  staleAfterSeconds: v.optional(Seconds),
});

export const nodeLoadRoutes = new Hono<AppEnv>();

nodeLoadRoutes.put(
  '/node-load',
  operation({
    summary: "Record what the Pods on each Node request, and where each workload's Pods are",
    needs: 'sync',
    body: { description: 'It speaks of every Pod, so the token must be one for the whole cluster', schema: LoadRecord },
    response: { description: 'Nothing', schema: v.object({}) },
  }),
  async (c) => {
    const cluster = clusterOf(c);
    c.var.caller.requireAll('sync', cluster);
    const { load, ageSeconds, ...origin } = validated(LoadRecord, await readBatch(c), 'the request');
    const catalog = new CatalogClient(c.env, cluster);
    const { head } = await catalog.ask((remote) => remote.triage(cluster, [], origin));
    await catalog.ask((remote) => remote.recordLoad(cluster, head.epoch, load, Date.now() - ageSeconds * 1000));
    return json({});
  },
);

nodeLoadRoutes.post(
  '/node-load',
  operation({
    summary: 'Tell what the Pods on each Node request, and where the Pods of some workloads are',
    needs: 'read',
    body: { description: 'The workloads', schema: LoadQuery },
    response: {
      description: 'Without "load" if the record is missing or stale, or the caller may not read every Node',
      schema: v.object({ load: v.optional(LoadShape) }),
    },
  }),
  async (c) => {
    const { workloads, staleAfterSeconds } = validated(LoadQuery, await readBatch(c), 'the request');
    const source = new CatalogSource(new CatalogClient(c.env, clusterOf(c), staleAfterSeconds), c.var.caller);
    return json({ load: await source.nodeLoad(workloads) });
  },
);
