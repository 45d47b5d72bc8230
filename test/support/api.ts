import { randomUUID } from 'node:crypto';
import type { Grant } from '../../shared/protocol/access.ts';
import { ADMIN_TOKEN, newCluster, type TestWorker } from './worker.ts';

export { widgetDefinition } from './widget.ts';

export const APPLY = { 'content-type': 'application/apply-patch+yaml' };
export const MERGE_PATCH = { 'content-type': 'application/merge-patch+json' };
export const JSON_PATCH = { 'content-type': 'application/json-patch+json' };
export const STRATEGIC_PATCH = { 'content-type': 'application/strategic-merge-patch+json' };

/** One caller of a test's Worker, by default the admin. Paths start from `prefix`. */
export class Api {
  constructor(
    readonly worker: TestWorker,
    readonly token: string | null = ADMIN_TOKEN,
    readonly prefix = '',
  ) {}

  send(method: string, path: string, body?: unknown, headers?: Record<string, string>) {
    return this.worker.request(method, this.prefix + path, { body, headers, token: this.token });
  }

  /** The body of an answer that must be no refusal. */
  async ok(...request: Parameters<Api['send']>) {
    const { status, text, body } = await this.send(...request);
    if (status >= 300) throw new Error(`${request[0]} ${request[1]} answered ${status}: ${text}`);
    return body;
  }

  /** The events of a watch, as they arrive. */
  async watch(path: string) {
    const response = await this.worker.fetch(
      'GET',
      `${this.prefix}${path}${path.includes('?') ? '&' : '?'}watch=true`,
      { token: this.token },
    );
    const events: any[] = [];
    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
    const read = async () => {
      let unfinished = '';
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        const lines = (unfinished + chunk.value).split('\n');
        unfinished = lines.pop()!;
        events.push(...lines.map((line) => JSON.parse(line)));
      }
    };
    const seen = () => events.map(({ type, object }) => `${type} ${object.metadata.name ?? object.code ?? ''}`.trim());
    return { status: response.status, events, seen, ended: read(), stop: () => reader.cancel() };
  }

  in(cluster = newCluster()) {
    return new Api(this.worker, this.token, `/clusters/${cluster}`);
  }

  as(token: string | null) {
    return new Api(this.worker, token, this.prefix);
  }

  /** The holder of a new token. */
  async granted(grant: Partial<Grant> & { name?: string; expiresAt?: string }) {
    const made = await new Api(this.worker, this.token).ok('POST', '/tokens', { name: randomUUID(), ...grant });
    return this.as(made.token);
  }
}

export const core = (kind: string, namespace: string | undefined, name: string, rest: any = {}) => ({
  apiVersion: 'v1',
  kind,
  ...rest,
  metadata: { namespace, name, ...rest.metadata },
});

export const widget = (name: string, rest = {}) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name },
  ...rest,
});

export const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
export const SECRETS = '/api/v1/namespaces/default/secrets';
export const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
export const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';
