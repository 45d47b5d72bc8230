import { Hono } from 'hono';
import { readStack } from '../../shared/documents/stack.ts';
import { LIMITS } from '../../shared/limits.ts';
import { mapConcurrently } from '../../shared/value/batches.ts';
import { audit } from '../http/audit.ts';
import type { AppContext, AppEnv } from '../http/context.ts';
import { operation } from '../http/operation.ts';
import { json } from '../http/response.ts';
import { askResource } from '../store/resource-client.ts';
import type { DocumentResource } from './document-resource.ts';
import { DocumentStore } from './document-store.ts';
import { Presentation } from './presentation.ts';
import { admitWrite, MEDIA_TYPES, readBody, WriteQuery } from './request.ts';
import { seal } from './sealing.ts';
import { StackBodyShape, StackShape } from './shapes.ts';
import { planStack, type StackOrder, type StackPlan } from './stack-plan.ts';

export const stackRoutes = new Hono<AppEnv>();

const common = { needs: 'write', dryRuns: true, query: WriteQuery } as const;

stackRoutes.put(
  '/stacks/:name',
  operation({
    ...common,
    summary: 'Apply a set of apps and databases, and delete the members that it no longer lists',
    body: { description: 'Every member', schema: StackBodyShape, mediaTypes: MEDIA_TYPES },
    response: { description: 'The stack, and what became of each member', schema: StackShape },
  }),
  (c) => write(c, 'apply'),
);

stackRoutes.delete(
  '/stacks/:name',
  operation({
    ...common,
    summary: 'Delete a stack and its members',
    response: { description: 'Its last state', schema: StackShape },
  }),
  (c) => write(c, 'delete'),
);

async function write(c: AppContext, verb: 'apply' | 'delete'): Promise<Response> {
  const order = await readOrder(c, verb);
  const { ref } = order;
  const [store, shown] = [new DocumentStore(c.env), new Presentation(c.env, c.var.caller)];
  const [stack] = await store.read([ref]);
  const trial = (): Promise<StackPlan> => planStack(stack, order, (refs) => store.read(refs));
  if (order.dryRun) {
    const { document, steps } = await trial();
    const plan = await mapConcurrently(
      steps,
      1,
      async ({ order: { ref: member }, outcome, before, document: after }) => {
        const changes = await shown.plan(member, before, outcome === 'deleted' ? undefined : after);
        return { kind: member.kind, name: member.name, outcome, changes };
      },
    );
    return json({ ...(await shown.document(ref, document)), plan }, { status: stack ? 200 : 201 });
  }

  // Trying it here keeps a refusal from leaving a Durable Object behind.
  if (!stack) await trial();
  const address = await store.addressOf(ref);
  const { outcome, document, members } = await askResource(
    c.env,
    address,
    (resource: DocumentResource) => resource.stack(address, order),
    { idempotent: false },
  );
  const results = members.map(({ ref: { kind, name }, outcome: result }) => ({ kind, name, outcome: result }));
  const changed = results.filter((result) => result.outcome !== 'unchanged');
  audit(c, { outcome, members: changed.map((each) => `${each.kind} ${each.name} ${each.outcome}`).join(', ') });
  return json({ ...(await shown.document(ref, document)), results }, { status: outcome === 'created' ? 201 : 200 });
}

async function readOrder(c: AppContext, verb: 'apply' | 'delete'): Promise<StackOrder> {
  const { ref, query, resourceVersions } = admitWrite(c, 'Stack', WriteQuery);
  const body = verb === 'apply' ? readStack(await readBody(c, LIMITS.objectBytes), ref) : undefined;
  const members =
    body &&
    (await mapConcurrently(body.members, 1, async (member) => ({
      ...member,
      sent: await seal(c.env, member.ref, member.sent),
    })));
  return {
    ref,
    members,
    resourceVersions: [...resourceVersions, ...(body?.resourceVersions ?? [])],
    force: query.force,
    dryRun: query.dryRun !== undefined,
    identity: c.var.caller.identity,
  };
}
