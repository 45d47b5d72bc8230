import { DOCUMENTS } from '../../shared/apiserver/meta/document-kinds.ts';
import { kindKey } from '../../shared/apiserver/meta/object-ref.ts';
import { baselineReport, type TrackedObject } from '../../shared/drift/baseline-report.ts';
import type { DriftIndex } from '../../shared/drift/drift-index.ts';
import type { DriftQuery } from '../../shared/drift/drift-report.ts';
import { withoutIdleCounts } from '../../shared/drift/nobodys-edit.ts';
import type { Tracking } from '../../shared/drift/tracking.ts';
import type { ObjectReport } from '../../shared/release/report/report.ts';
import type { Caller } from '../access/caller.ts';
import type { CatalogClient } from '../store/catalog-client.ts';
import { definitionsOf, typesWith } from '../store/defined-types.ts';
import type { Found, Held } from '../store/records.ts';
import { clusterGone } from '../store/refusals.ts';
import { objectOf, trackingOf } from '../store/state.ts';
import { CatalogSource } from './catalog-source.ts';

const BATCH = 500;
const NOTHING_TRACKED: Tracking = { since: '', baselines: [], gains: [], history: [] };

/**
 * Objects against their baselines, a batch at a time, for the page and the command alike. It wakes no Resource, and reads
 * only objects that may have drifted.
 */
export async function* driftBatches(
  catalog: CatalogClient,
  found: AsyncIterable<Held> | Iterable<Held>,
  caller: Caller,
  asked: DriftQuery,
): AsyncGenerator<ObjectReport[]> {
  const query = { anyManager: catalog.cluster === DOCUMENTS, ...asked };
  let batch: Held[] = [];
  for await (const held of found) {
    if (held.index !== undefined && caller.may('read', catalog.cluster, held.entry.ref)) batch.push(held);
    if (batch.length < BATCH) continue;
    yield* reportsOn(catalog, batch, caller, query);
    batch = [];
  }
  yield* reportsOn(catalog, batch, caller, query);
}

async function* reportsOn(
  catalog: CatalogClient,
  batch: readonly Held[],
  caller: Caller,
  query: DriftQuery,
): AsyncGenerator<ObjectReport[]> {
  let suspects: Held[] = [];
  const settled = batch.flatMap((held) => {
    const load = (): { tracking: Tracking } => {
      suspects.push(held);
      return { tracking: NOTHING_TRACKED };
    };
    const report = reportOn(held, load, query);
    return report && suspects.at(-1) !== held ? [report] : [];
  });
  yield settled;

  const definitions = await definitionsOf(
    catalog,
    suspects.map(({ entry }) => entry.ref),
  );
  while (suspects.length > 0) {
    const wanted = suspects.map(({ entry }) => entry.ref);
    const { found } = await catalog.read({ wanted, parts: ['object', 'tracking', 'index'] });
    const reports: ObjectReport[] = [];
    for (const each of found) {
      if (!each.entry) throw clusterGone(catalog.cluster);
      const { ref, version } = each.entry;
      const type = (await typesWith(catalog, definitions.get(kindKey(ref)))).byKind(version.apiVersion, ref.kind);
      const report = reportOn(
        each,
        () => ({ tracking: trackingOf(each) ?? NOTHING_TRACKED, live: objectOf(each), type }),
        query,
      );
      if (report) reports.push(report);
    }
    yield await withoutIdleCounts(reports, new CatalogSource(catalog, caller));
    suspects = suspects.slice(found.length);
  }
}

function reportOn(
  { entry, presence, index }: Found,
  load: TrackedObject['load'],
  query: DriftQuery,
): ObjectReport | undefined {
  if (!entry || index === undefined) return undefined;
  const subject = { ref: entry.ref, apiVersion: entry.version.apiVersion };
  return baselineReport({ ...subject, index: JSON.parse(index) as DriftIndex, lookup: presence, load }, query);
}
