import { describeRef } from '../../shared/apiserver/meta/object-ref.ts';
import { ApiError } from '../../shared/apiserver/meta/status.ts';
import { resourceVersionOf, stackOf } from '../../shared/documents/document.ts';
import { DOCUMENTS, type DocumentRef } from '../../shared/apiserver/meta/document-kinds.ts';
import type { PartialDocument } from '../../shared/documents/partial.ts';
import { droppedMembers, stackManager, withMembers } from '../../shared/documents/stack.ts';
import { identityOf, noSuchDocument, requireVersion, type Written } from '../../shared/documents/write.ts';
import type { Identity } from '../../shared/protocol/access.ts';
import type { JsonObject } from '../../shared/value/json.ts';
import { Caller } from '../access/caller.ts';
import { attempt, type SealedOrder } from './decisions.ts';
import { trialStamps } from './document-store.ts';

export interface StackOrder {
  readonly ref: DocumentRef;
  readonly resourceVersions: readonly string[];
  /** With their values sealed. Left out to delete the stack. */
  readonly members?: readonly PartialDocument[];
  readonly force: boolean;
  readonly dryRun: boolean;
  /** Which members go is known only once the stack is read, so access is checked there. */
  readonly identity: Identity;
}

export interface Step extends Written {
  readonly order: SealedOrder;
  readonly before: JsonObject | undefined;
}

export interface StackPlan {
  /** The stack's own document afterwards or, if it is deleted, its last state. */
  readonly document: JsonObject;
  readonly steps: readonly Step[];
}

export type Reader = (refs: readonly DocumentRef[]) => Promise<(JsonObject | undefined)[]>;

/** Tries the write of every member, and throws the first refusal. Nothing is stored. */
export async function planStack(stack: JsonObject | undefined, order: StackOrder, read: Reader): Promise<StackPlan> {
  const { ref, members = [], force } = order;
  const caller = new Caller(order.identity);
  const ability = order.dryRun ? 'read' : 'write';
  for (const member of members) caller.require(ability, DOCUMENTS, member.ref);
  requireVersion(ref, stack, order.resourceVersions);
  if (!stack && !order.members) throw noSuchDocument(ref);
  const dropped = droppedMembers(stack, members);
  if (dropped.some((member) => !caller.may(ability, DOCUMENTS, member))) {
    throw caller.refusal(ability, `every member of ${describeRef(ref)}`);
  }

  const listed = members.map((member) => member.ref);
  const stored = await read([...listed, ...dropped]);
  const stamps = trialStamps();
  const step = (write: SealedOrder, before: JsonObject | undefined): Step => {
    // Until a document has joined, others can write to it.
    const seen = stackOf(before) === ref.name ? [] : [resourceVersionOf(before) ?? ''];
    const pinned = { ...write, resourceVersions: [...write.resourceVersions, ...seen] };
    return { ...attempt(before, pinned, stamps), order: pinned, before };
  };
  const applies = members.map((member, index) => {
    const secrets = caller.may('secrets', DOCUMENTS, member.ref);
    const applier = { manager: stackManager(ref.name), keeps: secrets ? undefined : 'env', force, secrets } as const;
    return step({ ...member, ...applier, verb: 'apply', stack: ref.name }, stored[index]);
  });
  const deletions = dropped.flatMap((member, index) => {
    const before = stored[listed.length + index];
    const deletion = { ref: member, verb: 'delete', stack: ref.name, resourceVersions: [], secrets: false } as const;
    return stackOf(before) === ref.name ? [step(deletion, before)] : [];
  });
  const next = withMembers({ kind: ref.kind, metadata: identityOf(ref, stack, stamps) }, listed);
  return { document: order.members ? next : (stack ?? next), steps: [...applies, ...deletions] };
}

export function unfinished({ ref }: StackOrder, cause: unknown): ApiError {
  const why = cause instanceof ApiError ? `: ${cause.message}` : '';
  const message = `the write to ${describeRef(ref)} was interrupted, and some members may have changed; send it again${why}`;
  return new ApiError(503, 'ServiceUnavailable', message);
}
