import { Hono } from 'hono';
import * as v from 'valibot';
import { describeRef, refKey, refOf } from '../../shared/apiserver/meta/object-ref.ts';
import { ApiError, badRequest } from '../../shared/apiserver/meta/status.ts';
import { maskedPaths } from '../../shared/release/secret/env.ts';
import { DOCUMENTS, type DocumentRef, documentRef, isDocument } from '../../shared/apiserver/meta/document-kinds.ts';
import { readPartial, requireIdentity } from '../../shared/documents/partial.ts';
import { mapConcurrently } from '../../shared/value/batches.ts';
import type { ExportRecord } from '../../shared/protocol/export.ts';
import { isObject, type JsonObject } from '../../shared/value/json.ts';
import { parseStored } from '../../shared/value/json-text.ts';
import type { AppEnv } from '../http/context.ts';
import { audit } from '../http/audit.ts';
import { operation } from '../http/operation.ts';
import { validated } from '../http/request.ts';
import { json } from '../http/response.ts';
import { readRecords } from '../routes/batch.ts';
import { ExportQuery, headerOf, RecordShape, RestoreRequest } from '../routes/export.ts';
import { pageEntries, readPage } from '../routes/paging.ts';
import type { Held } from '../store/records.ts';
import { RESOURCES_AT_ONCE } from '../store/resource-client.ts';
import { objectOf } from '../store/state.ts';
import { DocumentStore } from './document-store.ts';
import { Presentation } from './presentation.ts';
import { seal, tagsOf } from './sealing.ts';

const DocumentRecord = v.object({
  ...RecordShape.entries,
  object: v.optional(v.custom<JsonObject>(isObject, 'must be an object')),
  /** What the baselines hold in place of each value under spec.env. */
  tags: v.optional(v.array(v.strictTuple([v.string(), v.pipe(v.string(), v.regex(/^[\w-]{1,32}$/))])), []),
});
const DocumentsRestore = v.strictObject({
  ...RestoreRequest.entries,
  records: v.optional(v.array(DocumentRecord), []),
});

export const exportRoutes = new Hono<AppEnv>();

exportRoutes.get(
  '/export',
  operation({
    summary: 'Give every document, with its baselines and history. The caller must be able to read them all',
    needs: 'read',
    query: ExportQuery,
    response: {
      description: 'A page. The first has the header. Values under spec.env are masked without "secrets"',
      schema: v.object({ header: v.optional(v.looseObject({})), records: v.array(DocumentRecord), ...pageEntries }),
    },
  }),
  async (c) => {
    const { caller } = c.var;
    caller.requireAll('read', DOCUMENTS);
    const { continue: token } = validated(ExportQuery, c.req.query(), 'the query');
    const { catalog } = new DocumentStore(c.env);
    const query = { selection: {}, parts: ['object', 'tracking'], withDeleted: true } as const;
    const page = await readPage(catalog, query, token, () => true);
    if (!page.head) throw new ApiError(404, 'NotFound', 'no app, database or stack was ever written to this Worker');
    const shown = new Presentation(c.env, caller);
    const records = await mapConcurrently(page.held, 1, (held) => recordOf(held, shown));
    return json({ header: token ? undefined : await headerOf(catalog), records, continue: page.continue });
  },
);

exportRoutes.post(
  '/restore',
  operation({
    summary: 'Bring back the documents of an export, a batch at a time. Those that exist are left as they are',
    needs: 'admin',
    body: { description: 'Records as the export gave them', schema: DocumentsRestore },
    response: { description: 'How many were taken', schema: v.object({ restored: v.number() }) },
  }),
  async (c) => {
    const { records } = validated(DocumentsRestore, await readRecords(c), 'the request');
    const checked = records.map((record) => ({ ...record, ref: checkedRef(record) }));
    const store = new DocumentStore(c.env);
    const results = await mapConcurrently(checked, RESOURCES_AT_ONCE, async ({ ref, tags, ...record }) => {
      const object = record.object && (await seal(c.env, ref, record.object, new Map(tags)));
      return (await store.command(ref, { does: 'restore', exported: { ...record, object } })).outcome;
    });
    const restored = results.filter((outcome) => outcome !== 'unchanged').length;
    audit(c, { restored });
    return json({ restored });
  },
);

async function recordOf(
  held: Held,
  shown: Presentation,
): Promise<Omit<ExportRecord, 'tracking'> & { tracking?: JsonObject; tags?: [string, string][] }> {
  const { ref, version, revision, seenAt } = held.entry;
  const stored = objectOf(held);
  const object = stored && isDocument(ref) ? await shown.values(ref, stored) : undefined;
  const { apiVersion } = version;
  const tracking = held.tracking === undefined ? undefined : parseStored(held.tracking);
  return { ...ref, apiVersion, revision, seenAt, object, tags: stored && tagsOf(stored), tracking };
}

function checkedRef(record: v.InferOutput<typeof DocumentRecord>): DocumentRef {
  const { object } = record;
  if (!isDocument(record) || record.namespace) throw badRequest(`${describeRef(record)} is not a plain document`);
  const ref = documentRef(record.kind, record.name);
  requireIdentity({}, ref);
  if (!object) return ref;
  if (refKey(refOf(object)) !== refKey(ref)) throw badRequest(`${describeRef(ref)} holds a document of another name`);
  if (ref.kind !== 'Stack') readPartial(object, ref);
  if (maskedPaths(object).length === 0) return ref;
  throw badRequest(
    `the values under spec.env of ${describeRef(ref)} are masked: export with a token that has "secrets"`,
  );
}
