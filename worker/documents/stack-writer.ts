import type { DocumentRef } from '../../shared/apiserver/meta/document-kinds.ts';
import { ApiError } from '../../shared/apiserver/meta/status.ts';
import { stackOf } from '../../shared/documents/document.ts';
import { membersOf, stackManager, withMembers } from '../../shared/documents/stack.ts';
import type { Written } from '../../shared/documents/write.ts';
import { mapConcurrently } from '../../shared/value/batches.ts';
import { equal, getIn, type JsonObject, withIn } from '../../shared/value/json.ts';
import { RESOURCES_AT_ONCE } from '../store/resource-client.ts';
import type { DocumentCommand, Done } from './decisions.ts';
import { DocumentStore } from './document-store.ts';
import { planStack, type Reader, type StackOrder, type Step, unfinished } from './stack-plan.ts';

export interface StackWritten extends Written {
  readonly members: readonly { readonly ref: DocumentRef; readonly outcome: Written['outcome'] }[];
}

/** Runs a command on the stack's own Resource. */
type Own = (command: DocumentCommand) => Promise<Done>;

const UNFINISHED = ['status', 'unfinished'];

/**
 * Every member is tried first. After that only a document that is joining can be refused, if someone writes to it
 * meanwhile, so those go first and are put back if one fails.
 */
export async function writeStack(store: DocumentStore, order: StackOrder, own: Own): Promise<StackWritten> {
  const manager = stackManager(order.ref.name);
  const put = async (document: JsonObject | undefined): Promise<Done> => own({ does: 'put', document, manager });
  const { document: stack } = await own({ does: 'read' });
  const { document, steps } = await planStack(stack, order, readerFor(store, stack));
  const members = steps.map(({ order: { ref }, outcome }) => ({ ref, outcome }));
  const changing = steps.filter(({ outcome }) => outcome !== 'unchanged');
  if (order.members && changing.length === 0 && equal(document, stack))
    return { outcome: 'unchanged', document, members };

  const isJoining = ({ before }: Step): boolean => stackOf(before) === undefined;
  const write = (step: Step): Promise<Done> => store.command(step.order.ref, { does: 'write', order: step.order });
  let refusal: ApiError | undefined;
  try {
    if (changing.length > 0) {
      // Listing a document before it joins means that no fault leaves a member of which its stack does not know.
      const everyone = members.map(({ ref }) => ref);
      await put(withIn(withMembers(document, everyone), UNFINISHED, true));
    }
    refusal = await join(store, changing.filter(isJoining), write, manager);
    const rest = refusal ? [] : changing.filter((step) => !isJoining(step));
    await mapConcurrently(rest, RESOURCES_AT_ONCE, write);
    const done = await put(refusal ? stack : order.members && document);
    const outcome = !order.members ? 'deleted' : stack ? 'configured' : 'created';
    if (!refusal) return { outcome, document: done.document ?? document, members };
  } catch (error) {
    throw unfinished(order, error);
  }
  throw refusal;
}

/** Gives the refusal that undid them all, if there was one. */
async function join(
  store: DocumentStore,
  steps: readonly Step[],
  write: (step: Step) => Promise<Done>,
  manager: string,
): Promise<ApiError | undefined> {
  const joined: Step[] = [];
  let refusal: ApiError | undefined;
  await mapConcurrently(steps, RESOURCES_AT_ONCE, async (step) => {
    if (refusal) return;
    try {
      await write(step);
      joined.push(step);
    } catch (error) {
      if (!(error instanceof ApiError) || error.status.code >= 500) throw error;
      refusal = error;
    }
  });
  await mapConcurrently(refusal ? joined : [], RESOURCES_AT_ONCE, ({ order, before }) =>
    store.command(order.ref, { does: 'put', document: before, manager }),
  );
  return refusal;
}

/** After a fault the catalog may be behind the members, and a Resource that is asked brings it up to date. */
function readerFor(store: DocumentStore, stack: JsonObject | undefined): Reader {
  return async (refs) => {
    if (getIn(stack, ...UNFINISHED)) {
      await mapConcurrently(membersOf(stack), RESOURCES_AT_ONCE, (ref) => store.command(ref, { does: 'read' }));
    }
    return store.read(refs);
  };
}
