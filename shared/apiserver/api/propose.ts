import { LIMITS } from '../../limits.ts';
import { describeSchemaErrors, type SchemaError, schemaErrors, UNDECLARED } from '../merge/schema-errors.ts';
import { manageApply, manageUpdate, type Current } from '../ownership/field-manager.ts';
import type { Owned } from '../ownership/model.ts';
import { withoutOwners } from '../ownership/owner.ts';
import { applyJsonPatch } from '../patch/json-patch.ts';
import { applyMergePatch } from '../patch/merge-patch.ts';
import { applyStrategicMerge } from '../patch/strategic-merge.ts';
import { equal, getIn, isObject, type Json, type JsonObject, stringIn, withIn } from '../../value/json.ts';
import { exceedsNesting } from '../../value/json-text.ts';
import { mergeModel } from './merge-model.ts';
import { refOf } from '../meta/object-ref.ts';
import type { ResourceType } from '../schema/resource-type.ts';
import { ApiError, badRequest, CannotTell, invalid } from '../meta/status.ts';
import type { PatchType, WriteRequest } from '../meta/write-request.ts';

/** What a write asks the object to become, before admission and validation have their say. */
export interface Proposal extends Owned {
  readonly warnings: readonly string[];
  /** The object before decoding dropped its empty lists and maps. */
  readonly undecoded?: JsonObject;
}

export type ChangeRequest = Exclude<WriteRequest, { verb: 'delete' }>;

export function propose(
  type: ResourceType,
  live: JsonObject | undefined,
  request: ChangeRequest,
  now: string,
): Proposal {
  const { apiVersion, kind, rules } = type;
  const endpoint = request.subresource === 'status' ? 'status' : 'main';
  const model = mergeModel(type, endpoint, request.verb === 'apply' ? 'strict' : 'lenient');
  const current: Current = { live, model, blank: () => ({ apiVersion, kind, ...rules.blank() }) };
  const author = { manager: request.manager, subresource: request.subresource, now };

  if (request.verb === 'apply') {
    requireApplicable(type, request.body, live);
    const { object, owners } = manageApply(current, request.body, { force: request.force, ...author });
    const decoded = refusingAs(unconvertible, () =>
      rules.decodeMerged ? rules.decodeMerged(object) : rules.decode(object),
    );
    return { object: addressed(type, decoded, request), owners, warnings: [], undecoded: object };
  }

  const isPatch = request.verb === 'patch';
  const sent = isPatch ? patched(type, live ?? {}, request.patchType, request.body) : request.body;
  const warnings: string[] = [];
  const decode = (): JsonObject => decodeSent(type, sent, request, warnings);
  const decoded = isPatch ? refusingAs((why) => invalidPatch(type, request.name, why), decode) : decode();
  const placed = (object: JsonObject): JsonObject => addressed(type, keepingReset(type, sent, object), request);
  const inMemory = live && rules.decodeInMemory?.(withTypeMeta(type, sent));
  // The server stores an object that it cannot merge, such as one with a list item that lacks its key, without owners.
  const isMergeable = type.definition || schemaErrors(withoutOwners(decoded), type.schema, 'allow').length === 0;
  const owners = isMergeable ? manageUpdate(current, placed(inMemory ?? decoded), author).owners : [];
  const object = withoutOwners(placed(decoded));
  return { object, owners, warnings: request.fieldValidation === 'Ignore' ? [] : warnings, undecoded: sent };
}

function decodeSent(type: ResourceType, sent: JsonObject, request: ChangeRequest, warnings: string[]): JsonObject {
  const decoded = type.rules.decode(withTypeMeta(type, sent), (path) => warnings.push(`unknown field "${path}"`));
  if (warnings.length > 0) requireAllFieldsKnown(type, warnings.join(', '));
  if (warnings.length === 0 || request.fieldValidation !== 'Strict') return decoded;
  const handled = `${type.kind} in version "${type.version}" cannot be handled as a ${type.kind}`;
  throw Object.assign(badRequest(`${handled}: strict decoding error: ${warnings.join(', ')}`), { quotesNoValue: true });
}

/** A body that cannot be decoded is a 400. The result of a patch or an apply is not the body, and has other statuses. */
function refusingAs(refusal: (why: string) => ApiError, decode: () => JsonObject): JsonObject {
  try {
    return decode();
  } catch (error) {
    if (!(error instanceof ApiError && error.status.code === 400)) throw error;
    throw Object.assign(refusal(error.message), { quotesNoValue: error.quotesNoValue });
  }
}

