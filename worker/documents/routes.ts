import { Hono } from 'hono';
import { ApiError } from '../../shared/apiserver/meta/status.ts';
import {
  DOCUMENTS,
  type DocumentKind,
  documentRef,
  MEMBER_KINDS,
  PLURALS,
} from '../../shared/apiserver/meta/document-kinds.ts';
import { onlyMembersArePatched, readPartial } from '../../shared/documents/partial.ts';
import { noSuchDocument } from '../../shared/documents/write.ts';
import { LIMITS } from '../../shared/limits.ts';
import { parseStored, stringifyJson } from '../../shared/value/json-text.ts';
import type { AppContext, AppEnv } from '../http/context.ts';
import { audit } from '../http/audit.ts';
import { operation } from '../http/operation.ts';
import { json, jsonText, textStream } from '../http/response.ts';
import { driftRoutes } from '../routes/drift.ts';
import type { SealedOrder } from './decisions.ts';
import { DocumentStore } from './document-store.ts';
import { exportRoutes } from './export.ts';
import { Presentation } from './presentation.ts';
import { ApplyQuery, admitWrite, MEDIA_TYPES, readBody, refIn, WriteQuery } from './request.ts';
import { seal } from './sealing.ts';
import { DocumentShape, listShape, PartialShape, StackShape } from './shapes.ts';
import { stackRoutes } from './stack-routes.ts';
import { watchRoutes } from './watch.ts';

/** The routes under `/api/v2`. */
export const documentRoutes = new Hono<AppEnv>();

for (const kind of [...MEMBER_KINDS, 'Stack'] as const) {
  const schema = kind === 'Stack' ? StackShape : DocumentShape;
  documentRoutes.get(
    `/${PLURALS[kind]}`,
    operation({
      summary: `List the ${PLURALS[kind]} that the caller may read`,
      needs: 'read',
      response: { description: 'By name. A watch can go on from its resourceVersion', schema: listShape(schema) },
    }),
    (c) => list(c, kind),
  );
  documentRoutes.get(
    `/${PLURALS[kind]}/:name`,
    operation({ summary: `Give one ${kind}`, needs: 'read', response: { description: 'The document', schema } }),
    (c) => get(c, kind),
  );
}

for (const kind of MEMBER_KINDS) {
  const path = `/${PLURALS[kind]}/:name`;
  documentRoutes.patch(
    path,
    operation({
      summary: `Apply one manager's fields to one ${kind}, and create it if need be`,
      needs: 'write',
      dryRuns: true,
      query: ApplyQuery,
      body: { description: 'A partial document', schema: PartialShape, mediaTypes: MEDIA_TYPES },
      response: { description: 'The merged document, with 201 if it is new', schema: DocumentShape },
    }),
    (c) => apply(c, kind),
  );
  documentRoutes.delete(
    path,
    operation({
      summary: `Delete one ${kind}`,
      needs: 'write',
      dryRuns: true,
      query: WriteQuery,
      response: { description: 'Its last state', schema: DocumentShape },
    }),
    (c) => {
      const { ref, query, resourceVersions } = admitWrite(c, kind, WriteQuery);
      return write(c, { verb: 'delete', ref, resourceVersions, secrets: false }, query.dryRun !== undefined);
    },
  );
  documentRoutes.on(['POST', 'PUT'], [path, `/${PLURALS[kind]}`], () => {
    throw new ApiError(405, 'MethodNotAllowed', `${PLURALS[kind]} are created and changed with PATCH`);
  });
}

for (const routes of [stackRoutes, watchRoutes, driftRoutes, exportRoutes]) documentRoutes.route('/', routes);

documentRoutes.patch('/*', () => {
  throw onlyMembersArePatched();
});

async function get(c: AppContext, kind: DocumentKind): Promise<Response> {
  const ref = refIn(c, kind);
  c.var.caller.require('read', DOCUMENTS, ref);
  const [stored] = await new DocumentStore(c.env).read([ref]);
  if (!stored) throw noSuchDocument(ref);
  return json(await new Presentation(c.env, c.var.caller).document(ref, stored));
}

/** Streamed, so memory does not grow with their number. One that a fault cuts short is not JSON. */
async function list(c: AppContext, kind: DocumentKind): Promise<Response> {
  const { caller } = c.var;
  const shown = new Presentation(c.env, caller);
  const { head, found } = await new DocumentStore(c.env).catalog.scan({
    selection: { group: '', kind },
    parts: ['object'],
  });
  async function* pieces(): AsyncGenerator<string> {
    yield `{"kind":"${kind}List","metadata":{"resourceVersion":"${head?.sequence ?? 0}"},"items":[`;
    let separator = '';
    for await (const { entry, object } of found) {
      const ref = documentRef(kind, entry.ref.name);
      if (object === undefined || !caller.may('read', DOCUMENTS, ref)) continue;
      yield separator + stringifyJson(await shown.document(ref, parseStored(object)));
      separator = ',';
    }
    yield ']}';
  }
  return jsonText(textStream(pieces()));
}

async function apply(c: AppContext, kind: DocumentKind): Promise<Response> {
  const { ref, query, resourceVersions } = admitWrite(c, kind, ApplyQuery);
  const partial = readPartial(await readBody(c, LIMITS.objectBytes), ref);
  const secrets = c.var.caller.may('secrets', DOCUMENTS, ref);
  const order: SealedOrder = {
    verb: 'apply',
    ref,
    resourceVersions: [...resourceVersions, ...partial.resourceVersions],
    sent: await seal(c.env, ref, partial.sent),
    manager: query.fieldManager,
    force: query.force,
    keeps: !query.prune ? 'all' : secrets ? undefined : 'env',
    secrets,
  };
  return write(c, order, query.dryRun !== undefined);
}

async function write(c: AppContext, order: SealedOrder, dryRun: boolean): Promise<Response> {
  const [store, shown, { ref }] = [new DocumentStore(c.env), new Presentation(c.env, c.var.caller), order];
  if (dryRun) {
    const { outcome, before, document } = await store.trial(order);
    const plan = await shown.plan(ref, before, outcome === 'deleted' ? undefined : document);
    return json({ ...(await shown.document(ref, document)), plan }, { status: outcome === 'created' ? 201 : 200 });
  }
  const { outcome, document = {} } = await store.write(order);
  audit(c, { outcome });
  return json(await shown.document(ref, document), { status: outcome === 'created' ? 201 : 200 });
}
