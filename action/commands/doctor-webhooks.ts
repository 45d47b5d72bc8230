import { convertsByWebhook } from '../../shared/apiserver/custom/definition.ts';
import { refOf } from '../../shared/apiserver/meta/object-ref.ts';
import { ASKED_AT_ONCE } from '../../shared/cluster/admission/asking/questions.ts';
import type { LiveSource } from '../../shared/release/live/live-source.ts';
import { WEBHOOK_HOLDERS, type WebhookAnswer, type WebhookName } from '../../shared/release/live/webhook-question.ts';
import { batches } from '../../shared/value/batches.ts';
import { objectsIn, stringIn } from '../../shared/value/json.ts';
import { counted, listed } from '../../shared/value/text/wording.ts';
import { type Diagnosis, MOST_LISTED } from './doctor-releases.ts';

const subject = 'webhooks';

/** Which webhooks a check could ask. None is sent a request. */
export async function examineWebhooks(source: LiveSource): Promise<Diagnosis[]> {
  const webhooks: WebhookName[] = [];
  for (const type of ['mutating', 'validating'] as const) {
    for (const holder of await source.list(WEBHOOK_HOLDERS[type])) {
      for (const entry of objectsIn(holder, 'webhooks'))
        webhooks.push({ type, holder: refOf(holder).name, name: stringIn(entry, 'name') ?? '' });
    }
  }
  for (const definition of (await source.list(WEBHOOK_HOLDERS.conversion)).filter(convertsByWebhook)) {
    const { name } = refOf(definition);
    webhooks.push({ type: 'conversion', holder: name, name });
  }
  if (webhooks.length === 0 || !source.askWebhooks) return [];
  const answers: WebhookAnswer[] = [];
  for (const some of batches(webhooks, ASKED_AT_ONCE))
    answers.push(...(await source.askWebhooks(some.map((webhook) => ({ webhook })))));
  if (answers.every((answer) => 'lacksAgent' in answer)) {
    const detail = `${counted(webhooks.length, 'webhook')}, not asked; for their answers, run sync --watch --ask-webhooks`;
    return [{ subject, state: 'ok', detail }];
  }
  const reached = webhooks.filter((_, index) => answers[index]?.state === 'allowed').map(({ name }) => name);
  const fix = 'let the agent reach it and ask it; until then a report lists it as not checked';
  const missed = answers.flatMap((answer, index): Diagnosis[] =>
    'reason' in answer
      ? [{ subject, state: 'warning', detail: `${webhooks[index]?.name}: ${answer.reason}`, fix }]
      : [],
  );
  const detail = `${reached.length} of ${webhooks.length} can be reached: ${listed(reached, MOST_LISTED)}`;
  return reached.length > 0 ? [{ subject, state: 'ok', detail }, ...missed] : missed;
}
