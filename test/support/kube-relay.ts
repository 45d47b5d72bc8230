import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import { request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { onTestFinished } from 'vitest';
import { scratchFolder } from './cli.ts';
import type { KubeApiServer } from './kube-apiserver.ts';

/** Acts before a request is passed on. It may also answer it, or change its URL. */
type Hook = (url: URL, response: ServerResponse) => unknown;

const PAGE_SIZE = 15;

export function kubeconfigFor(cluster: object, user: object = {}) {
  const file = join(scratchFolder(), 'kubeconfig');
  const contexts = [{ name: 'test', context: { cluster: 'test', user: 'test' } }];
  const config = {
    'current-context': 'test',
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
    contexts,
  };
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'Config', ...config }));
  return file;
}

/** The network in front of a real API server, for one test, which decides when and where it fails. */
export async function startRelay(kube: KubeApiServer) {
  const watches = new Set<ServerResponse>();
  const relay = {
    hook: (() => {}) as Hook,
    requests: [] as URL[],
    kubeconfig: '',
    dropWatches() {
      for (const response of watches) response.destroy();
    },
  };
  const server = createServer((incoming, response) => {
    const url = new URL(incoming.url!, kube.url);
    relay.requests.push(new URL(url));
    // A server may give shorter pages than are asked for.
    if (Number(url.searchParams.get('limit')) > PAGE_SIZE) url.searchParams.set('limit', String(PAGE_SIZE));
    if (url.searchParams.has('watch')) watches.add(response.on('close', () => watches.delete(response)));
    void Promise.resolve(relay.hook(url, response)).then(() => {
      if (response.headersSent || response.destroyed) return;
      const options = { ca: readFileSync(kube.caFile), headers: { authorization: `Bearer ${kube.token}` } };
      request(url, options, (answer) => {
        response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
        pipeline(answer, response, () => {});
      })
        .on('error', () => response.destroy())
        .end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  relay.kubeconfig = kubeconfigFor({ server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
  return relay;
}
