import { LIMITS } from '../../limits.ts';
import { CRD, refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import { getIn, isObject, type Json, type JsonObject, listIn, objectIn, withIn } from '../../value/json.ts';
import { canonicalJson, exceedsNesting } from '../../value/json-text.ts';

// Controllers rewrite the status of an idle object every few minutes. An object's gist is what is left without that.
// Whatever is not named here stays in, so that a field which a forecast reads cannot go out of date unnoticed.

const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/;
/** Flux's counts of its own runs, and an autoscaler's latest readings. */
const MEASUREMENTS: ReadonlySet<string> = new Set(['totalReconciliations', 'lastReconciledDuration', 'currentMetrics']);

/** Text that is equal for two states of an object if no forecast can tell them apart. Undefined if every change counts. */
export function gistOf(object: JsonObject): string | undefined {
  const [metadata, status] = [objectIn(object, 'metadata'), objectIn(object, 'status')];
  // A CRD is large, and its status lies still.
  if (!metadata || !status || sameKind(refOf(object), CRD) || exceedsNesting(object, LIMITS.nesting)) return undefined;
  // Without a status subresource, as on an Argo CD Application, a write to the status raises the generation too.
  const { resourceVersion: _, generation, managedFields: __, ...identity } = metadata;
  // The server orders the entries by their times.
  const owners = listIn(metadata, 'managedFields').map(withoutStatusTime).map(canonicalJson).sort();
  return canonicalJson({ ...object, metadata: { ...identity, owners }, status: atRest(status, generation) });
}

function withoutStatusTime(entry: Json): Json {
  return isObject(entry) && getIn(entry, 'fieldsV1', 'f:status') ? withIn(entry, ['time'], undefined) : entry;
}

function atRest(value: Json, generation: Json | undefined, parent = ''): Json {
  if (typeof value === 'string') return TIMESTAMP.test(value) ? 'a time' : value;
  if (Array.isArray(value)) return value.map((item) => atRest(item, generation, parent));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, member]): [string, Json][] => {
      if (MEASUREMENTS.has(key)) return [];
      // A condition's message often says how long the last run took. Only the words of a failure count.
      if (parent === 'conditions' && key === 'message')
        return isFailure(value) && typeof member === 'string' ? [[key, member.replace(/\d[\w.:µ]*/g, '0')]] : [];
      return [[key, key === 'observedGeneration' ? member === generation : atRest(member, generation, key)]];
    }),
  );
}

/** In the words of Argo CD and Flux. */
function isFailure({ type, status }: JsonObject): boolean {
  return status === undefined
    ? typeof type === 'string' && type.endsWith('Error')
    : status === 'False' && (type === 'Ready' || type === 'Released');
}
