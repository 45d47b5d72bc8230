import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { generate } from 'selfsigned';

/** A string refuses, a list is a JSON patch, and an object is the whole response. */
export type Handler = (request: any, reply: ServerResponse) => unknown;

export async function certificateFor(name: string) {
  const altNames = [
    { type: 2 as const, value: name },
    { type: 7 as const, ip: '127.0.0.1' },
  ];
  const made = await generate([{ name: 'commonName', value: name }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date(Date.now() - 86_400_000),
    extensions: [{ name: 'subjectAltName', altNames }],
  });
  return { key: made.private, cert: made.cert, caBundle: Buffer.from(made.cert).toString('base64') };
}

/** Webhooks that the real API server and Fieldgate both call. The path names the handler. */
export async function startWebhooks(host = '127.0.0.1', serverName = 'localhost') {
  const { caBundle, ...tls } = await certificateFor(serverName);
  const handlers = new Map<string, Handler>();
  const calls: { name: string; isOurs: boolean; url: string; review: any; request: any }[] = [];
  const server = createServer(tls, (message, reply) => {
    void (async () => {
      const review: any = await json(message);
      const [name, { request }] = [message.url!.slice(1).split('?')[0]!, review];
      calls.push({ name, isOurs: message.headers['user-agent'] === 'fieldgate', url: message.url!, review, request });
      const answer = await handlers.get(name)?.(request, reply);
      if (reply.writableEnded) return;
      const response = Array.isArray(answer)
        ? { allowed: true, patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(answer)).toString('base64') }
        : typeof answer === 'string'
          ? { allowed: false, status: { code: 403, message: answer } }
          : (answer ?? { allowed: true });
      const body = { apiVersion: review.apiVersion, kind: review.kind, response: { uid: request.uid, ...response } };
      reply.setHeader('content-type', 'application/json').end(JSON.stringify(body));
    })();
  }).listen(0, host);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    port,
    caBundle,
    handlers,
    calls,
    clientConfig: (name: string) => ({ url: `https://${host}:${port}/${name}`, caBundle }),
    stop: () => {
      server.closeAllConnections();
      server.close();
    },
  };
}

export type Webhooks = Awaited<ReturnType<typeof startWebhooks>>;

export function webhookConfiguration(
  type: 'Mutating' | 'Validating',
  name: string,
  resources: string[],
  more: any,
): any {
  const rules = [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE', 'UPDATE', 'DELETE'], resources }];
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: `${type}WebhookConfiguration`,
    metadata: { name },
    webhooks: [{ name: `${name}.example.com`, admissionReviewVersions: ['v1'], sideEffects: 'None', rules, ...more }],
  };
}
