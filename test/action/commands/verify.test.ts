import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { verify } from '../../../action/commands/verify.ts';
import { forecastOf } from '../../../action/commands/verify/forecast.ts';
import { printedText } from '../../../action/commands/verify/print.ts';
import { check } from '../../../action/commands/check.ts';
import { INSTALLED } from '../../support/argocd-forecast.ts';
import { application, asFiles, IN_CLUSTER } from '../../support/argocd.ts';
import { scratchFolder } from '../../support/cli.ts';
import { Repository } from '../../support/repository.ts';
import { core, deployment, IMAGE, World } from '../../support/world.ts';

const TARGET = 'targets: [{paths: [k8s], deployer: ssa, field-manager: gitops, namespace: default}]';
const [OLD, NEW] = [deployment(), deployment({ image: 'nginx:1.26' })];
const ROLLED_OUT = { observedGeneration: 99, replicas: 3, updatedReplicas: 3, readyReplicas: 3 };

/** A repository that is its own remote, and a cluster that runs its first commit. */
class Shop {
  readonly world = new World().apply(core('Namespace', 'default')).apply(OLD);
  readonly repository: Repository;
  readonly url: string;
  readonly live = join(scratchFolder(), 'live.json');
  readonly base: string;
  /** Objects of Argo CD and Flux. */
  others: any[] = [];
  status: object = ROLLED_OUT;
  report: any;
  merge = '';

  constructor(files: object = {}) {
    this.repository = new Repository(asFiles({ 'k8s/web.json': OLD, ...files }));
    this.url = `file://${this.repository.folder}`;
    this.repository.git('remote', 'add', 'origin', this.url);
    this.base = this.repository.git('rev-parse', 'HEAD');
  }

  options() {
    const objects = [...this.world.objects.values()].map((each) =>
      each.kind === 'Deployment' ? { ...each, status: this.status } : each,
    );
    writeFileSync(
      this.live,
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [...INSTALLED, ...objects, ...this.others] }),
    );
    return { cwd: this.repository.folder, paths: [], live: this.live, complete: true };
  }

  async propose(files: object) {
    this.repository.commit(asFiles({ ...files }));
    this.report = (await check({ ...this.options(), base: 'main', changedOnly: true })).report;
    this.repository.git('checkout', '--quiet', '-B', 'main');
    this.merge = this.repository.git('rev-parse', 'HEAD');
    return this;
  }

  later(files: object) {
    return this.repository.commit(asFiles({ ...files })).git('rev-parse', 'HEAD');
  }

  async verify(more = {}) {
    const result = await verify({ ...this.options(), commit: this.merge, forecast: forecastOf(this.report), ...more });
    return { ...result.clusters[0].releases[0], state: result.state, text: printedText(result) };
  }
}

