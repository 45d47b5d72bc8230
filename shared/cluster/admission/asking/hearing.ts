// One webhook's part in one request: whether it is asked, and what its answer is worth.
import { refOf, sameKind, SECRET } from '../../../apiserver/meta/object-ref.ts';
import { ApiError } from '../../../apiserver/meta/status.ts';
import type { ResourceType } from '../../../apiserver/schema/resource-type.ts';
import {
  type ReviewRequest,
  unasked,
  WEBHOOK_HOLDERS,
  type WebhookAnswer,
  type WebhookName,
} from '../../../release/live/webhook-question.ts';
import { compareText, equal, type JsonObject, objectsIn, stringIn } from '../../../value/json.ts';
import { objectOf } from '../../cluster.ts';
import { matchOf } from '../matching.ts';
import { conditionsOf, inputOf } from '../policy-input.ts';
import { type AdmissionRequest, notEvaluated, refusal } from '../request.ts';
import type { Review } from '../review.ts';
import type { Questions } from './questions.ts';
import { askingUser, reviewRequestOf, typeIn } from './review-request.ts';

export interface Webhook extends WebhookName {
  readonly settings: JsonObject;
}

/** An answer that lets the request pass. Its patch is for `sent`, in the version `shownAs`. */
export interface Consent {
  readonly patch: Extract<WebhookAnswer, { state: 'allowed' }>['patch'];
  readonly sent: ReviewRequest;
  readonly shownAs: ResourceType;
}

/** In the server's order. */
export function webhooksOf(type: 'mutating' | 'validating', review: Review): Webhook[] {
  return review
    .list(WEBHOOK_HOLDERS[type])
    .toSorted((a, b) => compareText(refOf(a).name, refOf(b).name))
    .flatMap((holder) =>
      objectsIn(holder, 'webhooks').map((settings) => {
        return { type, holder: refOf(holder).name, name: stringIn(settings, 'name') ?? '', settings };
      }),
    );
}

/**
 * Sends the question, if the webhook sees the request. What it returns waits for the answer, throws a refusal, and gives
 * nothing where there is no answer to go by.
 */
export function startHearing(
  webhook: Webhook,
  request: AdmissionRequest,
  review: Review,
  questions: Questions,
): () => Consent | undefined {
  const { type, holder, name, settings } = webhook;
  const match = matchOf(settings, objectsIn(settings, 'rules'), request, review);
  const conditions = match && conditionsOf(settings, () => inputOf(request, match.version, review));
  if (!match || conditions === 'fail') return () => undefined;
  const leave = (reason: string): undefined => leaveUnchecked(webhook, reason, review);
  const obstacle = obstacleTo(webhook, request, review);
  if (obstacle) return () => leave(obstacle);
  let [sent, shownAs]: [ReviewRequest?, ResourceType?] = [];
  try {
    shownAs = typeIn(match.version, request.type);
    sent = reviewRequestOf(request, shownAs, review);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return () => leave(error.message);
  }
  const asked = { sent, shownAs };
  const pending = questions.send({ webhook: { type, holder, name }, review: sent });
  return () => {
    const answer = weighed(pending.value, match.isSure && conditions === 'hold', request, review);
    if ('reason' in answer) return leave(answer.reason);
    if (answer.state === 'refused') throw refusalBy(name, answer, request, review);
    for (const warning of answer.warnings ?? []) {
      const message = `The admission webhook ${name} warns: ${quoted(warning, request)}`;
      review.remark({ warning: { code: 'admission-webhook', path: [], message } });
    }
    return { ...asked, patch: answer.patch };
  };
}

export function leaveUnchecked({ type, name }: WebhookName, reason: string, review: Review): undefined {
  const may = type === 'mutating' ? 'change or refuse' : 'refuse';
  const message = `The admission webhook ${name} may ${may} this, and gave no answer to go by: ${reason}.`;
  review.remark(
    notEvaluated('admission-webhook', message, `The admission webhook ${name} sees this change: ${reason}.`),
  );
  if (type === 'mutating') review.unknownMutators.add(name);
}

function obstacleTo(
  { type, holder, name, settings }: Webhook,
  request: AdmissionRequest,
  review: Review,
): string | undefined {
  const { cluster, objects } = review.surroundings;
  if (sameKind(request.type, SECRET) && cluster.source.digestSecrets) return 'no Secret goes through the Worker';
  const live = objects.list(WEBHOOK_HOLDERS[type], '', 'before').find((each) => refOf(each).name === holder);
  const entry = objectsIn(live, 'webhooks').find((each) => each.name === name);
  const addressOf = (each: JsonObject | undefined): JsonObject => ({
    ...(each?.clientConfig as JsonObject),
    caBundle: null,
  });
  return entry && equal(addressOf(entry), addressOf(settings)) ? undefined : 'this change adds it, or moves it';
}

/** An answer counts only if the server would get the same one. */
function weighed(answer: WebhookAnswer, isSure: boolean, { ref }: AdmissionRequest, review: Review): WebhookAnswer {
  if ('reason' in answer || (answer.state === 'allowed' && !answer.patch?.length)) return answer;
  if (!isSure) return unasked('whether it sees this request is not known, and it would not let it pass as it is');
  const { objects } = review.surroundings;
  const isTooEarly =
    answer.state === 'refused' &&
    ref.namespace !== '' &&
    !objectOf(objects.get({ group: '', kind: 'Namespace', namespace: '', name: ref.namespace }, 'before')) &&
    (answer.code >= 500 || answer.message.toLowerCase().includes(`"${ref.namespace}" not found`));
  return isTooEarly ? unasked(`it fails while the Namespace ${ref.namespace} does not exist`) : answer;
}

function refusalBy(
  name: string,
  { code, message }: Extract<WebhookAnswer, { state: 'refused' }>,
  request: AdmissionRequest,
  review: Review,
): ApiError {
  const why = message ? `: ${quoted(message, request)}` : ' without explanation';
  const assumed = review.user ? '' : ` (asked as the user ${askingUser(review).name}, since no identity is set)`;
  return refusal(new ApiError(code, undefined, `admission webhook "${name}" denied the request${why}${assumed}`));
}

function quoted(message: string, { type }: AdmissionRequest): string {
  return sameKind(type, SECRET) ? 'its words are withheld, since they could quote a value' : message;
}
