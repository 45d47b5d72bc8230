// A plan pairs the releases' objects with their base and live versions, rehearses them in their deployers' order on a
// working copy of the cluster, and reports them in the order in which they were given.
import { withMembersListed } from './documents/declared.ts';
import { forecastDocument } from './documents/forecast.ts';
import type { Findings } from './forecast/findings/findings.ts';
import type { LiveSource } from './release/live/live-source.ts';
import { DOCUMENTS } from './apiserver/meta/document-kinds.ts';
import { Rehearser } from './forecast/rehearse/rehearser.ts';
import { type ReleaseObject, releaseObjects } from './forecast/rehearse/release-objects.ts';
import { schedule } from './forecast/rehearse/schedule.ts';
import type { Releases } from './release/release.ts';
import { buildReport, type Report } from './release/report/report.ts';
import { addRollouts } from './forecast/admitted.ts';
import { entriesOf, failureEntries } from './forecast/entries.ts';
import { forecastStage } from './forecast/stage.ts';
import { assumeNamespaces, unrenderedIn, withUnrenderedKinds } from './forecast/unrendered.ts';

/** One change to one cluster. */
export interface PlanRequest extends Releases {
  /** DOCUMENTS for apps, databases and stacks. */
  readonly cluster?: string;
  /** RFC 3339 in whole UTC seconds. Ignore rules expire by it. */
  readonly now: string;
  /** An object that the change leaves alone counts only by what deploying it would do. */
  readonly changedOnly?: boolean;
}

/** What deploying a change would do. An object that is refused hides no other. It rejects only if the source cannot be read. */
export async function plan(request: PlanRequest, source: LiveSource): Promise<Report> {
  const holdsDocuments = request.cluster === DOCUMENTS;
  const { objects, cluster } = await releaseObjects(holdsDocuments ? withMembersListed(request) : request, source);
  const rehearser = new Rehearser(cluster, objects, request.now);
  const unrendered = unrenderedIn(request.head);
  assumeNamespaces(unrendered, cluster);
  if (!holdsDocuments && objects.length > 0)
    await rehearser.admission.prepare(objects.map(({ manifest }) => manifest.object));
  const found = new Map<ReleaseObject, Findings>();
  for (const stage of schedule(objects, (release) => rehearser.toolOf(release))) {
    if (holdsDocuments) for (const object of stage) found.set(object, forecastDocument(object, rehearser));
    else for await (const [object, findings] of forecastStage(stage, rehearser)) found.set(object, findings);
  }
  await addRollouts(found, rehearser);

  const context = { ...request, cluster: holdsDocuments ? undefined : request.cluster };
  const parts = [
    failureEntries(request, context),
    ...objects.map((object) =>
      entriesOf(object, withUnrenderedKinds(found.get(object) ?? { outcome: 'unknown' }, unrendered), context),
    ),
  ];
  const [age, { server }] = [await source.age(), cluster.kinds];
  return buildReport({
    objects: parts.flatMap((part) => part.objects),
    sources: [
      { ...(holdsDocuments ? age : server.withVersion(age)), ...(context.cluster && { cluster: context.cluster }) },
    ],
    unchecked: [...server.unchecked, ...rehearser.admission.unchecked, ...parts.flatMap((part) => part.unchecked)],
  });
}
