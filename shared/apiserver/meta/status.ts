import type { Json } from '../../value/json.ts';
import { stringifyJson } from '../../value/json-text.ts';

export interface StatusCause {
  reason?: string;
  message: string;
  field?: string;
  /** Only in conflicts over plain documents. */
  manager?: string;
}

export interface StatusDetails {
  name?: string;
  group?: string;
  kind?: string;
  uid?: string;
  causes?: StatusCause[];
  retryAfterSeconds?: number;
}

/** The body of every error that the API answers with. */
export interface Status {
  kind: 'Status';
  apiVersion: 'v1';
  metadata: Record<string, never>;
  status: 'Failure';
  message: string;
  reason?: string;
  details?: StatusDetails;
  code: number;
}

/** A refusal, in the API server's terms. */
export class ApiError extends Error {
  readonly status: Status;
  /** The message names only fields and types, so it can be shown for a Secret. */
  quotesNoValue = false;

  constructor(code: number, reason: string | undefined, message: string, details?: StatusDetails) {
    super(message);
    this.name = 'ApiError';
    this.status = {
      kind: 'Status',
      apiVersion: 'v1',
      metadata: {},
      status: 'Failure',
      message,
      ...(reason && { reason }),
      ...(details && { details }),
      code,
    };
  }

  static from({ code, reason, message, details }: Status): ApiError {
    return new ApiError(code, reason, message, details);
  }
}

/** How errors name a resource: `deployments.apps`. */
export interface ResourceName {
  readonly group: string;
  readonly plural: string;
}

function qualify(name: string, group: string): string {
  return group ? `${name}.${group}` : name;
}

function about({ group, plural }: ResourceName, name: string): StatusDetails {
  return { name, ...(group && { group }), kind: plural };
}

export function badRequest(message: string): ApiError {
  return new ApiError(400, 'BadRequest', message);
}

export function unauthorized(message: string): ApiError {
  return new ApiError(401, 'Unauthorized', message);
}

export function tooLarge(message: string): ApiError {
  return new ApiError(413, 'RequestEntityTooLarge', message);
}

export function notFound(resource: ResourceName, name: string): ApiError {
  return new ApiError(
    404,
    'NotFound',
    `${qualify(resource.plural, resource.group)} "${name}" not found`,
    about(resource, name),
  );
}

export function noSuchRoute(): ApiError {
  return new ApiError(404, 'NotFound', 'the server could not find the requested resource', {});
}

export function alreadyExists(resource: ResourceName, name: string): ApiError {
  const message = `${qualify(resource.plural, resource.group)} "${name}" already exists`;
  return new ApiError(409, 'AlreadyExists', message, about(resource, name));
}

export function forbidden(resource: ResourceName, name: string, why: string): ApiError {
  const message = `${qualify(resource.plural, resource.group)} "${name}" is forbidden: ${why}`;
  return new ApiError(403, 'Forbidden', message, about(resource, name));
}

export function preconditionFailed(resource: ResourceName, name: string, why: string): ApiError {
  const message = `Operation cannot be fulfilled on ${qualify(resource.plural, resource.group)} "${name}": ${why}`;
  return new ApiError(409, 'Conflict', message, about(resource, name));
}

/** One reason why an object is invalid. `field` is spelled as validation spells it: `spec.containers[0].name`. */
export interface FieldError {
  reason: `FieldValue${'Required' | 'Invalid' | 'TypeInvalid' | 'Forbidden' | 'Duplicate' | 'NotSupported' | 'NotFound' | 'TooLong' | 'TooMany'}`;
  message: string;
  field: string;
  /** No part of the server's answer. An `open-list` may have grown in a later version. A `strict-address` is let be if the stored object has it. */
  rule?: 'open-list' | 'strict-address';
}

function fieldError(reason: FieldError['reason'], field: string, ...parts: (string | undefined)[]): FieldError {
  return { reason, message: parts.filter(Boolean).join(': '), field };
}

const show = (value: Json | undefined): string => stringifyJson(value ?? null);

export const fieldErrors = {
  required: (field: string, why?: string): FieldError => fieldError('FieldValueRequired', field, 'Required value', why),
  forbidden: (field: string, why: string): FieldError => fieldError('FieldValueForbidden', field, 'Forbidden', why),
  invalid: (field: string, value: Json | undefined, why: string): FieldError =>
    fieldError('FieldValueInvalid', field, 'Invalid value', show(value), why),
  wrongType: (field: string, value: Json | undefined, why: string): FieldError =>
    fieldError('FieldValueTypeInvalid', field, 'Invalid value', show(value), why),
  duplicate: (field: string, value: Json | undefined): FieldError =>
    fieldError('FieldValueDuplicate', field, 'Duplicate value', show(value)),
  notFound: (field: string, value: Json | undefined): FieldError =>
    fieldError('FieldValueNotFound', field, 'Not found', show(value)),
  unsupported: (field: string, value: Json | undefined, supported: readonly Json[]): FieldError =>
    fieldError(
      'FieldValueNotSupported',
      field,
      'Unsupported value',
      show(value),
      'supported values',
      supported.map(show).join(', '),
    ),
  tooLong: (field: string, bytes: number): FieldError =>
    fieldError('FieldValueTooLong', field, 'Too long', `may not be more than ${bytes} bytes`),
  tooMany: (field: string, count: number, most: number): FieldError =>
    fieldError('FieldValueTooMany', field, 'Too many', String(count), `must have at most ${most} items`),
};

export function invalid(
  { group, kind }: { group: string; kind: string },
  name: string,
  errors: FieldError[],
): ApiError {
  const lines = [...new Set(errors.map(({ field, message }) => `${field}: ${message}`))];
  const summary = lines.length === 1 ? lines.join('') : `[${lines.join(', ')}]`;
  const details = { name, ...(group && { group }), kind, causes: errors };
  return new ApiError(422, 'Invalid', `${qualify(kind, group)} "${name}" is invalid: ${summary}`, details);
}

/** The engine cannot tell what the server would do, as when a conversion webhook would run. Reports say `unknown`. */
export class CannotTell extends ApiError {
  constructor(message: string) {
    super(501, 'CannotTell', message);
  }
}
