import { splitApiVersion } from '../../../shared/apiserver/meta/object-ref.ts';
import type { DriftQuery } from '../../../shared/drift/drift-report.ts';
import type { Drift, ObjectReport } from '../../../shared/release/report/report.ts';
import type { WorkerClient } from '../../cluster/client/worker-client.ts';

/** Dates findings against manifests by the same findings against baselines. One that no baseline shows stays undated. */
export async function withFirstSeen(
  objects: readonly ObjectReport[],
  client: WorkerClient,
  humanManagers: DriftQuery['humanManagers'],
): Promise<ObjectReport[]> {
  const known = new Map<string, readonly Drift[]>();
  for (const fieldManager of new Set(
    objects.filter(({ drift }) => drift.length > 0).map((each) => each.fieldManager),
  )) {
    for (const object of (await client.drift({ fieldManager, humanManagers })).objects)
      known.set(keyOf(object), object.drift);
  }
  return objects.map((object) => {
    const dates = new Map(known.get(keyOf(object))?.map(({ path, firstSeen }) => [path, firstSeen]));
    const dated = (finding: Drift): Drift => {
      const firstSeen = dates.get(finding.path);
      return firstSeen === undefined ? finding : { ...finding, firstSeen };
    };
    return { ...object, drift: object.drift.map(dated) };
  });
}

function keyOf({ fieldManager, apiVersion, kind, namespace, name }: ObjectReport): string {
  return JSON.stringify([fieldManager, splitApiVersion(apiVersion).group, kind, namespace, name]);
}
