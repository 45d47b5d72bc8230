// One HTTP request and its answer. Node's `fetch` would do, but it takes a tenth of a short check to load.
import type { Agent, IncomingHttpHeaders, IncomingMessage } from 'node:http';

export interface HttpRequest {
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | undefined;
  /** A kept connection may turn out to be closed, which a request that cannot be repeated must not risk. */
  readonly needsNewConnection: boolean;
  readonly signal: AbortSignal;
}

export interface HttpAnswer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
}

/** workerd closes a connection after five idle seconds. */
const IDLE_MS = 4000;

const keptAgents = new Map<string, Agent>();

/** Follows no redirect. Rejects if the connection fails, or ends before the answer does. */
export async function exchange(url: URL, { needsNewConnection, body, ...options }: HttpRequest): Promise<HttpAnswer> {
  const isRemote = url.protocol === 'https:';
  const { Agent, globalAgent, request } = isRemote ? await import('node:https') : await import('node:http');
  // The global agent's options hold the proxy that NODE_USE_ENV_PROXY asks for.
  const inherited = (globalAgent as { options?: object }).options;
  const agentOf = (keepAlive: boolean): Agent => new Agent({ ...inherited, keepAlive, timeout: IDLE_MS });
  const kept = keptAgents.get(url.protocol) ?? agentOf(true);
  keptAgents.set(url.protocol, kept);

  const headers = { ...options.headers, 'accept-encoding': isRemote ? 'gzip' : 'identity' };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { ...options, headers, agent: needsNewConnection ? agentOf(false) : kept }, resolve)
      .on('error', reject)
      .end(body);
  });
  const chunks: Buffer[] = [];
  await new Promise((resolve, reject) => {
    response
      .on('data', (chunk: Buffer) => chunks.push(chunk))
      .on('end', resolve)
      .on('error', reject);
  });
  const sent = Buffer.concat(chunks);
  const isPacked = response.headers['content-encoding'] === 'gzip' && sent.length > 0;
  const text = (isPacked ? (await import('node:zlib')).gunzipSync(sent) : sent).toString();
  return { status: response.statusCode ?? 0, headers: response.headers, text };
}