describe('a target, which has no status', () => {
  const proposing = (files: object, base = {}) => new Shop({ '.fieldgate.yaml': TARGET, ...base }).propose(files);

  test('is pending while any object is as before, and differs only for a third value', async () => {
    const made = deployment({
      metadata: { name: 'api' },
      container: { ports: [{ containerPort: 80 }], resources: { limits: { cpu: 0.5 } }, tty: false },
    });
    const shop = await proposing({ 'k8s/web.json': NEW, 'k8s/api.json': made });
    shop.world.apply(NEW);
    expect(await shop.verify()).toMatchObject({ state: 'pending', message: expect.stringContaining('default/api') });
    shop.world.apply(made);
    expect(await shop.verify()).toMatchObject({ state: 'as-forecast', uncompared: [] });
    shop.world.setImage('nginx:hot');
    expect((await shop.verify()).differences).toMatchObject([
      { path: IMAGE, forecast: 'nginx:1.26', live: 'nginx:hot', manager: 'kubectl-set' },
    ]);
  });

  test('is waited for', async () => {
    const shop = await proposing({ 'k8s/web.json': NEW });
    const waiting = shop.verify({ waitSeconds: 120 });
    setTimeout(() => shop.world.apply(NEW) && shop.options(), 1500);
    expect((await waiting).state).toBe('as-forecast');
  });

  test('fails when Kubernetes gives up on the rollout', async () => {
    const shop = await proposing({ 'k8s/web.json': NEW });
    shop.status = {
      ...ROLLED_OUT,
      conditions: [{ type: 'Progressing', reason: 'ProgressDeadlineExceeded', message: 'timed out' }],
    };
    expect((await shop.verify()).state).toBe('pending');
    shop.world.apply(NEW);
    expect(await shop.verify()).toMatchObject({ state: 'failed', unhealthy: [{ name: 'web', reason: 'timed out' }] });
  });

  test('is compared in the order of a list, and at the end of a long text', async () => {
    const withEnv = (...names: string[]) =>
      deployment({ container: { env: names.map((name) => ({ name, value: name })) } });
    const page = (end: string) => core('ConfigMap', 'page', { data: { 'index.html': 'x'.repeat(500) + end } });
    const shop = new Shop({ '.fieldgate.yaml': TARGET, 'k8s/web.json': withEnv('A', 'B'), 'k8s/page.json': page('a') });
    shop.world.apply(withEnv('A', 'B')).apply(page('a'));
    await shop.propose({ 'k8s/web.json': withEnv('B', 'A'), 'k8s/page.json': page('b') });
    shop.world.apply(page('b'));
    expect((await shop.verify()).state).toBe('pending');
    shop.world.apply(withEnv('B', 'A'));
    expect(await shop.verify()).toMatchObject({ state: 'as-forecast', compared: 2 });
    shop.world.apply(page('from a vault'));
    expect((await shop.verify()).differences).toMatchObject([{ name: 'page', live: '(hidden)' }]);
  });

  test("does not pass over a Secret's value, or an object that is out of sight", async () => {
    const secret = (password: string) => core('Secret', 'login', { data: { password: btoa(password) } });
    const shop = new Shop({ '.fieldgate.yaml': TARGET, 'k8s/login.json': secret('first-one') });
    shop.world.apply(secret('first-one'));
    await shop.propose({ 'k8s/login.json': secret('second-one') });
    const { state, text } = await shop.verify();
    expect([state, text]).toEqual([
      'pending',
      expect.stringContaining('Not compared: Secret default/login .data.password'),
    ]);
    shop.world.objects.delete([...shop.world.objects.keys()].at(-1)!);
    expect(await shop.verify({ complete: false })).toMatchObject({
      state: 'pending',
      message: expect.stringContaining('cannot be seen'),
    });
  });

  test('is not taken to be deployed because another is', async () => {
    const secret = (password: string) => core('Secret', 'login', { data: { password: btoa(password) } });
    const shop = new Shop({ '.fieldgate.yaml': TARGET, 'k8s/login.json': secret('first-one') });
    shop.world.apply(secret('first-one'));
    await shop.propose({ 'k8s/login.json': secret('second-one'), 'k8s/web.json': NEW });
    shop.report.objects.find(({ kind }) => kind === 'Secret').release = {
      tool: 'helm',
      kind: 'target',
      namespace: '',
      name: 'login',
    };
    shop.world.apply(NEW);
    expect(await shop.verify()).toMatchObject({
      state: 'pending',
      text: expect.stringContaining('nothing could be compared'),
    });
  });
});

