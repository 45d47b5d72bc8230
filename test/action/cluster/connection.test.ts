import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Connection, Refusal, Unreachable } from '../../../action/cluster/client/connection.ts';
import { WorkerClient } from '../../../action/cluster/client/worker-client.ts';
import { PROTOCOL, PROTOCOL_HEADER } from '../../../shared/protocol/version.ts';

/** Answers with each reply in turn, and then with the last. */
async function serverOf(...replies: RequestListener[]) {
  const tokens: (string | undefined)[] = [];
  const server = createServer((request, response) => {
    tokens.push(request.headers.authorization);
    (replies[tokens.length - 1] ?? replies.at(-1)!)(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, tokens, close };
}

const reply =
  (status: number, body: string | Buffer, headers = {}): RequestListener =>
  (_, response) =>
    void response.writeHead(status, { [PROTOCOL_HEADER]: PROTOCOL, ...headers }).end(body);
const refusal = (status: number, headers = {}) => reply(status, '{"kind":"Status","message":"the reason"}', headers);
const ok = reply(200, '{"fine":true}');
const reset: RequestListener = (request) => void request.socket.destroy();
const silence: RequestListener = () => {};
const GET = { method: 'GET', path: '/x' } as const;

describe('a connection', () => {
  it.each([
    ['a 503', refusal(503)],
    ['a 429', refusal(429, { 'retry-after': '0' })],
    ["a proxy's error page", reply(502, '<html>')],
    ['a reset', reset],
    ["Cloudflare's 520", reply(520, 'error code: 520')],
    ["Cloudflare's 524", reply(524, '<html>')],
    ['error 1102', reply(503, 'error code: 1102')],
    ['an answer that breaks off', reply(200, '{"objects":[')],
  ])('tries again after %s, with a token that it asks for anew', async (_, fault) => {
    const { server, tokens } = await serverOf(fault, fault, ok);
    const token = () => `t${tokens.length}`;
    expect(await new Connection({ server, token }).json(GET)).toEqual({ fine: true });
    expect(tokens).toEqual(['Bearer t0', 'Bearer t1', 'Bearer t2']);
  });

  it('unpacks an answer that comes compressed', async () => {
    const { server } = await serverOf(reply(200, gzipSync('{"fine":"é"}'), { 'content-encoding': 'gzip' }));
    expect(await new Connection({ server, token: 't' }).json(GET)).toEqual({ fine: 'é' });
  });

  it('sends a request that cannot be repeated only once, even if a kept connection breaks', async () => {
    const { server, tokens } = await serverOf(ok, ok, reset, ok);
    const connection = new Connection({ server, token: 't' });
    await connection.send(GET);
    await connection.send(GET);
    await expect(connection.send({ method: 'POST', path: '/x', once: true })).rejects.toThrow(Unreachable);
    expect(tokens).toHaveLength(3);
  });

  it('gives up, and says what failed', async () => {
    const options = { token: 't', attempts: 2 };
    const failing = await serverOf(refusal(503));
    await expect(new Connection({ ...options, ...failing }).send(GET)).rejects.toThrow(
      `${failing.server} failed (503): the reason`,
    );
    expect(failing.tokens).toHaveLength(2);
    const silent = await serverOf(silence);
    await expect(new Connection({ ...options, ...silent, timeoutMs: 100 }).send(GET)).rejects.toThrow(
      'no answer within 0.1 s',
    );
    silent.close();
    await expect(new Connection({ ...options, ...silent }).send(GET)).rejects.toThrow(Unreachable);
  });

  it.each([
    [503, 'error code: 1102', /out of CPU time or memory.*Workers Paid plan/, 2],
    [503, '<span class="cf-error-code">1102</span>', /out of CPU time or memory/, 2],
    [503, '{"status":503,"error_code":1102}', /out of CPU time or memory/, 2],
    [429, '<title>Error 1027</title>', /requests for today are used up.*Workers Paid plan/, 1],
    [413, '<html>', /no request this large/, 1],
    [522, '', /Cloudflare got no answer/, 2],
  ])('names the cause of a %i with %j', async (status, body, cause, requests) => {
    const { server, tokens } = await serverOf(reply(status, body));
    await expect(new Connection({ server, token: 't', attempts: 2 }).send(GET)).rejects.toThrow(cause);
    expect(tokens).toHaveLength(requests);
  });

  it.each([
    ['error 1102, and keeps to the size that passed', reply(503, 'error code: 1102'), [100, 50, 25, 25, 25, 25]],
    ['a 413', refusal(413), [100, 50, 25, 25, 50, 25, 25]],
  ])('halves a batch after %s', async (_, tooHeavy, expected) => {
    const { server } = await serverOf((request, response) =>
      (Number(request.url!.split('=')[1]) > 30 ? tooHeavy : ok)(request, response),
    );
    const client = new WorkerClient({ server, token: 't', cluster: 'c' });
    const items = Array.from({ length: 100 }, (_item, index) => index);
    const sizes: number[] = [];
    const parts = await client.inHalves('/x', items, async (part, divisible) => {
      sizes.push(part.length);
      await client.ask<any>({ ...GET, query: { size: String(part.length) }, divisible });
      return part;
    });
    expect([parts.flat(), sizes]).toEqual([items, expected]);
  });

  it('does not repeat what was refused', async () => {
    const { server, tokens } = await serverOf(refusal(401), ok);
    const error = await new Connection({ server, token: 't' }).send(GET).catch((caught) => caught);
    expect(error).toBeInstanceOf(Refusal);
    expect([error.message, tokens.length]).toEqual([`${server} did not accept the token (401): the reason`, 1]);
  });

  it.each([
    ['a 503', refusal(503), 1],
    ['a reset', reset, 1],
    ['a 429', refusal(429), 2],
  ])('repeats a write after %s only if it cannot have counted', async (_, fault, requests) => {
    const { server, tokens } = await serverOf(fault, ok);
    await Promise.allSettled([new Connection({ server, token: 't' }).send({ method: 'POST', path: '/x', once: true })]);
    expect(tokens).toHaveLength(requests);
  });

  it('follows no redirect', async () => {
    const elsewhere = await serverOf(ok);
    const { server } = await serverOf(reply(307, '', { location: elsewhere.server }));
    await expect(new Connection({ server, token: 't' }).send(GET)).rejects.toThrow('redirect');
    expect(elsewhere.tokens).toEqual([]);
  });

  // Making a Connection sends nothing.
  it.each(['http://fieldgate.invalid', 'http://127.0.0.1.invalid', 'http://localhost.invalid'])(
    'is not made over plain HTTP to %s',
    (server) => {
      expect(() => new Connection({ server, token: 't' })).toThrow('refusing to send a token over plain HTTP');
    },
  );

  it.each(['http://localhost:1', 'http://127.0.0.1:1', 'http://[::1]:1', 'https://fieldgate.invalid/base'])(
    'is made to %s',
    (server) => {
      expect(new Connection({ server: `${server}/`, token: 't' }).server).toBe(server);
    },
  );

  it.each(['fieldgate.invalid', 'ftp://fieldgate.invalid', 'https://user:password@fieldgate.invalid'])(
    'is not made to %s',
    (server) => {
      expect(() => new Connection({ server, token: 't' })).toThrow(/^the server must be a plain URL/);
    },
  );

  it('does not quote a token that cannot be sent', async () => {
    const { server } = await serverOf(ok);
    await expect(new Connection({ server, token: 'line\nbreak' }).send(GET)).rejects.toThrow(
      /^the token is empty, or holds/,
    );
  });

  it.each<[string, RequestListener]>([
    ["another server's JSON", (_, response) => void response.end('{}')],
    [
      'the 404 of a Worker that names no protocol',
      (_, response) => void response.writeHead(404).end('{"kind":"Status","message":"none"}'),
    ],
    ['a Worker of an earlier protocol', reply(200, '{}', { [PROTOCOL_HEADER]: PROTOCOL - 1 })],
  ])('says what to do about %s', async (_, answer) => {
    const { server } = await serverOf(answer);
    await expect(new WorkerClient({ server, token: 't', cluster: 'c' }).drift({})).rejects.toThrow(
      /is not a Fieldgate Worker of protocol .*deploy this release's Worker first/,
    );
  });

  it('works with a Worker of a later protocol', async () => {
    const { server } = await serverOf(reply(200, '{"fine":true}', { [PROTOCOL_HEADER]: PROTOCOL + 1 }));
    expect(await new Connection({ server, token: 't' }).json(GET)).toEqual({ fine: true });
  });
});
