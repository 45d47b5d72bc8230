// The agent and the Worker each check a question, since the agent trusts the Worker with little.
import * as v from 'valibot';
import { type ObjectRef, refKey, refOf } from '../apiserver/meta/object-ref.ts';
import type { WebhookAnswer, WebhookQuestion } from '../release/live/webhook-question.ts';
import { isObject, type Json, type JsonObject } from '../value/json.ts';

export const RELAY = {
  /** The Durable Object answers the first with the second, without waking. */
  ping: 'ping',
  pong: 'pong',
  /** A connection lasts no longer, so that a revoked token soon ends it. */
  lifeSeconds: 600,
} as const;

const AnObject = v.custom<JsonObject>(isObject, 'must be an object');
const Word = v.pipe(v.string(), v.regex(/^[\w.:-]{1,253}$/), v.notValues(['.', '..']));
const version = { group: v.union([v.literal(''), Word]), version: Word };
const Kind = v.strictObject({ ...version, kind: Word });
const Resource = v.strictObject({ ...version, resource: Word });

export const QuestionShape = v.pipe(
  v.strictObject({
    webhook: v.strictObject({ type: v.picklist(['mutating', 'validating', 'conversion']), holder: Word, name: Word }),
    review: v.optional(
      v.strictObject({
        kind: Kind,
        resource: Resource,
        requestKind: Kind,
        requestResource: Resource,
        name: v.optional(v.string()),
        namespace: v.optional(v.string()),
        operation: v.picklist(['CREATE', 'UPDATE', 'DELETE']),
        userInfo: v.strictObject({ username: v.string(), groups: v.array(v.string()) }),
        object: v.nullable(AnObject),
        oldObject: v.nullable(AnObject),
        options: AnObject,
      }),
    ),
    conversion: v.optional(v.strictObject({ desiredAPIVersion: v.string(), object: AnObject })),
  }),
  v.check((question) => isAboutOneObject(question), 'must be about one object, and fit the type of its webhook'),
);

export const AnswerShape: v.GenericSchema<WebhookAnswer> = v.variant('state', [
  v.object({
    state: v.literal('allowed'),
    patch: v.optional(v.custom<Json[]>(Array.isArray)),
    converted: v.optional(AnObject),
    warnings: v.optional(v.array(v.string())),
  }),
  v.object({ state: v.literal('refused'), code: v.number(), message: v.string() }),
  v.object({ state: v.picklist(['unasked', 'silent']), reason: v.string(), lacksAgent: v.optional(v.literal(true)) }),
]);

/** The object that a question is about. A token's scope is held against it. */
export function subjectOf({ review, conversion }: WebhookQuestion): ObjectRef | undefined {
  const object = review?.object ?? review?.oldObject ?? conversion?.object;
  return object && refOf(object);
}

function isAboutOneObject(question: WebhookQuestion): boolean {
  const { webhook, review, conversion } = question;
  if (webhook.type === 'conversion' ? review : conversion) return false;
  if (!review) return true;
  const { kind, requestKind, resource, requestResource, name = '', namespace = '', object, oldObject } = review;
  const subject = subjectOf(question);
  if (!subject) return false;
  // A request about a Namespace has that Namespace's name as its own namespace.
  const home = !kind.group && kind.kind === 'Namespace' && namespace === name ? '' : namespace;
  const refs = [
    ...[object, oldObject].flatMap((each) => (each ? refOf(each) : [])),
    ...[kind, requestKind].map((each) => ({ ...each, namespace: home, name })),
  ];
  return (
    refs.every((ref) => refKey(ref) === refKey(subject)) &&
    [resource, requestResource].every((each) => each.group === subject.group && each.resource === resource.resource)
  );
}