describe('an Application', () => {
  async function proposing() {
    const shop = new Shop();
    const source = { repoURL: shop.url, path: 'k8s' };
    const spec = { source, destination: { server: IN_CLUSTER, namespace: 'default' }, syncPolicy: { automated: {} } };
    const says = (status: object) => void (shop.others = [{ ...application('web', spec), status }]);
    const synced = (revision: string) => ({
      sync: { status: 'Synced', revision, comparedTo: { source } },
      history: [{ revision, source, deployStartedAt: '2030-01-01T00:00:00Z' }],
    });
    const failed = (revision: string, message: string) => ({
      ...synced(shop.base),
      sync: { status: 'OutOfSync', revision, comparedTo: { source } },
      operationState: { phase: 'Failed', message, syncResult: { revision, source } },
    });
    const metadata = { annotations: { 'argocd.argoproj.io/tracking-id': 'web:apps/Deployment:default/web' } };
    const runs = (image: string, replicas = 2) => shop.world.apply(deployment({ image, replicas, metadata }));
    runs('nginx:1.25', 3);
    says(synced(shop.base));
    await shop.propose({ 'k8s/web.json': deployment({ image: 'nginx:1.26', replicas: 2 }) });
    return { shop, says, synced, failed, runs };
  }

  test('has deployed only what its status says, and then an old value differs', async () => {
    const { shop, says, synced, failed, runs } = await proposing();
    runs('nginx:1.26');
    says({ ...synced(shop.base), sync: failed(shop.merge, '').sync });
    expect(await shop.verify()).toMatchObject({ state: 'pending', message: expect.stringContaining('has not synced') });
    says(synced(shop.merge));
    expect((await shop.verify()).state).toBe('as-forecast');
    runs('nginx:1.25');
    expect((await shop.verify()).state).toBe('differs');
  });

  test('answers only for the fields that no later commit changes', async () => {
    const { shop, says, synced, runs } = await proposing();
    says(synced(shop.later({ 'k8s/web.json': deployment({ image: 'nginx:1.27', replicas: 2 }) })));
    runs('nginx:1.27');
    expect(await shop.verify()).toMatchObject({ state: 'as-forecast', compared: 1, uncompared: [{ path: IMAGE }] });
    runs('nginx:1.27', 9);
    expect((await shop.verify()).differences).toMatchObject([{ path: '.spec.replicas', live: 9 }]);
  });

  test("fails with a later commit's sync only if that commit leaves it alone", async () => {
    const { shop, says, failed } = await proposing();
    says(failed(shop.later({ 'README.md': 'Hello' }), 'frozen'));
    expect(await shop.verify()).toMatchObject({ state: 'failed', message: 'frozen' });
    says(failed(shop.later({ 'k8s/web.json': deployment({ replicas: -1 }) }), 'negative'));
    expect(await shop.verify()).toMatchObject({ state: 'pending', message: expect.stringContaining('later commit') });
  });

  test('waits for the settings that its parent gives it', async () => {
    const { shop, says, synced } = await proposing();
    const change = { path: '.spec.project', from: 'default', to: 'shop' };
    const entry = {
      ...shop.others[0].metadata,
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      outcome: 'update',
    };
    shop.report.objects.push({ ...entry, changes: [change], outline: { 'f:spec': { 'f:project': 0 } }, warnings: [] });
    says(synced(shop.merge));
    expect(await shop.verify()).toMatchObject({ state: 'pending', message: expect.stringContaining('own settings') });
  });

  test('is not blamed for health or an error that is older than the merge', async () => {
    const { shop, says, synced, runs } = await proposing();
    runs('nginx:1.26');
    const stateWith = async (status: object) => (says(status), (await shop.verify()).state);
    const degraded = (lastTransitionTime: string) => ({
      ...synced(shop.merge),
      health: { status: 'Degraded', lastTransitionTime },
    });
    const broken = (lastTransitionTime: string) => ({
      conditions: [{ type: 'ComparisonError', message: 'no', lastTransitionTime }],
    });
    const [early, late] = ['2020-01-01T00:00:00Z', '2099-01-01T00:00:00Z'];
    const states: string[] = [];
    for (const status of [degraded(early), degraded(late), broken(early), broken(late)])
      states.push(await stateWith(status));
    expect(states).toEqual(['as-forecast', 'failed', 'pending', 'failed']);
  });
});

