import { LIMITS } from '../../shared/limits.ts';
import { RELAY } from '../../shared/protocol/webhooks.ts';
import { unasked } from '../../shared/release/live/webhook-question.ts';

interface Waiting {
  readonly socket: WebSocket;
  readonly settle: (answer: string) => void;
}

/** A webhook may take 30 s. */
const PATIENCE_MS = 35_000;
const NO_AGENT = 'no `fieldgate sync --watch --ask-webhooks` is connected for this cluster';

/**
 * Passes questions for webhooks to a cluster's agent, over a WebSocket that hibernates. Each message is an id, a space and
 * JSON. Nothing is stored, since an answer may hold a password.
 */
export class Relay {
  readonly #state: DurableObjectState;
  readonly #waiting = new Map<string, Waiting>();

  constructor(state: DurableObjectState) {
    this.#state = state;
  }

  connect(): Response {
    const { 0: client, 1: server } = new WebSocketPair();
    this.#state.setWebSocketAutoResponse(new WebSocketRequestResponsePair(RELAY.ping, RELAY.pong));
    this.#state.acceptWebSocket(server);
    server.serializeAttachment(Date.now() + RELAY.lifeSeconds * 1000);
    return new Response(null, { status: 101, webSocket: client });
  }

  ask(question: string): Promise<string> | string {
    const socket = this.#newest();
    if (!socket) return JSON.stringify({ ...unasked(NO_AGENT), lacksAgent: true });
    if (this.#waiting.size >= LIMITS.openQuestions) return without('too many questions are open at once');
    const id = crypto.randomUUID();
    socket.send(`${id} ${question}`);
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.drop(socket), PATIENCE_MS);
      const settle = (answer: string): void => {
        clearTimeout(timer);
        this.#waiting.delete(id);
        resolve(answer);
      };
      this.#waiting.set(id, { socket, settle });
    });
  }

  hear(socket: WebSocket, message: string): void {
    const gap = message.indexOf(' ');
    const waiting = this.#waiting.get(message.slice(0, gap));
    if (waiting?.socket === socket) waiting.settle(message.slice(gap + 1));
  }

  /** An agent that is still there connects again. */
  drop(socket: WebSocket): void {
    for (const waiting of this.#waiting.values())
      if (waiting.socket === socket) waiting.settle(without('the agent went away before it answered'));
    if (socket.readyState !== WebSocket.CLOSED) socket.close(1000);
  }

  #newest(): WebSocket | undefined {
    const endOf = (socket: WebSocket): number => socket.deserializeAttachment() as number;
    return this.#state
      .getWebSockets()
      .filter((socket) => socket.readyState === WebSocket.OPEN && endOf(socket) > Date.now())
      .sort((a, b) => endOf(b) - endOf(a))[0];
  }
}

function without(reason: string): string {
  return JSON.stringify(unasked(reason));
}
