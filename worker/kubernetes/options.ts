import { badRequest, type FieldError, fieldErrors, invalid } from '../../shared/apiserver/meta/status.ts';
import type { WriteRequest } from '../../shared/apiserver/meta/write-request.ts';
import { byteLength } from '../../shared/value/text/byte-length.ts';
import { getIn, type Json, type JsonObject } from '../../shared/value/json.ts';
import type { AppContext } from '../http/context.ts';

const MANAGER_BYTES = 128;
const UNPRINTABLE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;
const FIELD_VALIDATIONS = ['Ignore', 'Strict', 'Warn'] as const;
const VERSION_MATCHES = { list: ['Exact', 'NotOlderThan'], watch: ['NotOlderThan'] };

export interface WriteOptions {
  readonly dryRun: boolean;
  readonly manager: string;
  readonly fieldValidation: WriteRequest['fieldValidation'];
}

const OPTION_KINDS = {
  create: 'CreateOptions',
  replace: 'UpdateOptions',
  patch: 'PatchOptions',
  apply: 'PatchOptions',
};

/** A boolean parameter is true unless it is absent, `0` or `false`. */
export function flag(c: AppContext, name: string): boolean {
  const value = c.req.query(name)?.toLowerCase();
  return value !== undefined && value !== '0' && value !== 'false';
}

export function wholeNumber(c: AppContext, name: string): number | undefined {
  const value = c.req.query(name);
  if (!value) return undefined;
  if (!/^\d{1,19}$/.test(value)) throw badRequest(`the parameter ${name} must be a whole number`);
  return Number(value);
}

/** Which state a list or a watch starts from. Every state served is the present one, so `NotOlderThan` always holds. */
export function startOptions(c: AppContext, verb: 'list' | 'watch'): { version: number | undefined; exact: boolean } {
  const { resourceVersionMatch: match, sendInitialEvents } = c.req.query();
  const version = wholeNumber(c, 'resourceVersion');
  const errors: FieldError[] = [];
  if (match && !VERSION_MATCHES[verb].includes(match)) {
    errors.push(fieldErrors.unsupported('resourceVersionMatch', match, VERSION_MATCHES[verb]));
  }
  if (verb === 'list' && match && version === undefined) {
    const why = 'resourceVersionMatch is forbidden unless resourceVersion is provided';
    errors.push(fieldErrors.forbidden('resourceVersionMatch', why));
  }
  if (verb === 'list' && sendInitialEvents !== undefined) {
    errors.push(fieldErrors.forbidden('sendInitialEvents', 'sendInitialEvents is forbidden for list'));
  }
  refuseOptions('ListOptions', errors);
  return { version, exact: match === 'Exact' };
}

function refuseOptions(kind: string, errors: FieldError[]): void {
  if (errors.length > 0) throw invalid({ group: 'meta.k8s.io', kind }, '', errors);
}

export function writeOptions(c: AppContext, verb: keyof typeof OPTION_KINDS): WriteOptions {
  const { fieldManager = '', fieldValidation: validation, force } = c.req.query();
  const dryRun = c.req.queries('dryRun') ?? [];
  const fieldValidation = FIELD_VALIDATIONS.find((known) => known === validation);
  const errors = [...managerErrors(fieldManager), ...dryRunErrors(dryRun)];
  if (verb === 'apply' && !fieldManager)
    errors.unshift(fieldErrors.required('fieldManager', 'is required for apply patch'));
  if (verb === 'patch' && force !== undefined) {
    errors.unshift(fieldErrors.forbidden('force', 'may not be specified for non-apply patch'));
  }
  if (validation && !fieldValidation)
    errors.push(fieldErrors.unsupported('fieldValidation', validation, ['', ...FIELD_VALIDATIONS]));
  refuseOptions(OPTION_KINDS[verb], errors);
  return { dryRun: dryRun.length > 0, manager: fieldManager || managerFromUserAgent(c), fieldValidation };
}

/** DeleteOptions come in the body or else in the query. A `dryRun` in either place counts, so that it is never missed. */
export function deleteOptions(c: AppContext, body: JsonObject | undefined): { dryRun: boolean; body: JsonObject } {
  const options = body ?? deleteOptionsInQuery(c);
  const dryRun = [c.req.queries('dryRun') ?? [], getIn(options, 'dryRun') ?? []].flat();
  const policy = getIn(options, 'propagationPolicy') ?? undefined;
  const errors = dryRunErrors(dryRun);
  if (policy !== undefined && getIn(options, 'orphanDependents') != null) {
    errors.push(
      fieldErrors.invalid('propagationPolicy', policy, 'orphanDependents and deletionPropagation cannot be both set'),
    );
  }
  refuseOptions('DeleteOptions', errors);
  return { dryRun: dryRun.length > 0, body: options };
}

function deleteOptionsInQuery(c: AppContext): JsonObject {
  const { propagationPolicy, orphanDependents, uid, resourceVersion } = c.req.query();
  const gracePeriodSeconds = wholeNumber(c, 'gracePeriodSeconds');
  return {
    ...(propagationPolicy && { propagationPolicy }),
    ...(orphanDependents !== undefined && { orphanDependents: flag(c, 'orphanDependents') }),
    ...(gracePeriodSeconds !== undefined && { gracePeriodSeconds }),
    preconditions: { ...(uid && { uid }), ...(resourceVersion && { resourceVersion }) },
  };
}

function dryRunErrors(values: Json[]): FieldError[] {
  return values.every((value) => value === 'All') ? [] : [fieldErrors.unsupported('dryRun', values, ['All'])];
}

function managerErrors(manager: string): FieldError[] {
  if (byteLength(manager) > MANAGER_BYTES) return [fieldErrors.tooLong('fieldManager', MANAGER_BYTES)];
  return Array.from(manager.matchAll(UNPRINTABLE), ({ 0: character, index }) => {
    const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
    return fieldErrors.invalid('fieldManager', manager, `invalid character U+${code} (at position ${index})`);
  });
}

function managerFromUserAgent(c: AppContext): string {
  const product = (c.req.header('user-agent') ?? '').replace(/\/.*/s, '').replace(UNPRINTABLE, '');
  const { read } = new TextEncoder().encodeInto(product, new Uint8Array(MANAGER_BYTES));
  return product.slice(0, read) || 'unknown';
}
