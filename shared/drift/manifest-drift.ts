import { FieldSet } from '../apiserver/fields/field-set.ts';
import { fieldsOf } from '../apiserver/merge/fields-of.ts';
import { DOCUMENTS } from '../apiserver/meta/document-kinds.ts';
import { refOf } from '../apiserver/meta/object-ref.ts';
import { CannotTell } from '../apiserver/meta/status.ts';
import { declare, withMembersListed } from '../documents/declared.ts';
import { driftOf } from '../forecast/drift.ts';
import { Rehearser } from '../forecast/rehearse/rehearser.ts';
import { type ReleaseObject, releaseObjects } from '../forecast/rehearse/release-objects.ts';
import { rendersSecretValues } from '../forecast/rehearse/secret-takers.ts';
import { failureEntries } from '../forecast/report.ts';
import type { LiveSource } from '../release/live/live-source.ts';
import { isWithin } from '../release/patterns.ts';
import type { Release } from '../release/release.ts';
import { buildReport, type ObjectReport, type Report } from '../release/report/report.ts';
import { isPrerequisite } from '../tools/order.ts';
import { batches } from '../value/batches.ts';
import { Budget } from '../value/budget.ts';
import { stringIn } from '../value/json.ts';
import { addedFields } from './added.ts';
import { documentDrift } from './document-drift.ts';
import { compared, type DriftQuery, notCompared } from './drift-report.ts';

/** Live objects are read and let go this many at a time, so that memory does not grow with the cluster. */
const OBJECTS_AT_ONCE = 1000;

type Context = Pick<DriftQuery, 'cluster' | 'now' | 'humanManagers'>;

/** Live objects against the releases that declare them. */
export async function manifestDrift(releases: readonly Release[], source: LiveSource, query: Context): Promise<Report> {
  const holdsDocuments = query.cluster === DOCUMENTS;
  const context = { ...query, cluster: holdsDocuments ? undefined : query.cluster };
  const { head } = holdsDocuments ? withMembersListed({ head: releases }) : { head: releases };
  const definitions = head.flatMap(({ manifests }) => manifests).filter(({ object }) => isPrerequisite(refOf(object)));
  const slices = head.flatMap((release) => {
    const common = { id: release.id, options: release.options, takesSecretValues: rendersSecretValues(release) };
    return batches(release.manifests, OBJECTS_AT_ONCE).map((some): Release => ({ ...common, manifests: some }));
  });
  const reports: ObjectReport[] = [];
  const budget = new Budget();
  for (const some of batches(slices, Infinity, { of: ({ manifests }) => manifests.length, most: OBJECTS_AT_ONCE })) {
    const sliced = some.map((slice, index) => (index === 0 ? { ...slice, definitions } : slice));
    const { objects, cluster } = await releaseObjects({ head: sliced }, source);
    const rehearser = new Rehearser(cluster, objects, context.now);
    for (const object of objects) {
      const { id, options } = object.release;
      const report = holdsDocuments
        ? documentDrift(declare(object.manifest, options), cluster.live(object.ref), context)
        : budget.run(() =>
            driftWithinLimits(object, rehearser, { ...context, cede: options.cede, ignore: options.ignore }),
          );
      reports.push({ ...report, release: id });
    }
  }
  // A release that cannot be rendered is `unknown`, never `invalid`, which passes a drift run by default.
  const failed = head.map(
    (each): Release => ({ ...each, failure: each.failure && { ...each.failure, outcome: 'unknown' } }),
  );
  const sources = [{ ...(await source.age()), ...(context.cluster && { cluster: context.cluster }) }];
  return buildReport(failureEntries({ head: failed }, context), { objects: reports, sources });
}

function driftWithinLimits(object: ReleaseObject, rehearser: Rehearser, query: DriftQuery): ObjectReport {
  try {
    return objectDrift(object, rehearser, query);
  } catch (error) {
    if (!(error instanceof CannotTell)) throw error;
    const { ref, apiVersion, manifest } = object;
    return notCompared({ ref, apiVersion, manifest }, { state: 'unknown', reason: error.message }, query);
  }
}

/** A manifest that cannot be compared is `unknown` too. */
function objectDrift(object: ReleaseObject, rehearser: Rehearser, query: DriftQuery): ObjectReport {
  const { ref, apiVersion, manifest } = object;
  const subject = { ref, apiVersion, manifest };
  const skipped = (reason: string): ObjectReport => notCompared(subject, { state: 'skipped', reason }, query);
  const unknown = (reason: string): ObjectReport => notCompared(subject, { state: 'unknown', reason }, query);
  if (!stringIn(manifest.object, 'metadata', 'name')) return skipped('its name is generated, so it cannot be found');
  const rehearsal = rehearser.begin(object);
  if ('outcome' in rehearsal) {
    if (rehearsal.outcome === 'skipped') return skipped(rehearsal.reason);
    const isGone = rehearsal.outcome === 'invalid' && rehearser.cluster.live(ref).state === 'absent';
    return isGone ? compared(subject, undefined, [{ path: [], type: 'deleted' }], query) : unknown(rehearsal.reason);
  }

  const { live, type, deployer, desired } = rehearsal;
  if (deployer.hook) return skipped('a hook, which is made anew at each deployment');
  if (live && !desired.canonical) return unknown('the server could not read its manifest; fieldgate check tells why');
  const ignored = FieldSet.of(deployer.ignores?.(desired.object) ?? []);
  const additions = live
    ? addedFields(live, fieldsOf(desired.written, type.schema), type, { ...query, manager: deployer.manager })
    : [];
  const findings = [
    ...driftOf(rehearsal, manifest, desired),
    ...additions.filter(({ path }) => !isWithin(ignored, path)),
  ];
  return {
    ...compared({ ...subject, secrets: rehearsal.secrets, versions: [live] }, deployer.manager, findings, query),
    deployer: deployer.name,
  };
}
