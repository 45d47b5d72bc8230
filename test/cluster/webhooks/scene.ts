import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { withLiveSources } from '../../../action/cluster/live/sources.ts';
import { timestamp } from '../../../shared/apiserver/meta/write-request.ts';
import { manifestDrift } from '../../../shared/drift/manifest-drift.ts';
import { plan } from '../../../shared/plan.ts';
import { KubeApiServer, toolPath } from '../../support/kube-apiserver.ts';
import { stream } from '../../support/web-app.ts';
import { type Handler, startWebhooks, webhookConfiguration, type Webhooks } from '../../support/webhook-server.ts';
import { manifestsOf, releasesOf } from '../../support/world.ts';

export const EVENTUALLY = { timeout: 60_000, interval: 100 };
export const ADMIN = { user: 'admin', groups: ['system:masters'] };

/** A real API server that calls webhooks, and a server of webhooks, for one test file. */
export function useWebhooks(controllers?: string[]) {
  const parts = {} as { kube: KubeApiServer; hooks: Webhooks };
  beforeAll(async () => {
    process.env.PATH = toolPath();
    [parts.kube, parts.hooks] = await Promise.all([
      KubeApiServer.start({ controllers, admitsFully: true }),
      startWebhooks(),
    ]);
  });
  afterAll(() => (parts.hooks?.stop(), parts.kube?.stop()));

  /** A Namespace of one test's own, to which its webhooks are limited. */
  async function scene() {
    const { kube, hooks } = parts;
    const namespace = `n${randomBytes(4).toString('hex')}`;
    const applyArgs = ['apply', '--server-side', '--field-manager=gitops', '-n', namespace, '-f', '-'];
    const apply = (...objects: any[]) => kube.kubectl(applyArgs, stream(...objects));
    const metadata = { name: namespace, labels: { scene: namespace } };
    await apply(
      { apiVersion: 'v1', kind: 'Namespace', metadata },
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default' } },
    );

    /** A configuration holds a second webhook, whose refusal shows that the server has loaded it. */
    async function register(
      type: 'Mutating' | 'Validating',
      short: string,
      resources: string[],
      handler: Handler = () => undefined,
      more = {},
    ) {
      const name = `${namespace}-${short}`;
      const namespaceSelector = { matchLabels: metadata.labels };
      const settings = { clientConfig: hooks.clientConfig(name), namespaceSelector, ...more };
      const configuration = webhookConfiguration(type, name, resources, settings);
      const probe = { clientConfig: hooks.clientConfig('probe'), objectSelector: { matchLabels: { probe: name } } };
      configuration.webhooks.push(...webhookConfiguration(type, 'probe', ['endpoints'], probe).webhooks);
      hooks.handlers.set(name, handler).set('probe', () => 'loaded');
      await apply(configuration);
      onTestFinished(async () => {
        await kube.kubectl(['delete', configuration.kind, name]);
      });
      const body = { apiVersion: 'v1', kind: 'Endpoints', metadata: { name: 'probe', labels: { probe: name } } };
      const path = `/api/v1/namespaces/${namespace}/endpoints?dryRun=All`;
      await expect.poll(async () => (await kube.request('POST', path, { body })).text, EVENTUALLY).toContain('loaded');
      return `${name}.example.com`;
    }

    function forecast(head: any[], base?: any[], more: object = {}) {
      const options = { deployer: 'ssa', fieldManager: 'gitops', namespace, identity: ADMIN, prune: true, ...more };
      const releases = releasesOf({ options, manifests: manifestsOf(head), base: base && manifestsOf(base) });
      return withLiveSources({ cwd: '/', kubeconfig: kube.kubeconfig, askWebhooks: true }, async (live) =>
        plan({ now: timestamp(Date.now()), ...releases }, await live.open(undefined)),
      );
    }

    function drift(manifests: any[], askWebhooks = true) {
      const options = { deployer: 'ssa', fieldManager: 'gitops', namespace, identity: ADMIN };
      const { head } = releasesOf({ options, manifests: manifestsOf(manifests) });
      return withLiveSources({ cwd: '/', kubeconfig: kube.kubeconfig, askWebhooks }, async (live) =>
        manifestDrift(head, await live.open(undefined), { now: timestamp(Date.now()) }),
      );
    }

    const calls = (isOurs: boolean) =>
      hooks.calls.filter((call) => call.name.startsWith(namespace) && call.isOurs === isOurs);
    const tryApply = (...objects: any[]) => kube.run('kubectl', applyArgs, stream(...objects));
    return { ...parts, namespace, apply, tryApply, register, forecast, drift, calls };
  }
  return { parts, scene };
}

export const settings = (data: Record<string, string>, metadata = {}): any => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'settings', ...metadata },
  data,
});

export function workload(kind: string, image = 'registry.example/web:1'): any {
  const labels = { app: kind.toLowerCase() };
  const containers = [{ name: 'app', image }];
  const template = { metadata: { labels }, spec: { containers, ...(kind === 'Job' && { restartPolicy: 'Never' }) } };
  const own =
    kind === 'Job' ? {} : { selector: { matchLabels: labels }, ...(kind === 'StatefulSet' && { serviceName: 'web' }) };
  return {
    apiVersion: kind === 'Job' ? 'batch/v1' : 'apps/v1',
    kind,
    metadata: { name: 'web' },
    spec: { ...own, template },
  };
}
