import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Stands in front of a Worker for one test, and keeps each request whole. `without` drops a header of every answer. */
export async function startRecorder(target: string, { without = '' } = {}) {
  const requests: string[] = [];
  const server = createServer((incoming, response) => void pass(incoming, response));
  async function pass(incoming: IncomingMessage, response: ServerResponse) {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming);
    requests.push(`${method} ${decodeURIComponent(url!)}\n${JSON.stringify(headers)}\n${body.toString()}`);
    request(target + url, { method, headers, agent: false }, (answer) => {
      delete answer.headers[without];
      pipeline(answer, response.writeHead(answer.statusCode!, answer.headers), () => {});
    })
      .on('error', () => response.destroy())
      .end(body);
  }
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}
