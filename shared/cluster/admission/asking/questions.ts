import type { AskWebhooks, WebhookAnswer, WebhookQuestion } from '../../../release/live/webhook-question.ts';
import { keptIn } from '../../../value/grouping.ts';
import { stringifyJson } from '../../../value/json-text.ts';
import { OnDemand } from '../../../value/on-demand.ts';

/** How many objects or workloads wait for webhooks at once. */
export const ASKED_AT_ONCE = 32;
/** A webhook that has stayed silent this often is given up, or each object would wait for it in turn. */
const MOST_SILENCES = 3;

interface Batch {
  readonly questions: WebhookQuestion[];
  readonly answers: Promise<WebhookAnswer[]>;
}

/** All that one rehearsal asks of webhooks. A question goes out once, together with those that arise at the same time. */
export class Questions {
  readonly #ask: AskWebhooks;
  readonly #answers = new Map<string, OnDemand<WebhookAnswer>>();
  readonly #silences = new Map<string, WebhookAnswer[]>();
  #batch: Batch | undefined;

  constructor(ask: AskWebhooks) {
    this.#ask = ask;
  }

  /** Sends the question. The answer throws NotReady until it is here. */
  send(question: WebhookQuestion): OnDemand<WebhookAnswer> {
    const answer = keptIn(this.#answers, stringifyJson(question), () => new OnDemand(() => this.#fetch(question)));
    answer.start();
    return answer;
  }

  async #fetch(question: WebhookQuestion): Promise<WebhookAnswer> {
    const silences = keptIn(this.#silences, stringifyJson(question.webhook), () => []);
    const last = silences[MOST_SILENCES - 1];
    if (last) return last;
    const { questions, answers } = (this.#batch ??= this.#nextBatch());
    const index = questions.push(question) - 1;
    const answer = (await answers)[index];
    if (!answer) throw new Error('the live source left a question unanswered');
    if (answer.state === 'silent') silences.push(answer);
    return answer;
  }

  #nextBatch(): Batch {
    const questions: WebhookQuestion[] = [];
    const answers = Promise.resolve().then(() => {
      this.#batch = undefined;
      return this.#ask(questions);
    });
    return { questions, answers };
  }
}
