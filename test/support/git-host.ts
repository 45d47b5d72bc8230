import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';
import type { Origin } from './origin.ts';

/** Listens on loopback for the length of a test, and records each request with its login. */
export async function listen(answer: RequestListener) {
  const requests: { line: string; authorization?: string }[] = [];
  const server = createServer((asked, reply) => {
    requests.push({ line: `${asked.method} ${asked.url}`, authorization: asked.headers.authorization });
    answer(asked, reply);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { server, host, url: `http://${host}`, requests };
}

/** Real git over HTTP, with each repository at `/team/NAME`. It also answers as a proxy would. */
export const gitHost =
  (repositories: Record<string, Origin>, token?: string): RequestListener =>
  async (asked, reply) => {
    const origin = repositories[/\/team\/(\w+)/.exec(asked.url!)?.[1] ?? ''];
    const isGreeting = asked.url!.includes('/info/refs');
    if (!origin || (!isGreeting && asked.method !== 'POST')) return reply.writeHead(404).end();
    if (token && asked.headers.authorization !== `Basic ${btoa(`x-access-token:${token}`)}`)
      return reply.writeHead(401).end();
    const body = await buffer(asked);
    const args = ['upload-pack', '--stateless-rpc', ...(isGreeting ? ['--advertise-refs'] : []), origin.folder];
    const { stdout } = spawnSync('git', ['-c', 'uploadpack.allowFilter=true', ...args], {
      input: asked.headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body,
      env: { ...process.env, GIT_PROTOCOL: 'version=2' },
    });
    const type = `application/x-git-upload-pack-${isGreeting ? 'advertisement' : 'result'}`;
    return reply.writeHead(200, { 'content-type': type }).end(stdout);
  };
