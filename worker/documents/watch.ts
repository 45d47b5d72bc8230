import { Hono } from 'hono';
import * as v from 'valibot';
import { refOf } from '../../shared/apiserver/meta/object-ref.ts';
import { ApiError } from '../../shared/apiserver/meta/status.ts';
import { DOCUMENTS, documentRef, isDocument, kindCalled } from '../../shared/apiserver/meta/document-kinds.ts';
import type { JsonObject } from '../../shared/value/json.ts';
import { parseStored, stringifyJson } from '../../shared/value/json-text.ts';
import type { Caller } from '../access/caller.ts';
import type { AppContext, AppEnv } from '../http/context.ts';
import { operation } from '../http/operation.ts';
import { validated } from '../http/request.ts';
import { eventStream, textStream } from '../http/response.ts';
import { endingInStatus, polls, watchDeadline } from '../http/watching.ts';
import { SecondsText } from '../routes/schemas.ts';
import type { Scan } from '../store/catalog-client.ts';
import { ClusterStore } from '../store/cluster-store.ts';
import { DocumentStore } from './document-store.ts';
import { Presentation } from './presentation.ts';

/** A place in the catalog's sequence. Among the opening events, it also names the last document that was sent. */
const CURSOR = /^(\d{1,16})?(?::(App|Database|Stack):([\w.-]+))?$/;

const WatchQuery = v.object({
  resourceVersion: v.optional(v.pipe(v.string(), v.regex(CURSOR, 'must be that of a list or of an event')), ''),
  kind: v.optional(
    v.pipe(
      v.string(),
      v.check((word) => kindCalled(word) !== undefined, 'expected App, Database or Stack'),
    ),
  ),
  timeoutSeconds: v.optional(SecondsText),
});

export const watchRoutes = new Hono<AppEnv>();

watchRoutes.get(
  '/watch',
  operation({
    summary: 'Follow the changes to the apps and databases that the caller may read',
    needs: 'read',
    query: WatchQuery,
    response: {
      description: "An event on each line. To resume, pass on the last event's own resourceVersion",
      schema: v.object({
        type: v.picklist(['ADDED', 'MODIFIED', 'DELETED', 'ERROR']),
        resourceVersion: v.optional(v.string()),
        object: v.looseObject({}),
      }),
    },
  }),
  watch,
);

async function watch(c: AppContext): Promise<Response> {
  const { resourceVersion: cursor, timeoutSeconds, ...query } = validated(WatchQuery, c.req.query(), 'the query');
  const kind = kindCalled(query.kind ?? '');
  const [, sequence = '0', lastKind = '', lastName = ''] = CURSOR.exec(cursor) ?? [];
  const deadline = watchDeadline(timeoutSeconds);
  const store = new ClusterStore(c.env, DOCUMENTS);
  const selection = kind ? { group: '', kind } : {};
  const isResumed = Number(sequence) > 0;
  if (isResumed) await requireInLog(store, sequence);
  const resumedAt = kindCalled(lastKind);
  const after = resumedAt && documentRef(resumedAt, lastName);
  const opening =
    isResumed && !after
      ? undefined
      : await new DocumentStore(c.env).catalog.scan({ selection, after, parts: ['object'] });
  const start = isResumed ? sequence : String(opening?.head?.sequence ?? 0);

  const isSeen = (object: JsonObject, caller: Caller): boolean =>
    (kind !== undefined || object.kind !== 'Stack') && caller.may('read', DOCUMENTS, refOf(object));
  const line = async (type: string, stored: JsonObject, resourceVersion: string, caller: Caller): Promise<string> => {
    const ref = refOf(stored);
    const object = isDocument(ref) && (await new Presentation(c.env, caller).document(ref, stored));
    return `${stringifyJson({ type, resourceVersion, object })}\n`;
  };

  async function* present({ found }: Scan, caller: Caller): AsyncGenerator<string> {
    let pending: JsonObject | undefined;
    for await (const { object } of found) {
      const next = object === undefined ? undefined : parseStored(object);
      if (!next || !isSeen(next, caller)) continue;
      if (pending) yield line('ADDED', pending, `${start}:${refOf(pending).kind}:${refOf(pending).name}`, caller);
      pending = next;
    }
    if (pending) yield line('ADDED', pending, start, caller);
  }

  async function* lines(): AsyncGenerator<string> {
    if (opening) yield* present(opening, c.var.caller);
    for await (const { batch, caller, isSilent } of polls(c, store, { selection, resourceVersion: start, deadline })) {
      for (const { type, object, resourceVersion } of batch.events) {
        if (isSeen(object, caller)) yield line(type, object, resourceVersion, caller);
      }
      if (isSilent) yield ' ';
    }
  }
  return eventStream(textStream(endingInStatus(lines())));
}

/** Refuses with the response's own status, which a client cannot overlook. */
async function requireInLog(store: ClusterStore, sequence: string): Promise<void> {
  try {
    await store.watch({ kind: '' }, sequence, 0);
  } catch (error) {
    if (!(error instanceof ApiError) || error.status.code !== 410) throw error;
    const advice = "list again, and watch from the list's resourceVersion or an event's, never a document's own";
    throw new ApiError(410, 'Expired', `${error.message}: ${advice}`);
  }
}
