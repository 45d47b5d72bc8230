import { DOCUMENTS } from '../apiserver/meta/document-kinds.ts';
import { refKey, refOf } from '../apiserver/meta/object-ref.ts';
import { ASKED_AT_ONCE } from '../cluster/admission/asking/questions.ts';
import { declare, withMembersListed } from '../documents/declared.ts';
import { Rehearser } from '../forecast/rehearse/rehearser.ts';
import { type ReleaseObject, releaseObjects } from '../forecast/rehearse/release-objects.ts';
import { rendersSecretValues } from '../forecast/rehearse/secret-takers.ts';
import { failureEntries } from '../forecast/report.ts';
import type { LiveSource } from '../release/live/live-source.ts';
import type { Release } from '../release/release.ts';
import { buildReport, type ObjectReport, type Report } from '../release/report/report.ts';
import { isPrerequisite } from '../tools/order.ts';
import { batches, mapConcurrently } from '../value/batches.ts';
import { Budget } from '../value/budget.ts';
import { whenReady } from '../value/on-demand.ts';
import { documentDrift } from './document-drift.ts';
import { compared, type DriftQuery, notCompared } from './drift-report.ts';
import { withoutIdleCounts } from './nobodys-edit.ts';
import { type Comparison, compareObject } from './object-drift.ts';
import { PendingChanges } from './pending.ts';
import { withUndo } from './undo.ts';

/** Live objects are read and let go this many at a time, so that memory does not grow with the cluster. */
const OBJECTS_AT_ONCE = 1000;

type Context = Pick<DriftQuery, 'cluster' | 'now' | 'humanManagers'>;

/** Live objects against the releases that declare them. */
export async function manifestDrift(releases: readonly Release[], source: LiveSource, query: Context): Promise<Report> {
  const holdsDocuments = query.cluster === DOCUMENTS;
  const context = { ...query, cluster: holdsDocuments ? undefined : query.cluster };
  const { head } = holdsDocuments ? withMembersListed({ head: releases }) : { head: releases };
  const found = await (holdsDocuments ? documentsDrift : objectsDrift)(head, source, context);
  // A release that cannot be rendered is `unknown`, never `invalid`, which passes a drift run by default.
  const failed = head.map(
    (each): Release => ({ ...each, failure: each.failure && { ...each.failure, outcome: 'unknown' } }),
  );
  const sources = [{ ...(await source.age()), ...(context.cluster && { cluster: context.cluster }) }];
  return buildReport(failureEntries({ head: failed }, context), { ...found, sources });
}

type Found = Pick<Report, 'objects' | 'notes'>;

async function documentsDrift(head: readonly Release[], source: LiveSource, context: Context): Promise<Found> {
  const reports: ObjectReport[] = [];
  for await (const { objects, rehearser } of inBatches(head, source, context)) {
    for (const { manifest, ref, release } of objects) {
      const report = documentDrift(declare(manifest, release.options), rehearser.cluster.live(ref), context);
      reports.push({ ...report, release: release.id });
    }
  }
  return { objects: reports };
}

async function objectsDrift(head: readonly Release[], source: LiveSource, context: Context): Promise<Found> {
  const pending = new PendingChanges(context.humanManagers);
  const budget = new Budget();
  const entryFor = (object: ReleaseObject, found: Comparison): Promise<ObjectReport> =>
    whenReady(() => budget.run(() => entryOf(object, found, context)));
  const versions = head.flatMap(({ standing, options: { cede, ignore } }) =>
    (standing?.lag?.versions ?? []).map((each) => ({ ...each, standing, options: { ...each.options, cede, ignore } })),
  );
  // An object that has left git can hold a hot-fix until it is pruned.
  const leaving = new Map<string, ObjectReport | undefined>();
  for await (const [object, found] of comparisons(versions, source, context, budget)) {
    const findings = 'findings' in found ? found.findings : undefined;
    pending.record(object, findings);
    if (leaving.has(refKey(object.ref))) continue;
    const isEdited = findings?.some(({ type }) => type !== 'deleted');
    leaving.set(refKey(object.ref), isEdited ? await entryFor(object, found) : undefined);
  }

  const reports: ObjectReport[] = [];
  for await (const [object, found] of comparisons(head, source, context, budget)) {
    leaving.delete(refKey(object.ref));
    const left =
      'findings' in found
        ? { ...found, findings: pending.unexplained(object, found.findings, found.rehearsal) }
        : found;
    reports.push(await entryFor(object, left));
  }
  const edited = [...leaving.values()].flatMap((entry) => (entry?.drift.length ? entry : []));
  return { objects: await withoutIdleCounts([...reports, ...edited], source), notes: pending.notes };
}

function entryOf({ release }: ReleaseObject, found: Comparison, context: Context): ObjectReport {
  const { id, options, standing } = release;
  const query = { ...context, cede: options.cede, ignore: options.ignore };
  if (!('findings' in found)) return { ...notCompared(found.subject, found, query), release: id };
  const { subject, findings, rehearsal } = found;
  const entry = compared(subject, rehearsal?.deployer.manager, withUndo(findings, rehearsal, standing), query);
  return { ...entry, ...(rehearsal && { deployer: rehearsal.deployer.name }), release: id };
}

async function* comparisons(
  releases: readonly Release[],
  source: LiveSource,
  { humanManagers, ...context }: Context,
  budget: Budget,
): AsyncGenerator<readonly [ReleaseObject, Comparison]> {
  for await (const { objects, rehearser } of inBatches(releases, source, context)) {
    if (source.askWebhooks) await rehearser.admission.prepare();
    // Side by side where webhooks are asked, so that their questions travel together.
    for (const some of batches(objects, source.askWebhooks ? OBJECTS_AT_ONCE : 1)) {
      yield* await mapConcurrently(some, ASKED_AT_ONCE, (object) =>
        whenReady(() => [object, budget.run(() => compareObject(object, rehearser, humanManagers))] as const),
      );
    }
  }
}

async function* inBatches(
  releases: readonly Release[],
  source: LiveSource,
  { now }: Context,
): AsyncGenerator<{ objects: ReleaseObject[]; rehearser: Rehearser }> {
  const definitions = releases
    .flatMap(({ manifests }) => manifests)
    .filter(({ object }) => isPrerequisite(refOf(object)));
  const slices = releases.flatMap((release) => {
    const { id, options, standing } = release;
    const common = { id, options, standing, takesSecretValues: rendersSecretValues(release) };
    return batches(release.manifests, OBJECTS_AT_ONCE).map((some): Release => ({ ...common, manifests: some }));
  });
  for (const some of batches(slices, Infinity, { of: ({ manifests }) => manifests.length, most: OBJECTS_AT_ONCE })) {
    const sliced = some.map((slice, index) => (index === 0 ? { ...slice, definitions } : slice));
    const { objects, cluster } = await releaseObjects({ head: sliced }, source);
    yield { objects, rehearser: new Rehearser(cluster, objects, now) };
  }
}
