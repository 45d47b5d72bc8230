import { FieldSet } from '../fields/field-set.ts';
import { fieldPath } from '../fields/path.ts';
import { NEWEST_KINDS } from '../kinds/built-in.ts';
import { type Owner, ownersOf, sameWriter, withOwners, withoutOwners } from '../ownership/owner.ts';
import { getIn, type Json, type JsonObject, objectIn, stringIn, withIn } from '../../value/json.ts';
import { type ChangeRequest, type Proposal, propose } from './propose.ts';
import type { ResourceType, ScaleFields } from '../schema/resource-type.ts';
import { formatSelector } from './selector.ts';
import { ApiError, badRequest, fieldErrors, invalid, preconditionFailed } from '../meta/status.ts';

const REPLICAS = fieldPath('spec', 'replicas');
const IDENTITY = ['name', 'namespace', 'uid', 'resourceVersion', 'creationTimestamp'];

/** What a write starts from when a custom object has no replica count, so that leaving it alone can be told apart. */
const NO_REPLICAS = -(2 ** 31);

/** The object as its `scale` subresource shows it. */
export function scaleOf(type: ResourceType, object: JsonObject): JsonObject {
  const { specReplicas } = scaleFieldsOf(type);
  const replicas = getIn(object, ...specReplicas);
  if (replicas === undefined) {
    throw new ApiError(500, 'InternalError', `the spec replicas field ".${specReplicas.join('.')}" does not exist`);
  }
  return asScale(type, object, replicas);
}

/** Makes the write on a Scale, with the owners of the replica count carried there and back. */
export function proposeScale(type: ResourceType, live: JsonObject, request: ChangeRequest, now: string): Proposal {
  const { specReplicas } = scaleFieldsOf(type);
  const owned = FieldSet.of([fieldPath(...specReplicas)]);
  const owners = ownersOf(live);
  const holders = owners.filter(({ fields }) => !fields.intersection(owned).isEmpty);

  const before = withOwners(
    asScale(type, live, getIn(live, ...specReplicas) ?? NO_REPLICAS),
    holders.map((owner) => ({ ...owner, apiVersion: 'autoscaling/v1', fields: FieldSet.of([REPLICAS]) })),
  );
  // The server fails to convert a custom resource's Scale wherever an apply needs that, which is nearly always.
  const cannotConvert = type.definition && request.verb === 'apply';
  if (cannotConvert && holders.length === 0) throw scaleNotConvertible();
  const after = propose({ ...NEWEST_KINDS.scaleType, namespaced: type.namespaced }, before, request, now);
  const replicas = acceptedReplicas(type, live, after.object, request.name);
  // A Scale leaves out a count of 0, so sending one is always a change.
  const isChange = replicas !== getIn(live, ...specReplicas) || getIn(request.body, 'spec', 'replicas') === 0;
  if (cannotConvert && isChange) throw scaleNotConvertible();

  const scalers = after.owners.filter(({ fields }) => fields.has(REPLICAS));
  // An updater's identity includes its API version, so on the Scale it counts as someone else.
  const isKept = (owner: Owner): boolean =>
    holders.includes(owner) && scalers.some((other) => sameWriter(owner, other));
  const staying = owners.map((owner) => (isKept(owner) ? owner : { ...owner, fields: owner.fields.difference(owned) }));
  const arriving = scalers
    .filter((scaler) => !holders.some((owner) => sameWriter(owner, scaler)))
    .map((scaler) => ({ ...scaler, apiVersion: type.apiVersion, time: undefined, fields: owned }));

  const version = getIn(after.object, 'metadata', 'resourceVersion') ?? getIn(live, 'metadata', 'resourceVersion');
  return {
    object: withIn(withIn(withoutOwners(live), specReplicas, replicas), ['metadata', 'resourceVersion'], version),
    owners: [...staying.filter(({ fields }) => !fields.isEmpty), ...arriving],
    warnings: after.warnings,
  };
}

function scaleNotConvertible(): ApiError {
  const why = "an apply cannot change a custom resource's Scale, but a patch can";
  return new ApiError(500, undefined, `request to convert CR to an invalid group/version: autoscaling/v1: ${why}`);
}

function scaleFieldsOf({ scale, kind }: ResourceType): ScaleFields {
  if (!scale) throw new ApiError(404, 'NotFound', `a ${kind} has no scale subresource`);
  return scale;
}

function asScale(type: ResourceType, object: JsonObject, replicas: Json): JsonObject {
  const { statusReplicas, selector } = scaleFieldsOf(type);
  const selectorText = selector && describeSelector(type, getIn(object, ...selector));
  return {
    kind: 'Scale',
    apiVersion: 'autoscaling/v1',
    metadata: Object.fromEntries(
      Object.entries(objectIn(object, 'metadata') ?? {}).filter(([key]) => IDENTITY.includes(key)),
    ),
    spec: replicas === 0 ? {} : { replicas },
    status: { replicas: getIn(object, ...statusReplicas) ?? 0, ...(selectorText && { selector: selectorText }) },
  };
}

function describeSelector({ kind }: ResourceType, selector: Json | undefined): string {
  if (typeof selector === 'string') return selector;
  return formatSelector(kind === 'ReplicationController' ? { matchLabels: selector ?? {} } : selector);
}

function acceptedReplicas(type: ResourceType, live: JsonObject, scale: JsonObject, name: string): number {
  const replicas = Number(getIn(scale, 'spec', 'replicas') ?? 0);
  if (replicas === NO_REPLICAS && type.definition) throw badRequest('the spec replicas field cannot be empty');
  if (replicas < 0) {
    const error = fieldErrors.invalid('spec.replicas', replicas, 'must be greater than or equal to 0');
    throw invalid({ group: 'autoscaling', kind: 'Scale' }, name, [error]);
  }
  const [wanted, actual] = [stringIn(scale, 'metadata', 'uid'), stringIn(live, 'metadata', 'uid')];
  if (wanted && wanted !== actual) {
    throw preconditionFailed(
      type,
      name,
      `Precondition failed: UID in precondition: ${wanted}, UID in object meta: ${actual}`,
    );
  }
  return replicas;
}
