import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import { WebSocket } from 'ws';
import { sameKind, SECRET } from '../../../shared/apiserver/meta/object-ref.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { QuestionShape, RELAY, subjectOf } from '../../../shared/protocol/webhooks.ts';
import { unasked, type WebhookAnswer } from '../../../shared/release/live/webhook-question.ts';
import { stringifyJson, tryParseJson } from '../../../shared/value/json-text.ts';
import { matchesWildcard } from '../../../shared/value/text/wildcard.ts';
import type { WorkerClient } from '../../cluster/client/worker-client.ts';
import type { KubeApi } from '../../cluster/kube/kube-api.ts';
import { DirectRoute } from '../../cluster/webhooks/routes.ts';
import { WebhookCaller } from '../../cluster/webhooks/webhook-caller.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { backoffMs } from './retry.ts';

export interface AgentOptions {
  readonly api: KubeApi;
  readonly client: WorkerClient;
  /** Patterns over the names of the webhooks that may be asked. */
  readonly webhooks: readonly string[];
  readonly onNote?: (text: string) => void;
}

const PING_MS = 15_000;
/** An old connection stays for the questions that it has taken. */
const OVERLAP_MS = 40_000;
const RENEW_MS = (RELAY.lifeSeconds * 1000) / 2;
const MINUTE_MS = 60_000;
const ID_LENGTH = 100;

/** Takes questions from the Worker over a connection of its own making, and asks the cluster's webhooks. */
export class WebhookAgent {
  readonly #options: AgentOptions;
  readonly #caller: WebhookCaller;
  readonly #stopping = new AbortController();
  readonly #sockets = new Set<WebSocket>();
  #minute = { until: 0, questions: 0 };
  #open = 0;
  #started: Promise<void> | undefined;

  constructor(options: AgentOptions) {
    this.#options = options;
    this.#caller = new WebhookCaller(options.api, (get) => new DirectRoute(get));
  }

  /** Resolves once it takes questions. From then on it connects again by itself. */
  start(): Promise<void> {
    return (this.#started ??= this.#connect().then((socket) => void this.#stayConnected(socket)));
  }

  stop(): void {
    this.#stopping.abort();
    for (const socket of this.#sockets) socket.terminate();
    this.#caller.close();
  }

  async #stayConnected(first: WebSocket): Promise<void> {
    const { signal } = this.#stopping;
    let [socket, failures] = [first, 0];
    while (!signal.aborted) {
      if (failures === 0 && socket.readyState === WebSocket.OPEN)
        await once(socket, 'close', { signal: AbortSignal.timeout(RENEW_MS) }).catch(() => {});
      try {
        await sleep(backoffMs(failures + 1), undefined, { signal });
        const old = socket;
        socket = await this.#connect();
        setTimeout(() => old.terminate(), OVERLAP_MS).unref();
        if (failures > 0) this.#options.onNote?.('taking questions for webhooks again');
        failures = 0;
      } catch (error) {
        if (failures === 0 && !signal.aborted) this.#options.onNote?.(`${(error as Error).message}; trying again`);
        failures += 1;
      }
    }
  }

  async #connect(): Promise<WebSocket> {
    const { connection, path } = this.#options.client;
    const socket = new WebSocket(`${connection.server}${path}/webhooks/agent`, {
      headers: { authorization: await connection.authorization(), 'user-agent': 'fieldgate' },
      handshakeTimeout: PING_MS,
      maxPayload: LIMITS.questionBytes + ID_LENGTH,
    });
    let isHeard = true;
    const pings = setInterval(() => {
      if (!isHeard) return socket.terminate();
      isHeard = false;
      if (socket.readyState === WebSocket.OPEN) socket.send(RELAY.ping);
    }, PING_MS);
    this.#sockets.add(socket);
    // A close follows every error.
    socket.on('error', () => {});
    socket.on('close', () => {
      clearInterval(pings);
      this.#sockets.delete(socket);
    });
    socket.on('message', (data: Buffer) => {
      isHeard = true;
      void this.#reply(socket, data.toString());
    });
    await once(socket, 'open', { signal: this.#stopping.signal }).catch(({ message }: Error) => {
      socket.terminate();
      const advice = message.endsWith('403') ? '. That needs the ability sync on the whole cluster' : '';
      throw new CannotRun(`cannot take questions for webhooks from ${connection.server}: ${message}${advice}`);
    });
    return socket;
  }

  async #reply(socket: WebSocket, message: string): Promise<void> {
    const gap = message.indexOf(' ');
    if (gap < 0) return;
    this.#open += 1;
    const answer = await this.#answer(message.slice(gap + 1));
    this.#open -= 1;
    socket.send(`${message.slice(0, gap)} ${stringifyJson(answer)}`);
  }

  #answer(text: string): Promise<WebhookAnswer> | WebhookAnswer {
    if (this.#minute.until < performance.now()) this.#minute = { until: performance.now() + MINUTE_MS, questions: 0 };
    this.#minute.questions += 1;
    if (this.#minute.questions > LIMITS.questionsPerMinute || this.#open > LIMITS.openQuestions)
      return unasked('the agent gets too many questions');
    const question = v.safeParse(QuestionShape, tryParseJson(text));
    if (!question.success) return unasked('the agent cannot read the question');
    const subject = subjectOf(question.output);
    if (subject && sameKind(subject, SECRET)) return unasked('no Secret goes through the Worker');
    const { name } = question.output.webhook;
    return this.#options.webhooks.some((pattern) => matchesWildcard(pattern, name))
      ? this.#caller.ask(question.output)
      : unasked("the agent's --webhook leaves it out");
  }
}
