import { equal, getIn, type Json, type JsonObject, listIn, objectIn, stringIn, withIn } from '../../value/json.ts';
import { withVersion } from './commit.ts';
import type { ResourceType } from '../schema/resource-type.ts';
import { fieldErrors, invalid, preconditionFailed } from '../meta/status.ts';
import type { Stamps, WriteRequest, WriteResult } from '../meta/write-request.ts';

/** The finalizer by which each propagation policy asks the garbage collector to act first. */
const POLICY_FINALIZERS = new Map<Json, string | undefined>([
  ['Foreground', 'foregroundDeletion'],
  ['Background', undefined],
  ['Orphan', 'orphan'],
]);

const PRECONDITIONS = [
  ['uid', 'UID', 'deleted and then recreated'],
  ['resourceVersion', 'ResourceVersion', 'modified'],
] as const;

/** Removes an object, or marks it as terminating while it has finalizers. */
export function deleteObject(
  type: ResourceType,
  live: JsonObject,
  request: WriteRequest & { verb: 'delete' },
  stamps: Stamps,
): WriteResult {
  const { name, body: options = {} } = request;
  const metadata = objectIn(live, 'metadata') ?? {};
  for (const [key, label, guess] of PRECONDITIONS) {
    const [wanted, actual] = [stringIn(options, 'preconditions', key), stringIn(metadata, key)];
    if (wanted !== undefined && wanted !== actual) {
      const mismatch = `the ${label} in the precondition (${wanted}) does not match the ${label} in record (${actual})`;
      throw preconditionFailed(
        { group: type.group, plural: type.kind },
        name,
        `${mismatch}. The object might have been ${guess}`,
      );
    }
  }

  const finalizers = finalizersAfter(type, listIn(metadata, 'finalizers'), options);
  if (finalizers.length === 0) {
    const details = { name, ...(type.group && { group: type.group }), kind: type.plural, uid: metadata.uid ?? '' };
    const success = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', details };
    return {
      outcome: 'deleted',
      object: live,
      response: type.rules.deleteReturnsObject ? live : success,
      warnings: [],
    };
  }

  let marked: JsonObject = { ...metadata, finalizers, deletionGracePeriodSeconds: 0 };
  if (!metadata.deletionTimestamp) {
    const { generation } = metadata;
    marked = withIn(
      { ...marked, deletionTimestamp: stamps.now },
      ['generation'],
      typeof generation === 'number' ? generation + 1 : undefined,
    );
  }
  if (equal(marked, metadata)) return { outcome: 'unchanged', object: live, response: live, warnings: [] };
  const object = withVersion({ ...live, metadata: marked }, stamps);
  return { outcome: 'updated', object, response: object, warnings: [] };
}

function finalizersAfter(type: ResourceType, finalizers: Json[], options: JsonObject): Json[] {
  const orphan = getIn(options, 'orphanDependents') ?? null;
  const policy = options.propagationPolicy ?? (orphan === null ? null : orphan ? 'Orphan' : 'Background');
  const collectors = new Set<Json | undefined>(POLICY_FINALIZERS.values());
  if (policy === null) {
    return finalizers.some((name) => collectors.has(name))
      ? finalizers
      : [...finalizers, ...(type.rules.finalizersOnDelete ?? [])];
  }
  if (!POLICY_FINALIZERS.has(policy)) {
    const error = fieldErrors.unsupported('propagationPolicy', policy, [...POLICY_FINALIZERS.keys()]);
    throw invalid({ group: 'meta.k8s.io', kind: 'DeleteOptions' }, '', [error]);
  }
  const wanted = POLICY_FINALIZERS.get(policy);
  const kept = finalizers.filter((name) => name === wanted || !collectors.has(name));
  return wanted === undefined || kept.includes(wanted) ? kept : [...kept, wanted];
}
