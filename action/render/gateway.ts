// Behind a proxy, a renderer fetches through this one on loopback. It lets only some hosts through, and keeps the
// login of the runner's proxy to itself.
import { once } from 'node:events';
import {
  type ClientRequest,
  createServer,
  type IncomingMessage,
  request as plainRequest,
  STATUS_CODES,
} from 'node:http';
import { request as secureRequest } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { unescape } from 'node:querystring';
import { type Duplex, pipeline } from 'node:stream';
import { proxyFor } from './proxy.ts';

export interface Gateway {
  readonly url: string;
  readonly close: () => void;
}

export async function openGateway(allows: (host: string) => boolean): Promise<Gateway> {
  const allowed = (address = ''): URL | undefined =>
    URL.canParse(address) && allows(new URL(address).hostname) ? new URL(address) : undefined;
  const server = createServer((asked, reply) => {
    const target = allowed(asked.url);
    if (target?.protocol !== 'http:') return void reply.writeHead(403).end();
    const proxy = proxyFor('http:');
    const passed = proxy
      ? through(proxy, asked)
      : plainRequest(target, { method: asked.method, headers: asked.headers });
    passed.on('error', () => reply.destroy());
    passed.on('response', (answer) =>
      pipeline(answer, reply.writeHead(answer.statusCode ?? 502, answer.headers), ignore),
    );
    asked.pipe(passed);
  });
  server.on('connect', (asked: IncomingMessage, client: Duplex) => {
    client.on('error', ignore);
    const target = allowed(`https://${asked.url}`);
    if (!target) return void client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    const join = (tunnel: Duplex, status = 200): void => {
      client.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n\r\n`);
      pipeline(client, tunnel, client, ignore);
    };
    const proxy = proxyFor('https:');
    if (!proxy) return join(connect(Number(target.port || 443), target.hostname));
    through(proxy, asked)
      .on('error', () => client.destroy())
      .on('connect', ({ statusCode }, tunnel) => join(tunnel, statusCode))
      .end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = (): void => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

function through(proxy: URL, { method, url: path, headers }: IncomingMessage): ClientRequest {
  const login = Buffer.from(unescape(`${proxy.username}:${proxy.password}`)).toString('base64');
  const signed = { ...headers, ...(proxy.username && { 'proxy-authorization': `Basic ${login}` }) };
  const send = proxy.protocol === 'https:' ? secureRequest : plainRequest;
  return send(proxy.origin, { method, path, headers: signed, servername: proxy.hostname, agent: false });
}

/** The renderer sees the broken connection, and reports it. */
function ignore(): void {}
