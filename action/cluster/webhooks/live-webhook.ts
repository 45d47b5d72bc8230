// What may be called, and where. All of it comes from the cluster, and none from whoever asks.
import { convertsByWebhook, customKindOf } from '../../../shared/apiserver/custom/definition.ts';
import { refOf, sameKind } from '../../../shared/apiserver/meta/object-ref.ts';
import { ruleCovers } from '../../../shared/cluster/admission/matching.ts';
import {
  type ReviewRequest,
  WEBHOOK_HOLDERS,
  type WebhookQuestion,
} from '../../../shared/release/live/webhook-question.ts';
import { type JsonObject, objectIn, objectsIn, stringsIn } from '../../../shared/value/json.ts';
import { resourcePath } from '../kube/discovery.ts';
import { versionPath } from '../../../shared/apiserver/schema/server.ts';

/** A question goes no further. The message is the reason, as a report gives it. */
export class NotAsked extends Error {}

/** Reads the API server. Undefined is a 404. */
export type Get = (path: string) => Promise<JsonObject | undefined>;

export interface LiveWebhook {
  readonly clientConfig: JsonObject;
  /** Of the AdmissionReview or ConversionReview. */
  readonly version: string;
  readonly timeoutSeconds: number;
}

const HARMLESS: readonly unknown[] = ['None', 'NoneOnDryRun'];
const CONVERSION_SECONDS = 30;
const DEFAULT_SECONDS = 10;

export async function liveWebhookFor({ webhook, review, conversion }: WebhookQuestion, get: Get): Promise<LiveWebhook> {
  const { group, kind } = WEBHOOK_HOLDERS[webhook.type];
  const holder = await get(
    resourcePath({ apiVersion: `${group}/v1`, plural: `${kind.toLowerCase()}s` }, '', webhook.holder),
  );
  if (webhook.type === 'conversion') {
    if (!holder || !convertsByWebhook(holder) || webhook.name !== webhook.holder) throw notLive();
    if (conversion && !sameKind(refOf(conversion.object), customKindOf(holder)))
      throw new NotAsked('it does not convert this kind');
    return reachedBy(objectIn(holder, 'spec', 'conversion', 'webhook'), 'conversionReviewVersions', CONVERSION_SECONDS);
  }
  const entry = objectsIn(holder, 'webhooks').find(({ name }) => name === webhook.name);
  if (!entry) throw notLive();
  if (!HARMLESS.includes(entry.sideEffects)) throw new NotAsked('it may have side effects on a dry run');
  if (review && !(await isCovered(review, entry, get))) throw new NotAsked('its live rules do not take this request');
  return reachedBy(entry, 'admissionReviewVersions', Number(entry.timeoutSeconds ?? DEFAULT_SECONDS));
}

function notLive(): NotAsked {
  return new NotAsked('no live configuration names it');
}

function reachedBy(settings: JsonObject | undefined, versions: string, timeoutSeconds: number): LiveWebhook {
  const version = stringsIn(settings, versions).find((each) => each === 'v1' || each === 'v1beta1');
  if (!version) throw new NotAsked('it takes no known version of a review');
  return { clientConfig: objectIn(settings, 'clientConfig') ?? {}, version, timeoutSeconds };
}

/** Rules name resources, and a token's scope names kinds. So the two must agree, where the cluster knows either. */
async function isCovered(review: ReviewRequest, entry: JsonObject, get: Get): Promise<boolean> {
  const { operation, kind, name = '', object, oldObject } = review;
  const { group, version, resource } = review.resource;
  const served = objectsIn(await get(versionPath(group ? `${group}/${version}` : version)), 'resources');
  const known = served.find((each) => each.name === resource);
  if (known && known.kind !== kind.kind) return false;
  const type = { group, plural: resource, namespaced: refOf(object ?? oldObject ?? {}).namespace !== '' };
  return objectsIn(entry, 'rules').some(
    (rule) =>
      ruleCovers(rule, type, name, operation) &&
      stringsIn(rule, 'apiVersions').some((each) => each === '*' || each === version),
  );
}