function unconvertible(why: string): ApiError {
  return new ApiError(500, undefined, `failed to convert the merged object: ${why}`);
}

function invalidPatch(type: ResourceType, name: string, why: string): ApiError {
  return invalid(type, name, [{ reason: 'FieldValueInvalid', field: 'patch', message: `Invalid value: ${why}` }]);
}

/** Decoding drops an empty list, but a built-in kind still takes `managedFields: []` as the wish to clear them. */
function keepingReset({ definition }: ResourceType, sent: JsonObject, decoded: JsonObject): JsonObject {
  const keys = ['metadata', 'managedFields'];
  return !definition && equal(getIn(sent, ...keys), []) ? withIn(decoded, keys, []) : decoded;
}

function requireApplicable(type: ResourceType, body: JsonObject, live: JsonObject | undefined): void {
  requireTypeMeta(type, body);
  if ((getIn(body, 'metadata', 'managedFields') ?? null) !== null)
    throw Object.assign(badRequest('metadata.managedFields must be nil'), { quotesNoValue: true });
  const faults = schemaErrors(body, type.schema, 'refuse');
  if (faults.length > 0 && faults.every(({ message }) => message === UNDECLARED))
    requireAllFieldsKnown(type, faults.map(({ path }) => `unknown field "${path.slice(1)}"`).join(', '));
  requireMergeable(type, 'patch', body, faults);
  // A CRD can change under its objects. A built-in object that cannot be merged has lost its owners on the way there.
  if (!live || (!type.definition && getIn(live, 'metadata', 'managedFields'))) return;
  requireMergeable(type, 'live', live, schemaErrors(live, type.schema, 'allow'));
}

function requireAllFieldsKnown({ builtIn }: ResourceType, which: string): void {
  if (builtIn?.mayLackFields)
    throw new CannotTell(`the cluster is newer than Fieldgate's schemas, and may have the ${which}`);
}

function requireMergeable(type: ResourceType, role: string, object: JsonObject, errors: readonly SchemaError[]): void {
  if (errors.length === 0) return;
  const { namespace, name } = refOf(object);
  const subject = `${namespace}/${name}; ${type.group}/${type.version}, Kind=${type.kind}`;
  const message = `failed to create typed ${role} object (${subject}): ${describeSchemaErrors(errors)}`;
  throw Object.assign(new ApiError(500, undefined, message), { quotesNoValue: role === 'patch' });
}

function requireTypeMeta({ apiVersion, kind }: ResourceType, body: JsonObject): void {
  if (body.apiVersion !== apiVersion || body.kind !== kind) {
    throw badRequest(`the body must have apiVersion ${apiVersion} and kind ${kind}, as the URL does`);
  }
}

/** The body of a built-in kind may leave its type to the URL. */
function withTypeMeta(type: ResourceType, body: JsonObject): JsonObject {
  const typed = type.definition
    ? body
    : { ...body, apiVersion: body.apiVersion || type.apiVersion, kind: body.kind || type.kind };
  requireTypeMeta(type, typed);
  return typed;
}

function patched(type: ResourceType, live: JsonObject, patchType: PatchType, patch: Json): JsonObject {
  let result: Json;
  if (patchType === 'json') result = applyJsonPatch(live, patch);
  else if (!isObject(patch)) throw badRequest('the patch must be a JSON object');
  else result = patchType === 'merge' ? applyMergePatch(live, patch) : applyStrategicMerge(live, patch, type.schema);

  if (!isObject(result)) throw badRequest('the patch does not leave an object');
  if (exceedsNesting(result, LIMITS.nesting))
    throw badRequest(`nesting is deeper than the limit of ${LIMITS.nesting} levels`);
  return result;
}

/** The object with the URL's namespace, which it may leave out but not contradict. */
function addressed(type: ResourceType, object: JsonObject, { verb, namespace, name }: ChangeRequest): JsonObject {
  const [ownNamespace, ownName] = ['namespace', 'name'].map((key) => stringIn(object, 'metadata', key));
  if (type.namespaced && ownNamespace && ownNamespace !== namespace) {
    throw badRequest('the namespace of the provided object does not match the namespace sent on the request');
  }
  const placed = withIn(object, ['metadata', 'namespace'], type.namespaced ? namespace : undefined);
  if (verb === 'create' && !ownName) return withIn(placed, ['metadata', 'name'], name || undefined);
  if (ownName !== name)
    throw badRequest(`the name of the object (${ownName ?? ''}) does not match the name on the URL (${name})`);
  return placed;
}
