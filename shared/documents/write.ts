import { describeRef } from '../apiserver/meta/object-ref.ts';
import { ApiError, fieldErrors, invalid, notFound, preconditionFailed } from '../apiserver/meta/status.ts';
import type { Stamps } from '../apiserver/meta/write-request.ts';
import { FieldSet } from '../apiserver/fields/field-set.ts';
import { valueAt } from '../apiserver/merge/select.ts';
import type { Conflict } from '../apiserver/ownership/conflict.ts';
import { type Owner, ownersOf, withOwners } from '../apiserver/ownership/owner.ts';
import { type Difference, differences } from '../release/changes.ts';
import { SCHEMALESS } from '../apiserver/schema/schema.ts';
import { equal, type JsonObject, objectIn, stringIn, withIn } from '../value/json.ts';
import { type Applier, applyContent } from './apply.ts';
import { contentOf, resourceVersionOf, stackOf } from './document.ts';
import { maskedPaths } from '../release/secret/env.ts';
import { type DocumentRef, PLURALS } from '../apiserver/meta/document-kinds.ts';
import { requireFewEnvValues, requireListable } from './partial.ts';
import { pointerOf } from './pointer.ts';

interface Addressed {
  readonly ref: DocumentRef;
  /** The document must be at each of these. An empty one says that it must not exist. */
  readonly resourceVersions: readonly string[];
  /** The stack through which the write is made. */
  readonly stack?: string;
}

export type ApplyOrder = Addressed &
  Applier & { readonly verb: 'apply'; readonly sent: JsonObject; readonly force: boolean };
export type Order = ApplyOrder | (Addressed & { readonly verb: 'delete' });

export interface Written {
  readonly outcome: 'created' | 'configured' | 'unchanged' | 'deleted';
  /** After a deletion, its last state. */
  readonly document: JsonObject;
}

const CONFLICTS_IN_MESSAGE = 20;

/** The 409 of an apply that was not forced. It names fields and managers, never a value. */
export class FieldConflicts extends ApiError {
  constructor(
    { kind, name }: DocumentRef,
    readonly conflicts: readonly Conflict[],
  ) {
    const causes = conflicts.map(({ path, owner: { manager } }) => {
      const message = `conflict with ${JSON.stringify(manager)}`;
      return { reason: 'FieldManagerConflict', message, field: pointerOf(path), manager };
    });
    const listed = causes.slice(0, CONFLICTS_IN_MESSAGE).map(({ field, message }) => `${field}: ${message}`);
    if (causes.length > listed.length) listed.push(`and ${causes.length - listed.length} more`);
    const advice = 'Force the apply to take these fields over, or leave them out';
    const message = `Apply to ${kind} ${name} failed: ${listed.join('; ')}. ${advice}`;
    super(409, 'Conflict', message, { name, kind: PLURALS[kind], causes });
  }
}

/** One write to an app or a database. Throws an ApiError if it is refused. */
export function writeDocument(stored: JsonObject | undefined, order: Order, stamps: Stamps): Written {
  const { ref } = order;
  const stack = stackOf(stored);
  if (stack !== undefined && stack !== order.stack) {
    const message = `${describeRef(ref)} is a member of the stack "${stack}", and changes only through it`;
    const causes = [{ reason: 'StackMember', message: `member of the stack "${stack}"` }];
    throw new ApiError(409, 'Conflict', message, { name: ref.name, kind: PLURALS[ref.kind], causes });
  }
  requireVersion(ref, stored, order.resourceVersions);
  if (order.verb === 'apply') return apply(stored, order, stamps);
  if (!stored) throw noSuchDocument(ref);
  return { outcome: 'deleted', document: stored };
}

export function noSuchDocument({ kind, name }: DocumentRef): ApiError {
  return notFound({ group: '', plural: PLURALS[kind] }, name);
}

export function requireVersion(ref: DocumentRef, stored: JsonObject | undefined, versions: readonly string[]): void {
  const current = resourceVersionOf(stored) ?? '';
  if (versions.every((version) => version === current)) return;
  const why = stored
    ? `the object has been modified, and is now at resourceVersion ${current}`
    : 'it does not exist, so it is at no resourceVersion';
  throw preconditionFailed({ group: '', plural: PLURALS[ref.kind] }, ref.name, why);
}

/** The metadata that the server gives, at the version that `stored` has. */
export function identityOf({ name }: DocumentRef, stored: JsonObject | undefined, { now, uid }: Stamps): JsonObject {
  const resourceVersion = resourceVersionOf(stored);
  return {
    name,
    uid: stringIn(stored, 'metadata', 'uid') ?? uid,
    creationTimestamp: stringIn(stored, 'metadata', 'creationTimestamp') ?? now,
    ...(resourceVersion && { resourceVersion }),
  };
}

export function atVersion(document: JsonObject, resourceVersion: string | undefined): JsonObject {
  return resourceVersion === undefined ? document : withIn(document, ['metadata', 'resourceVersion'], resourceVersion);
}

/** The fields whose values differ. */
export function changesBetween(before: JsonObject | undefined, after: JsonObject | undefined): Difference[] {
  return differences(contentOf(before), contentOf(after), SCHEMALESS, FieldSet.EMPTY);
}

export function changeType({ from, to }: Difference): 'add' | 'remove' | 'change' {
  return from === undefined ? 'add' : to === undefined ? 'remove' : 'change';
}

function apply(stored: JsonObject | undefined, order: ApplyOrder, stamps: Stamps): Written {
  const { ref, sent, stack } = order;
  const live = { object: contentOf(stored), owners: ownersOf(stored) };
  const errors = maskedPaths(sent)
    .filter((path) => valueAt(live.object, path, SCHEMALESS) === undefined)
    .map((path) => fieldErrors.required(pointerOf(path), 'the mask stands for a stored value, and there is none'));
  if (errors.length > 0) throw invalid(ref, ref.name, errors);

  const { object, conflicts, ...merged } = applyContent(live, sent, order, stamps.now);
  if (conflicts.length > 0 && !order.force) throw new FieldConflicts(ref, conflicts);
  const owners = stack === undefined ? merged.owners : unshared(merged.owners, order.manager);
  const fields = owners.map((owner) => owner.fields);
  requireListable(ref, fields);
  requireFewEnvValues(describeRef(ref), [object]);

  const metadata = { ...identityOf(ref, stored, stamps), ...(stack && { stack }), ...objectIn(object, 'metadata') };
  const document = withOwners({ kind: ref.kind, metadata, spec: object.spec ?? {} }, owners);
  if (equal(document, stored)) return { outcome: 'unchanged', document };
  return { outcome: stored ? 'configured' : 'created', document: atVersion(document, stamps.resourceVersion) };
}

/** The earlier managers of an adopted document can no longer write, so they could never give up a field that they shared. */
function unshared(owners: readonly Owner[], manager: string): Owner[] {
  const taken = owners.find((owner) => owner.manager === manager)?.fields ?? FieldSet.EMPTY;
  return owners
    .map((owner) => (owner.manager === manager ? owner : { ...owner, fields: owner.fields.difference(taken) }))
    .filter(({ fields }) => !fields.isEmpty);
}