describe('Flux', () => {
  const object = (group: string, kind: string, spec: object, status: object, labels = {}) => ({
    apiVersion: `${group}.toolkit.fluxcd.io/v1`,
    kind,
    metadata: { name: 'web', namespace: 'default', generation: 2, labels },
    spec,
    status,
  });
  const ready = (status: string, reason = '', message = '') => ({
    observedGeneration: 2,
    conditions: [{ type: 'Ready', status, reason, message, lastTransitionTime: '2099-01-01T00:00:00Z' }],
  });
  const PARENT = { 'kustomize.toolkit.fluxcd.io/name': 'web', 'kustomize.toolkit.fluxcd.io/namespace': 'default' };

  /** The forecast of a target, given to a release of this kind: rendering one needs Kustomize or Helm. */
  async function proposing(kind: string) {
    const shop = await new Shop({ '.fieldgate.yaml': TARGET }).propose({ 'k8s/web.json': NEW });
    for (const entry of shop.report.objects) entry.release = { tool: 'flux', kind, namespace: 'default', name: 'web' };
    const verifying = (applied: string, tried: string, status: object, helm: object = {}, more = {}) => {
      const revisions = { lastAppliedRevision: `main@sha1:${applied}`, lastAttemptedRevision: `main@sha1:${tried}` };
      shop.others = [
        object('source', 'GitRepository', { url: shop.url, ref: { branch: 'main' } }, {}),
        object(
          'kustomize',
          'Kustomization',
          { sourceRef: { kind: 'GitRepository', name: 'web' }, ...more },
          { ...status, ...revisions },
        ),
        object('helm', 'HelmRelease', {}, helm, PARENT),
      ];
      return shop.verify();
    };
    return { shop, verifying, base: shop.base, merge: shop.merge };
  }

  test('a Kustomization fails only with a commit that has the merge', async () => {
    const { shop, verifying, base, merge } = await proposing('Kustomization');
    const refused = ready('False', 'ReconciliationFailed', 'Deployment "web" is invalid: Invalid value: "hunter22"');
    expect((await verifying(base, base, refused)).state).toBe('pending');
    expect(await verifying(base, merge, refused)).toMatchObject({
      state: 'failed',
      message: refused.conditions[0].message,
    });
    const { message } = await verifying(
      base,
      merge,
      refused,
      {},
      { postBuild: { substituteFrom: [{ kind: 'Secret' }] } },
    );
    expect(message).toBe('Deployment "web" is invalid: Invalid value: "(hidden)"');
    expect((await verifying(base, merge, ready('False', 'DependencyNotReady', 'waits'))).state).toBe('pending');
    shop.world.apply(NEW);
    expect((await verifying(merge, merge, ready('True'))).state).toBe('as-forecast');
  });

  test('a HelmRelease follows its parent, its generation and then its objects', async () => {
    const { shop, verifying, base, merge } = await proposing('HelmRelease');
    const [fine, stale] = [ready('True'), { ...ready('True'), observedGeneration: 1 }];
    expect((await verifying(merge, merge, fine, fine)).message).toContain('still as before');
    expect(await verifying(merge, merge, fine, ready('False', 'UpgradeFailed', 'no room'))).toMatchObject({
      state: 'failed',
      message: 'no room',
    });
    shop.world.apply(NEW);
    expect((await verifying(base, base, fine, fine)).message).toContain('Kustomization default/web has not deployed');
    expect((await verifying(merge, merge, fine, stale)).state).toBe('pending');
    expect((await verifying(merge, merge, fine, fine)).state).toBe('as-forecast');
  });
});

test('refuses what is no report, and a cluster that the forecast is not for', async () => {
  expect(() => forecastOf({ version: 1, sources: [], objects: [{}] })).toThrow('objects.0.apiVersion is missing');
  const shop = await new Shop({ '.fieldgate.yaml': TARGET }).propose({ 'k8s/web.json': NEW });
  shop.report.sources = [{ cluster: 'prod' }, { cluster: 'staging' }];
  await expect(shop.verify()).rejects.toThrow('say with --cluster');
  await expect(shop.verify({ cluster: 'other' })).rejects.toThrow('not for the cluster other');
  await expect(shop.verify({ commit: 'nothing' })).rejects.toThrow('"nothing" is no commit');
});
