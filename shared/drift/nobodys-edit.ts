// What differs from the deployed state, and yet is no drift. Every way of comparing goes by these rules.
import { refKey, refOf, splitApiVersion } from '../apiserver/meta/object-ref.ts';
import { isRequest, putsValuesBack } from '../forecast/edits.ts';
import type { LiveSource } from '../release/live/live-source.ts';
import type { Drift, Located, ObjectReport } from '../release/report/report.ts';
import { ARGOCD_HOOK } from '../tools/argocd/order.ts';
import { HELM_HOOK } from '../tools/helm/hooks.ts';
import { annotationOf } from '../tools/metadata.ts';
import { getIn, type JsonObject, objectsIn, stringIn } from '../value/json.ts';
import { refOfEntry } from './entry-ref.ts';

const SCALED_OBJECT = { group: 'keda.sh', kind: 'ScaledObject' };

export function isNobodysEdit({ path, manager }: Located<Drift>): boolean {
  return isRequest(path) || (manager !== undefined && putsValuesBack(manager));
}

/** Whether an object is meant to go: its controller or its deployer cleans it up, or it expires. */
export function isCleanedUp(object: JsonObject): boolean {
  return (
    objectsIn(object, 'metadata', 'ownerReferences').some(({ controller }) => controller === true) ||
    [HELM_HOOK, ARGOCD_HOOK].some((key) => annotationOf(object, key) !== undefined) ||
    getIn(object, 'spec', 'ttlSecondsAfterFinished') !== undefined
  );
}

/** A count of zero has no manager, so only a ScaledObject tells that it is KEDA's. */
export async function withoutIdleCounts(
  objects: readonly ObjectReport[],
  source: Pick<LiveSource, 'list'>,
): Promise<ObjectReport[]> {
  if (!objects.some(({ drift }) => drift.some(isZeroCount))) return [...objects];
  const scaled = new Set((await source.list(SCALED_OBJECT)).map(targetOf));
  return objects.map((object) => {
    if (!object.drift.some(isZeroCount) || !scaled.has(refKey(refOfEntry(object)))) return object;
    const drift = object.drift.filter((finding) => !isZeroCount(finding));
    return { ...object, drift, outcome: drift.length > 0 ? object.outcome : 'unchanged' };
  });
}

function isZeroCount({ path, live, manager }: Drift): boolean {
  return path === '.spec.replicas' && live === 0 && manager === undefined;
}

function targetOf(scaler: JsonObject): string {
  const [apiVersion = 'apps/v1', kind = 'Deployment', name = ''] = ['apiVersion', 'kind', 'name'].map((key) =>
    stringIn(scaler, 'spec', 'scaleTargetRef', key),
  );
  return refKey({ group: splitApiVersion(apiVersion).group, kind, namespace: refOf(scaler).namespace, name });
}
