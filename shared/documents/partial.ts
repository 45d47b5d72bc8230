import { describeRef } from '../apiserver/meta/object-ref.ts';
import { ApiError, badRequest, type FieldError, fieldErrors, invalid, tooLarge } from '../apiserver/meta/status.ts';
import type { FieldSet } from '../apiserver/fields/field-set.ts';
import { LIMITS } from '../limits.ts';
import { getIn, isObject, type Json, type JsonObject, objectIn } from '../value/json.ts';
import { leavesOf } from './apply.ts';
import { contentOf, OWNED_METADATA } from './document.ts';
import { envValues } from '../release/secret/env.ts';
import { type DocumentRef, MEMBER_KINDS } from '../apiserver/meta/document-kinds.ts';
import { pointersLength } from './pointer.ts';

/** What one body says of an app or a database. */
export interface PartialDocument {
  readonly ref: DocumentRef;
  readonly sent: JsonObject;
  /** Each is a precondition. */
  readonly resourceVersions: readonly string[];
}

const NAME = /^[A-Za-z0-9][\w.-]{0,252}$/;
/** What the server adds is passed over, so that an answer can be sent back. */
const KEYS = ['kind', 'metadata', 'spec', 'apiVersion', 'status', 'plan'];
const METADATA_KEYS = [
  ...OWNED_METADATA,
  'name',
  'uid',
  'creationTimestamp',
  'resourceVersion',
  'managedFields',
  'stack',
];

export function onlyMembersArePatched(): ApiError {
  return new ApiError(405, 'MethodNotAllowed', 'only apps and databases can be patched; a stack is applied with PUT');
}

/** Checks a body. No error quotes a value. */
export function readPartial(body: Json, ref: DocumentRef): PartialDocument {
  if (!isObject(body)) throw badRequest(`the body of ${describeRef(ref)} must be one object`);
  if (typeof body.kind === 'string' && !MEMBER_KINDS.some((kind) => kind === body.kind)) throw onlyMembersArePatched();
  requireIdentity(body, ref);
  // A misspelt "spec" would otherwise remove every field that the manager has.
  const errors = [
    ...unknownKeys(body, KEYS, ''),
    ...unknownKeys(objectIn(body, 'metadata') ?? {}, METADATA_KEYS, '/metadata'),
    ...[['spec'], ['metadata'], ...OWNED_METADATA.map((key) => ['metadata', key])].flatMap((keys): FieldError[] =>
      isObject(getIn(body, ...keys) ?? {})
        ? []
        : [{ reason: 'FieldValueTypeInvalid', field: `/${keys.join('/')}`, message: 'must be a map' }],
    ),
  ];
  if (errors.length > 0) throw invalid(ref, ref.name, errors);
  const sent = contentOf(body);
  requireListable(ref, [leavesOf(sent)]);
  requireFewEnvValues(describeRef(ref), [sent]);
  return { ref, sent, resourceVersions: preconditionsIn(body) };
}

/** A body may leave out what its URL says, but not contradict it. */
export function requireIdentity(body: JsonObject, { kind, name }: DocumentRef): void {
  if (!NAME.test(name)) {
    throw badRequest('a name is at most 253 letters, digits, ".", "_" and "-", and starts with a letter or digit');
  }
  if ((body.kind ?? kind) !== kind) throw badRequest(`"kind" must be ${kind} here`);
  if ((getIn(body, 'metadata', 'name') ?? name) !== name) throw badRequest(`"metadata.name" must be "${name}" here`);
}

export function preconditionsIn(body: JsonObject): string[] {
  const version = getIn(body, 'metadata', 'resourceVersion') ?? '';
  if (typeof version === 'object') throw badRequest('"metadata.resourceVersion" must be a string');
  return version === '' ? [] : [String(version)];
}

export function unknownKeys(object: JsonObject, known: readonly string[], at: string): FieldError[] {
  return Object.keys(object)
    .filter((key) => !known.includes(key))
    .slice(0, 10)
    .map((key) => fieldErrors.forbidden(`${at}/${key.slice(0, 100)}`, 'a document has no such field'));
}

/** Every pointer repeats the keys above it, so a small document could have an enormous list of them. */
export function requireListable(ref: DocumentRef, fields: readonly FieldSet[]): void {
  if (fields.reduce((length, each) => length + pointersLength(each), 0) <= LIMITS.storedBytes) return;
  throw tooLarge(`the managedFields of ${describeRef(ref)} are larger than the limit of ${LIMITS.storedBytes} bytes`);
}

export function requireFewEnvValues(what: string, contents: readonly JsonObject[]): void {
  if (contents.reduce((count, content) => count + envValues(content).length, 0) <= LIMITS.envValues) return;
  throw tooLarge(`${what} has more than the limit of ${LIMITS.envValues} values under spec.env`);
}
