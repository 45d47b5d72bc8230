import * as v from 'valibot';
import { MEMBER_KINDS } from '../../shared/apiserver/meta/document-kinds.ts';

// For /openapi.json.

const AnyMap = v.looseObject({});
const identity = { name: v.string(), resourceVersion: v.optional(v.string()) };
const stamps = { ...identity, uid: v.string(), creationTimestamp: v.string() };
const ownedMetadata = { labels: v.optional(AnyMap), annotations: v.optional(AnyMap) };
const Kind = v.picklist(MEMBER_KINDS);
const Changes = v.array(
  v.object({
    field: v.string(),
    type: v.picklist(['add', 'change', 'remove']),
    from: v.optional(v.unknown()),
    to: v.optional(v.unknown()),
  }),
);
const Results = v.array(
  v.object({
    kind: Kind,
    name: v.string(),
    outcome: v.picklist(['created', 'configured', 'unchanged', 'deleted']),
    changes: v.optional(Changes),
  }),
);

export const PartialShape = v.object({
  kind: Kind,
  metadata: v.object({ ...identity, ...ownedMetadata }),
  spec: v.optional(AnyMap),
});

export const DocumentShape = v.object({
  kind: Kind,
  metadata: v.object({
    ...stamps,
    ...ownedMetadata,
    stack: v.optional(v.string()),
    managedFields: v.array(
      v.object({ manager: v.string(), operation: v.literal('Apply'), time: v.string(), fields: v.array(v.string()) }),
    ),
  }),
  spec: AnyMap,
  plan: v.optional(Changes),
});

export const StackBodyShape = v.object({
  kind: v.literal('Stack'),
  metadata: v.object(identity),
  spec: v.object({ apps: v.optional(v.array(PartialShape)), databases: v.optional(v.array(PartialShape)) }),
});

export const StackShape = v.object({
  kind: v.literal('Stack'),
  metadata: v.object(stamps),
  status: v.object({
    members: v.array(v.object({ kind: Kind, name: v.string() })),
    unfinished: v.optional(v.boolean()),
    hidesMembers: v.optional(v.boolean()),
  }),
  results: v.optional(Results),
  plan: v.optional(Results),
});

export function listShape(item: v.GenericSchema): v.GenericSchema {
  return v.object({ kind: v.string(), metadata: v.object({ resourceVersion: v.string() }), items: v.array(item) });
}
