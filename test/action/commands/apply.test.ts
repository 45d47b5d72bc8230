import { expect, it } from 'vitest';
import type { JsonObject } from '../../../shared/value/json.ts';
import { MERGE_PATCH, STRATEGIC_PATCH } from '../../support/api.ts';
import { listOf, useClusters } from '../../support/commands.ts';
import { TrackedObject } from '../../support/tracked-object.ts';
import { configMap, containerPatch, policy, policyDefinition, stream, webApp } from '../../support/web-app.ts';

const newCluster = useClusters();
const WEB = '/apis/apps/v1/namespaces/default/deployments/web';
const STAMP = 'fieldgate/applied-hash';
const SHOP = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } };

function standalone() {
  const cluster = newCluster();
  const { api, run, flags } = cluster;
  return {
    ...cluster,
    apply: (manifests: JsonObject[], ...args: string[]) =>
      run(['apply', '-f', '-', ...flags, ...args], stream(...manifests)),
    web: () => api.ok('GET', WEB),
    scale: (manager: string) =>
      api.ok('PATCH', `${WEB}/scale?fieldManager=${manager}`, { spec: { replicas: 9 } }, MERGE_PATCH),
    hotFix: () =>
      api.ok('PATCH', `${WEB}?fieldManager=kubectl-set`, containerPatch({ image: 'nginx:fix' }), STRATEGIC_PATCH),
  };
}

it('creates and stamps, writes nothing the second time, and stamps a change anew', async () => {
  const { apply, web, report, flags } = standalone();
  expect(await apply([webApp()])).toMatchObject({ status: 0, stdout: 'deployment.apps/web created\n' });
  const first = await web();
  expect(first.metadata.annotations[STAMP]).toMatch(/^sha256:[0-9a-f]{64}$/);
  expect((await apply([webApp()])).stdout).toBe('deployment.apps/web unchanged\n');
  expect(await web()).toEqual(first);
  expect((await report(['check', '-f', '-', ...flags], stream(webApp()))).objects).toMatchObject([
    { outcome: 'unchanged' },
  ]);
  expect((await apply([webApp({ image: 'nginx:2' })])).stdout).toBe('deployment.apps/web configured\n');
  expect((await web()).metadata.annotations[STAMP]).not.toBe(first.metadata.annotations[STAMP]);
});

it('applies Namespaces and CRDs first, and a dry run of the same stores nothing', async () => {
  const { apply, api } = standalone();
  const manifests = [policy('shop'), configMap('a', undefined, 'shop'), policyDefinition(), SHOP];
  const dryRun = await apply(manifests, '--dry-run=server');
  expect([dryRun.status, dryRun.stdout.match(/created \(server dry run/g)?.length]).toEqual([0, 4]);
  expect((await api.send('GET', '')).status).toBe(404);
  expect((await apply(manifests)).stdout.split('\n')).toEqual([
    'customresourcedefinition.apiextensions.k8s.io/policies.example.com created',
    'namespace/shop created',
    'policy.example.com/main created',
    'configmap/a created',
    '',
  ]);
});

it('reports a conflict and goes on, and takes the field when forced', async () => {
  const { apply, web, hotFix } = standalone();
  await apply([webApp()]);
  await hotFix();
  expect(await apply([webApp(), policy(), configMap('a')])).toMatchObject({
    status: 1,
    stdout: 'configmap/a created\n',
    stderr: expect.stringMatching(/conflict with "kubectl-set".*\n.*no kind Policy/),
  });
  expect((await apply([webApp()], '--force-conflicts')).status).toBe(0);
  expect((await web()).spec.template.spec.containers[0].image).toBe('nginx:1.25');
});

it('never lets two managers conflict over the stamp', async () => {
  const { apply, api } = standalone();
  await apply([configMap('shared', { a: '1' })], '--field-manager', 'one');
  expect((await apply([configMap('shared', { b: '2' })], '--field-manager', 'two')).status).toBe(0);
  expect((await apply([configMap('shared', { a: '1' })], '--field-manager', 'one')).stdout).toContain('unchanged');
  expect((await api.ok('GET', '/api/v1/namespaces/default/configmaps/shared')).data).toEqual({ a: '1', b: '2' });
});

it('sends a ceded field on creation, and afterwards leaves it to its manager', async () => {
  const { apply, web, scale, write, report, flags } = standalone();
  write('.fieldgate.yaml', { cede: [{ kind: 'Deployment', paths: ['.spec.replicas'], manager: 'hpa' }] });
  await apply([webApp()]);
  expect((await web()).spec.replicas).toBe(2);
  await scale('hpa');
  expect(await apply([webApp({ image: 'nginx:2' })])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('ceded .spec.replicas'),
  });
  expect((await web()).spec).toMatchObject({ replicas: 9, template: { spec: { containers: [{ image: 'nginx:2' }] } } });
  expect((await report(['drift', ...flags])).status).toBe(0);
});

it.each([
  ['another manager', 'intern', false],
  ['another path too', 'hpa', true],
])('does not cede in a conflict with %s', async (_, manager, alsoImage) => {
  const { apply, web, scale, hotFix, write } = standalone();
  write('.fieldgate.yaml', { cede: [{ paths: ['.spec.replicas'], manager: 'hpa' }] });
  await apply([webApp()]);
  await scale(manager);
  if (alsoImage) await hotFix();
  const before = await web();
  expect(await apply([webApp({ image: 'nginx:2' })])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('.spec.replicas'),
  });
  expect(await web()).toEqual(before);
});

it('still cedes when forced to take another field', async () => {
  const { apply, web, scale, hotFix, write } = standalone();
  write('.fieldgate.yaml', { cede: [{ paths: ['.spec.replicas'], manager: 'hpa' }] });
  await apply([webApp()]);
  await Promise.all([scale('hpa'), hotFix()]);
  expect((await apply([webApp()], '--force-conflicts')).status).toBe(0);
  expect((await web()).spec).toMatchObject({
    replicas: 9,
    template: { spec: { containers: [{ image: 'nginx:1.25' }] } },
  });
});

it('only dry-runs on a mirror', async () => {
  const { apply, run, flags } = standalone();
  await run(['sync', '-f', '-', ...flags], listOf(new TrackedObject(webApp()).apply('fieldgate', webApp()).live));
  expect((await apply([webApp({ image: 'nginx:2' })], '--dry-run=server')).stdout).toContain(
    'configured (server dry run)',
  );
  expect(await apply([webApp({ image: 'nginx:2' })])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('mirror'),
  });
});

it('cannot run with a wrong token', async () => {
  const { run, flags } = standalone();
  const result = await run(['apply', '-f', '-', ...flags], stream(webApp()), { FIELDGATE_TOKEN: 'wrong' });
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining('did not accept the token') });
});
