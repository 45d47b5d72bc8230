import { withOwners, withoutOwners } from '../ownership/owner.ts';
import { equal, getIn, type JsonObject, listIn, objectIn, objectsIn, stringIn, withIn } from '../../value/json.ts';
import { canonicalJson } from '../../value/json-text.ts';
import type { Proposal } from './propose.ts';
import type { Endpoint, ResourceType } from '../schema/resource-type.ts';
import { ApiError, fieldErrors, invalid, preconditionFailed } from '../meta/status.ts';
import type { Stamps, WriteContext, WriteRequest, WriteResult } from '../meta/write-request.ts';

/** Takes a proposal through preconditions, admission, preparation and validation to the object that storage would hold. */
export function commit(
  type: ResourceType,
  live: JsonObject | undefined,
  proposal: Proposal,
  request: WriteRequest,
  { admit, ...stamps }: WriteContext,
): WriteResult {
  const old = live && withoutOwners(live);
  const endpoint: Endpoint = request.subresource === 'status' ? 'status' : 'main';
  const sent = withoutRepeatedOwnerReferences(objectIn(proposal.object, 'metadata') ?? {});
  const metadata = old ? metadataForUpdate(type, sent, old, request) : metadataForCreate(type, sent, request, stamps);

  const proposed = { ...proposal.object, metadata };
  const { warnings, owners } = proposal;
  const sending = { request, live, managedFields: () => getIn(withOwners({}, owners), 'metadata', 'managedFields') };
  const prepared = type.rules.prepare(
    admit?.mutate?.(proposed, old, sending) ?? proposed,
    old,
    endpoint,
    proposal.undecoded,
  );
  const found = type.rules.validate(prepared, old, endpoint, proposal.undecoded);
  const errors = [...found, ...(admit?.check?.(prepared, old, found) ?? [])];
  if (errors.length > 0) throw invalid(type, request.name, errors);
  admit?.validate?.(prepared, old, sending);
  const content = type.rules.persist(prepared);

  const owned = withOwners(content, owners);
  if (live && equal(content, old) && equal(untimedEntries(owned), untimedEntries(live))) {
    return { outcome: 'unchanged', object: live, response: live, warnings };
  }
  const object = withVersion(owned, stamps);
  const outcome = !old ? 'created' : lostLastFinalizer(content, old) ? 'deleted' : 'updated';
  return { outcome, object, response: object, warnings };
}

export function withVersion(object: JsonObject, { resourceVersion }: Stamps): JsonObject {
  return resourceVersion === undefined ? object : withIn(object, ['metadata', 'resourceVersion'], resourceVersion);
}

function metadataForCreate(
  type: ResourceType,
  sent: JsonObject,
  request: WriteRequest,
  { uid, now }: Stamps,
): JsonObject {
  const {
    resourceVersion,
    deletionTimestamp: _time,
    deletionGracePeriodSeconds: _grace,
    selfLink: _link,
    ...kept
  } = sent;
  if (request.verb === 'create' && resourceVersion) {
    throw new ApiError(500, undefined, 'resourceVersion should not be set on objects to be created');
  }
  if (request.verb !== 'create' && sent.uid) {
    const why = `uid mismatch: the provided object specified UID ${stringIn(sent, 'uid')}, and no existing object was found`;
    throw preconditionFailed(type, request.name, why);
  }
  return { ...kept, uid, creationTimestamp: now };
}

function metadataForUpdate(
  type: ResourceType,
  sent: JsonObject,
  old: JsonObject,
  { verb, name }: WriteRequest,
): JsonObject {
  const stored = objectIn(old, 'metadata') ?? {};
  if (verb === 'replace' && sent.uid && sent.uid !== stored.uid) {
    const why = `Precondition failed: UID in precondition: ${stringIn(sent, 'uid')}, UID in object meta: ${stringIn(stored, 'uid')}`;
    throw preconditionFailed(type, name, why);
  }
  const conditional = Boolean(sent.resourceVersion) && sent.resourceVersion !== '0';
  if (conditional && sent.resourceVersion !== stored.resourceVersion) {
    throw preconditionFailed(
      type,
      name,
      'the object has been modified; please apply your changes to the latest version and try again',
    );
  }
  // A dump may have been stripped of resourceVersions, which is no fault of the write.
  if (!conditional && type.rules.replaceNeedsVersion && stored.resourceVersion) {
    throw invalid(type, name, [fieldErrors.invalid('metadata.resourceVersion', 0, 'must be specified for an update')]);
  }

  let metadata = withIn(sent, ['selfLink'], undefined);
  const inherit = (key: string): void => {
    metadata = withIn(metadata, [key], stored[key]);
  };
  for (const key of ['resourceVersion', 'generation', 'creationTimestamp']) inherit(key);
  if (!sent.uid) inherit('uid');
  if (stored.deletionTimestamp) inherit('deletionTimestamp');
  if (sent.deletionGracePeriodSeconds === undefined) inherit('deletionGracePeriodSeconds');
  return metadata;
}

function withoutRepeatedOwnerReferences(metadata: JsonObject): JsonObject {
  const references = listIn(metadata, 'ownerReferences');
  if (references.length < 2) return metadata;
  return { ...metadata, ownerReferences: [...new Map(references.map((item) => [canonicalJson(item), item])).values()] };
}

/** New timestamps alone are no reason to write, unless they put the entries in another order. */
function untimedEntries(object: JsonObject): JsonObject[] {
  return objectsIn(object, 'metadata', 'managedFields').map((entry) => ({ ...entry, time: null }));
}

function lostLastFinalizer(object: JsonObject, old: JsonObject): boolean {
  const terminating =
    getIn(old, 'metadata', 'deletionTimestamp') && !getIn(old, 'metadata', 'deletionGracePeriodSeconds');
  return Boolean(terminating) && listIn(object, 'metadata', 'finalizers').length === 0;
}
