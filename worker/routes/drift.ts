import { Hono } from 'hono';
import * as v from 'valibot';
import { describeRef } from '../../shared/apiserver/meta/object-ref.ts';
import { ApiError } from '../../shared/apiserver/meta/status.ts';
import { timestamp } from '../../shared/apiserver/meta/write-request.ts';
import { baselinesReport } from '../../shared/drift/baseline-report.ts';
import { LIMITS } from '../../shared/limits.ts';
import { DEPLOYERS } from '../../shared/release/options.ts';
import { buildReport, type ObjectReport, type Summary } from '../../shared/release/report/report.ts';
import type { Tracking } from '../../shared/drift/tracking.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';
import type { AppContext, AppEnv } from '../http/context.ts';
import { audit } from '../http/audit.ts';
import { operation } from '../http/operation.ts';
import { clusterOf, readJson, validated } from '../http/request.ts';
import { json, jsonText, textStream } from '../http/response.ts';
import { CatalogClient } from '../store/catalog-client.ts';
import type { Resource } from '../store/resource.ts';
import { askResource } from '../store/resource-client.ts';
import { ageOf } from './catalog-source.ts';
import { trackingOf } from '../store/state.ts';
import { driftBatches } from './drift-scan.ts';
import { Name, ReportShape, refEntries, ruleEntries, Seconds, SecondsText } from './schemas.ts';
import { visibleCoverage } from './status.ts';

const whoseEntries = { fieldManager: v.optional(Name), deployer: v.optional(v.picklist(DEPLOYERS)) };
const DriftQuery = v.strictObject({ ...whoseEntries, staleAfterSeconds: v.optional(SecondsText) });
const DriftRequest = v.strictObject({
  ...whoseEntries,
  staleAfterSeconds: v.optional(Seconds),
  humanManagers: v.optional(v.array(v.string())),
  ...ruleEntries,
});
const Ref = v.strictObject(refEntries);
const report = { description: 'The report, on the objects that the caller may read', schema: ReportShape };

export const driftRoutes = new Hono<AppEnv>();

driftRoutes.get(
  '/drift',
  operation({
    summary: "Hold live objects against a manager's baselines",
    needs: 'read',
    query: DriftQuery,
    response: report,
  }),
  (c) => drift(c, validated(DriftQuery, c.req.query(), 'the query')),
);

driftRoutes.post(
  '/drift',
  operation({
    summary: 'The same, with rules that cede or ignore fields',
    needs: 'read',
    body: { description: 'The manager and the rules', schema: DriftRequest },
    response: report,
  }),
  async (c) => drift(c, validated(DriftRequest, await readJson(c, LIMITS.objectBytes), 'the request')),
);

driftRoutes.get(
  '/history',
  operation({
    summary: "Give an object's baselines, and who changed which of its fields",
    needs: 'read',
    query: Ref,
    response: {
      description: 'Oldest first. A deleted object has them until its deletion expires',
      schema: v.looseObject({ baselines: v.array(v.looseObject({})), history: v.array(v.looseObject({})) }),
    },
  }),
  async (c) => {
    const ref = validated(Ref, c.req.query(), 'the query');
    c.var.caller.require('read', clusterOf(c), ref);
    const [found] = (await new CatalogClient(c.env, clusterOf(c)).read({ wanted: [ref], parts: ['tracking'] })).found;
    const tracking = trackingOf(found);
    if (!tracking) throw new ApiError(404, 'NotFound', `${describeRef(ref)} has no history`);
    return jsonText(textStream(trackingText(tracking)));
  },
);

driftRoutes.post(
  '/acknowledge',
  operation({
    summary: 'Accept the deletion of an object as intended, so that it is no longer drift',
    needs: 'write',
    body: { description: 'The object', schema: Ref },
    response: { description: 'False if it has no deletion to accept', schema: v.object({ acknowledged: v.boolean() }) },
  }),
  async (c) => {
    const cluster = clusterOf(c);
    const ref = validated(Ref, await readJson(c, LIMITS.objectBytes), 'the request');
    audit(c, { object: describeRef(ref) });
    c.var.caller.require('write', cluster, ref);
    const { head, found } = await new CatalogClient(c.env, cluster).read({ wanted: [ref], parts: [] });
    if (!head || !found[0]?.entry) return json({ acknowledged: false });
    const address = { cluster, epoch: head.epoch, ref };
    return json({
      acknowledged: await askResource(c.env, address, (resource: Resource) => resource.acknowledge(address)),
    });
  },
);

/** A baseline at a time: each spells out the values that it shares with the others. */
async function* trackingText({ baselines, ...rest }: Tracking): AsyncGenerator<string> {
  yield `${stringifyJson(rest).slice(0, -1)},"baselines":[`;
  for (const [index, baseline] of baselines.entries()) yield (index > 0 ? ',' : '') + stringifyJson(baseline);
  yield ']}';
}

/** The report is streamed, with its summary last. One that a fault cuts short is not JSON, so it cannot pass for clean. */
async function drift(
  c: AppContext,
  { staleAfterSeconds, ...request }: v.InferOutput<typeof DriftRequest>,
): Promise<Response> {
  const [cluster, { caller }] = [clusterOf(c), c.var];
  const catalog = new CatalogClient(c.env, cluster, staleAfterSeconds);
  const query = { ...request, cluster, now: timestamp(Date.now()) };
  const { head, found } = await catalog.scan({ selection: {}, parts: ['index'], withDeleted: true });
  const status = head && (await catalog.ask((remote) => remote.status(cluster)));
  const coverage = visibleCoverage(status?.coverage ?? { listings: [] }, caller, cluster);
  const { summary } = buildReport();
  const counted = (objects: ObjectReport[]): string => {
    const text = objects.map((object, index) => (summary.objects + index > 0 ? ',' : '') + stringifyJson(object));
    for (const [key, count] of Object.entries(buildReport({ objects }).summary)) summary[key as keyof Summary] += count;
    return text.join('');
  };

  async function* pieces(): AsyncGenerator<string> {
    yield '{"version":1,"objects":[';
    let witness: ObjectReport[] = [];
    for await (const batch of driftBatches(catalog, found, caller, query)) {
      witness = [...witness, ...batch].filter(({ outcome }) => outcome !== 'skipped').slice(0, 1);
      if (batch.length > 0) yield counted(batch);
    }
    // What a report adds at its end depends only on whether anything was compared.
    const { objects, sources, unchecked } = baselinesReport(witness, ageOf(catalog, head), query, coverage);
    yield `${counted(objects.slice(witness.length))}],${stringifyJson({ summary, sources, unchecked }).slice(1)}`;
  }
  return jsonText(textStream(pieces()));
}
