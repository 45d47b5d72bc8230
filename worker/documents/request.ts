import * as v from 'valibot';
import { describeRef } from '../../shared/apiserver/meta/object-ref.ts';
import { LIMITS } from '../../shared/limits.ts';
import { ApiError, badRequest } from '../../shared/apiserver/meta/status.ts';
import {
  DOCUMENTS,
  type DocumentKind,
  type DocumentRef,
  documentRef,
} from '../../shared/apiserver/meta/document-kinds.ts';
import { requireIdentity } from '../../shared/documents/partial.ts';
import { splitDocuments } from '../../shared/value/yaml/stream.ts';
import type { Json } from '../../shared/value/json.ts';
import { parseYamlValue, YamlSyntaxError } from '../../shared/value/yaml/read.ts';
import type { AppContext } from '../http/context.ts';
import { audit } from '../http/audit.ts';
import { readingBudget } from '../http/memory.ts';
import { jsonBody, mediaType, readText, validated } from '../http/request.ts';
import { requireObjectShape } from '../store/state.ts';
import { FlagText } from '../routes/schemas.ts';

export const MEDIA_TYPES = [
  'application/apply-patch+yaml',
  'application/apply-patch+json',
  'application/json',
  'application/yaml',
];

const Manager = v.pipe(
  v.string(),
  v.nonEmpty('is required'),
  v.maxBytes(128, 'is longer than the limit of 128 bytes'),
  v.check((name) => !/\p{C}/u.test(name), 'must not hold control characters'),
);

// Strict, since a misspelt dryRun or resourceVersion would make a write that was not meant.
export const WriteQuery = v.strictObject({
  fieldManager: v.optional(Manager),
  force: v.optional(FlagText, 'false'),
  dryRun: v.optional(v.literal('All')),
  resourceVersion: v.optional(v.string()),
  fieldValidation: v.optional(v.string()),
});
export const ApplyQuery = v.strictObject({
  ...WriteQuery.entries,
  fieldManager: Manager,
  prune: v.optional(FlagText, 'true'),
});

export function refIn(c: AppContext, kind: DocumentKind): DocumentRef {
  const ref = documentRef(kind, c.req.param('name') ?? '');
  requireIdentity({}, ref);
  return ref;
}

/** Checks a write's query and the caller's access, and has the write logged. A dry run needs only `read`. */
export function admitWrite<S extends typeof WriteQuery | typeof ApplyQuery>(
  c: AppContext,
  kind: DocumentKind,
  schema: S,
): { ref: DocumentRef; query: v.InferOutput<S>; resourceVersions: string[] } {
  const ref = refIn(c, kind);
  const { dryRun, resourceVersion } = c.req.query();
  if (dryRun === undefined) audit(c, { object: describeRef(ref) });
  c.var.caller.require(dryRun === undefined ? 'write' : 'read', DOCUMENTS, ref);
  const query = validated(schema, c.req.query(), 'the query');
  if (dryRun === undefined) audit(c, { manager: query.fieldManager, force: query.force || undefined });
  return { ref, query, resourceVersions: resourceVersion ? [resourceVersion] : [] };
}

/** JSON or YAML. A stream of several documents is read as a list of them. */
export async function readBody(c: AppContext, limit: number): Promise<Json> {
  const type = mediaType(c);
  if (!MEDIA_TYPES.includes(type)) {
    throw new ApiError(415, 'UnsupportedMediaType', `the Content-Type must be one of ${MEDIA_TYPES.join(', ')}`);
  }
  const text = await readText(c, limit);
  const body = type.endsWith('json') ? jsonBody(text) : yamlBody(text);
  requireObjectShape(body, 'the body');
  return body;
}

function yamlBody(text: string): Json {
  try {
    const values = readingBudget(LIMITS.objectNodes).run(() =>
      splitDocuments(text)
        .map((document) => parseYamlValue(document.text, document.line))
        .filter((value) => value !== null),
    );
    return values.length > 1 ? values : (values[0] ?? null);
  } catch (error) {
    throw error instanceof YamlSyntaxError ? badRequest(`the request body cannot be read: ${error.message}`) : error;
  }
}
