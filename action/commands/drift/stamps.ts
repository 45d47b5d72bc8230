import { Registry } from '../../../shared/apiserver/api/registry.ts';
import { CRD, refOf, sameKind, SECRET } from '../../../shared/apiserver/meta/object-ref.ts';
import { type DriftQuery, driftReport, notListed } from '../../../shared/drift/drift-report.ts';
import { stampReport } from '../../../shared/drift/stamp-report.ts';
import { stampers } from '../../../shared/drift/stamp.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import type { Snapshot } from '../../../shared/release/live/snapshot.ts';
import type { ObjectReport, Report } from '../../../shared/release/report/report.ts';
import { mapConcurrently } from '../../../shared/value/batches.ts';
import type { JsonObject } from '../../../shared/value/json.ts';
import { discover, resourcePath, type ServedKind } from '../../cluster/kube/discovery.ts';
import { isRefusal, type KubeApi, tolerating } from '../../cluster/kube/kube-api.ts';
import { listPages } from '../../cluster/kube/listing.ts';
import { ClusterSource } from '../../cluster/live/cluster-source.ts';
import { CHURNING_KINDS } from '../sync/filter.ts';

const LISTINGS_AT_ONCE = 4;

export async function dumpAgainstStamps(dump: Snapshot, query: DriftQuery): Promise<Report> {
  const registry = new Registry(await dump.list(CRD));
  return reportOf(
    [...dump.objects()].flatMap((live) => stampReport(live, registry, query) ?? []),
    dump,
    query,
  );
}

/** Reads the whole cluster a page at a time, and keeps only the findings. An empty namespace means all. */
export async function clusterAgainstStamps(api: KubeApi, namespace: string, query: DriftQuery): Promise<Report> {
  const source = new ClusterSource(api);
  const { kinds, unreadable } = await discover(api);
  const registry = new Registry(await source.list(CRD));
  const wanted = kinds.filter(
    (kind) => !CHURNING_KINDS.some((each) => sameKind(each, kind)) && (kind.namespaced || !namespace),
  );

  const reports = await mapConcurrently(wanted, LISTINGS_AT_ONCE, async (kind) => {
    const found: ObjectReport[] = [];
    try {
      for await (const { objects } of listPages(api, { ...kind, namespace })) {
        for (const listed of objects) {
          const report = stampReport(await asApplied(api, kind, listed), registry, query);
          if (report) found.push(report);
        }
      }
    } catch (error) {
      if (!isRefusal(error, 403, 404, 500, 503)) throw error;
      // A reader is expected to have no access to Secrets.
      const state = sameKind(kind, SECRET) && error.status.code === 403 ? 'skipped' : 'unknown';
      found.push(notListed({ ...kind, namespace, reason: error.status.message }, query, state));
    }
    return found;
  });
  const undiscovered = [...unreadable].map(([group, reason]) =>
    notListed({ group, kind: '*', namespace, reason }, query),
  );
  return reportOf([...reports.flat(), ...undiscovered], source, query);
}

/** The object in the API version in which it was stamped, if that is still served. */
async function asApplied(api: KubeApi, { plural }: ServedKind, live: JsonObject): Promise<JsonObject> {
  const apiVersion = stampers(live)[0]?.apiVersion;
  if (apiVersion === undefined || apiVersion === live.apiVersion) return live;
  const { namespace, name } = refOf(live);
  return (await tolerating(api.get(resourcePath({ apiVersion, plural }, namespace, name)), 403, 404)) ?? live;
}

async function reportOf(objects: ObjectReport[], source: LiveSource, query: DriftQuery): Promise<Report> {
  const whose = query.fieldManager === undefined ? '' : ` as ${JSON.stringify(query.fieldManager)}`;
  const age = { ...(await source.age()), cluster: query.cluster };
  return driftReport(objects, age, `no object was stamped by fieldgate apply${whose}; give manifests with -f`);
}
