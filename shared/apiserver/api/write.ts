import { withinBudget } from '../../value/budget.ts';
import type { JsonObject } from '../../value/json.ts';
import { commit } from './commit.ts';
import { deleteObject } from './delete.ts';
import { propose } from './propose.ts';
import { read, typeHolding } from './read.ts';
import type { ResourceType } from '../schema/resource-type.ts';
import { proposeScale, scaleOf } from './scale.ts';
import { ApiError, alreadyExists, notFound } from '../meta/status.ts';
import type { WriteContext, WriteRequest, WriteResult } from '../meta/write-request.ts';

/**
 * One write to one object, as kube-apiserver would make it. Throws an ApiError where the server refuses.
 * What depends on other objects, such as whether the Namespace exists, is admission's to check.
 */
export function write(
  type: ResourceType,
  stored: JsonObject | undefined,
  request: WriteRequest,
  context: WriteContext,
): WriteResult {
  return withinBudget(() => carryOut(typeHolding(type, stored), stored, request, context));
}

function carryOut(
  type: ResourceType,
  stored: JsonObject | undefined,
  request: WriteRequest,
  context: WriteContext,
): WriteResult {
  context.admit?.authorize?.(request, stored !== undefined);
  if (type.definition && request.verb === 'patch' && request.patchType === 'strategic') throw noStrategicMerge();
  const live = stored && request.verb !== 'create' ? read(type, stored) : undefined;
  if (request.verb === 'delete') {
    if (!live) throw notFound(type, request.name);
    context.admit?.validateDeletion?.(live);
    return deleteObject(type, live, request, context);
  }
  if (!live && !mayCreate(type, request)) throw notFound(type, request.name);

  if (live && request.subresource === 'scale') {
    const result = commit(type, live, proposeScale(type, live, request, context.now), request, context);
    return { ...result, response: scaleOf(type, result.object) };
  }
  const result = commit(type, live, propose(type, live, request, context.now), request, context);
  // The server validates a create before it finds the name taken.
  if (stored && !live) throw alreadyExists(type, request.name);
  return result;
}

function noStrategicMerge(): ApiError {
  const accepted = 'application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml';
  const why = `a custom resource takes no strategic merge patch; accepted media types include: ${accepted}`;
  return new ApiError(415, 'UnsupportedMediaType', why);
}

function mayCreate({ rules }: ResourceType, { verb, subresource }: WriteRequest): boolean {
  return (
    !subresource && (verb === 'create' || verb === 'apply' || (verb === 'replace' && rules.createsOnReplace === true))
  );
}
