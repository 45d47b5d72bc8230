import * as v from 'valibot';
import { describeRef, sameKind, SECRET } from '../../shared/apiserver/meta/object-ref.ts';
import { ApiError } from '../../shared/apiserver/meta/status.ts';
import { LIMITS } from '../../shared/limits.ts';
import { AnswerShape, subjectOf } from '../../shared/protocol/webhooks.ts';
import {
  unasked,
  WEBHOOK_HOLDERS,
  type WebhookAnswer,
  type WebhookQuestion,
} from '../../shared/release/live/webhook-question.ts';
import { stringifyJson, tryParseJson } from '../../shared/value/json-text.ts';
import type { Caller } from '../access/caller.ts';
import type { CatalogClient } from '../store/catalog-client.ts';
import { exceedsBytes } from '../store/state.ts';

/** Has a cluster's agent ask its webhooks, as far as the caller may read both the webhook and the object. */
export async function askAgent(
  catalog: CatalogClient,
  caller: Caller,
  questions: readonly WebhookQuestion[],
): Promise<WebhookAnswer[]> {
  const screened = questions.map((question) => screen(question, caller, catalog.cluster));
  const texts = screened.filter((each) => typeof each === 'string');
  const answers = (await relayed(catalog, texts)).values();
  return screened.map((each) => (typeof each === 'string' ? (answers.next().value as WebhookAnswer) : each));
}

/** The question as text, or why it goes no further. */
function screen(question: WebhookQuestion, caller: Caller, cluster: string): string | WebhookAnswer {
  const { type, holder } = question.webhook;
  const subject = subjectOf(question);
  if (subject && sameKind(subject, SECRET)) return unasked('no Secret goes through the Worker');
  const hidden = [{ ...WEBHOOK_HOLDERS[type], namespace: '', name: holder }, subject].find(
    (ref) => ref && !caller.may('read', cluster, ref),
  );
  if (hidden) return unasked(caller.refusal('read', describeRef({ ...hidden, name: hidden.name || '*' })).message);
  const text = stringifyJson(question);
  return exceedsBytes(text, LIMITS.questionBytes) ? unasked('the object is too large to be relayed') : text;
}

async function relayed(catalog: CatalogClient, texts: readonly string[]): Promise<WebhookAnswer[]> {
  if (texts.length === 0) return [];
  try {
    return (await catalog.ask((remote) => remote.relay(texts))).map((text) => {
      const answer = v.safeParse(AnswerShape, tryParseJson(text));
      return answer.success ? answer.output : unasked("the agent's answer cannot be read");
    });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return texts.map(() => unasked(error.message));
  }
}
