import { describe, expect, it } from 'vitest';
import { ARGO_MARKS } from '../../../support/deployer-marks.ts';
import { codesOf, core, deployment, env, findingsIn, withMetadata, World } from '../../../support/world.ts';

const MANAGER = 'argocd-controller';
const argo = (argocd = {}) => ({ deployer: 'argocd', argocd }) as const;
const synced = (object = deployment()) => new World().applyClientSide(withMetadata(object, ARGO_MARKS), MANAGER);
const withOptions = (object: any, options: string) =>
  withMetadata(object, { annotations: { 'argocd.argoproj.io/sync-options': options } });
const reselected = deployment({ selector: { matchLabels: { app: 'other' } } });

describe('the move to server-side apply', () => {
  const debug = deployment({ container: { env: [{ name: 'DEBUG', value: '1' }] } });
  const serverSide = (...more: string[]) => argo({ syncOptions: ['ServerSideApply=true', ...more] });

  it("absorbs Argo CD's own client-side entry, and spares hand edits", async () => {
    const report = await synced(debug).setEnv('HOT', '1').check(deployment(), debug, serverSide());
    expect(findingsIn(report)).toMatchObject([{ path: env('DEBUG'), type: 'remove' }]);
  });

  it('takes over from the migration manager, unless that is turned off', async () => {
    const world = synced().setEnv('HOT', '1', 'old-tool');
    const options = { syncOptions: ['ServerSideApply=true'], migrationManager: 'old-tool' };
    expect((await world.check(deployment(), deployment(), argo(options))).overwrites).toMatchObject([
      { path: env('HOT') },
    ]);
    const off = argo({ ...options, syncOptions: ['ServerSideApply=true', 'ClientSideApplyMigration=false'] });
    expect(findingsIn(await world.check(deployment(), deployment(), off))).toEqual([]);
  });

  it('is decided by the annotation before the Application', async () => {
    const large = core('ConfigMap', 'large', { data: { key: 'x'.repeat(300_000) } });
    const outcome = async (object: any, options: any) => (await new World().check(object, undefined, options)).outcome;
    expect(await outcome(large, argo())).toBe('invalid');
    expect(await outcome(large, serverSide())).toBe('create');
    expect(await outcome(withOptions(large, 'ServerSideApply=true'), argo())).toBe('create');
    expect(await outcome(withOptions(large, 'ServerSideApply=false'), serverSide())).toBe('invalid');
  });
});

it('loses what others added under Replace=true', async () => {
  const base = withOptions(deployment(), 'Replace=true');
  expect((await synced(base).setEnv('HOT', '1').check(base, base, argo())).overwrites).toMatchObject([
    { path: env('HOT'), manager: 'kubectl-set' },
  ]);
});

it.each(['Force=true', 'Replace=true,Force=true'])('recreates for an immutable change under %s', async (options) => {
  expect((await synced().check(reselected, deployment(), argo())).warnings[0]?.fix).toContain('Force=true');
  const report = await synced().check(withOptions(reselected, options), deployment(), argo());
  expect([report.outcome, codesOf(report)]).toEqual(['update', ['recreated']]);
});

it('fails every server-side sync of an object with Force=true', async () => {
  const forced = withOptions(deployment(), 'Force=true');
  const report = await synced(forced).check(forced, forced, argo({ syncOptions: ['ServerSideApply=true'] }));
  expect(report).toMatchObject({ outcome: 'invalid', reason: expect.stringContaining('--force cannot be used') });
});

it("does nothing for Force=true among an Application's options", async () => {
  const report = await synced().check(reselected, deployment(), argo({ syncOptions: ['Force=true'] }));
  expect(report.outcome).toBe('invalid');
});

it('recreates a binding whose role changes', async () => {
  const group = 'rbac.authorization.k8s.io';
  const binding = (name: string) => ({
    apiVersion: `${group}/v1`,
    kind: 'RoleBinding',
    metadata: { name: 'b' },
    roleRef: { apiGroup: group, kind: 'Role', name },
  });
  expect(codesOf(await synced(binding('a')).check(binding('b'), binding('a'), argo()))).toEqual(['recreated']);
});

it.each([
  { jsonPointers: ['/spec/replicas'] },
  { paths: ['spec.replicas'] },
  { jqPathExpressions: ['.spec | select(.replicas != 0) | .replicas'] },
  { managedFieldsManagers: ['kube-controller-manager'] },
])('overwrites a field ignored by %j unless it respects that', async (rule) => {
  const ignoreDifferences = [{ kind: 'Deployment', ...rule }];
  const check = (syncOptions: string[]) =>
    synced().scale(9).check(deployment(), deployment(), argo({ ignoreDifferences, syncOptions }));
  expect(await check([])).toMatchObject({
    drift: [],
    warnings: [
      { code: 'controller-value', path: '.spec.replicas', fix: expect.stringContaining('RespectIgnoreDifferences') },
    ],
  });
  expect(findingsIn(await check(['RespectIgnoreDifferences=true']))).toEqual([]);
});

it("keeps the tracking label over a chart's own value", async () => {
  const labelled = (value: string) => withMetadata(deployment(), { labels: { 'app.kubernetes.io/instance': value } });
  const world = new World().applyClientSide(labelled('shop'), MANAGER);
  expect(findingsIn(await world.check(labelled('release'), labelled('release'), argo()))).toEqual([]);
});

it.each([
  { 'argocd.argoproj.io/hook': 'PreSync' },
  { 'argocd.argoproj.io/hook': 'Skip' },
  { 'helm.sh/hook': 'post-install' },
])('skips %j', async (annotations) => {
  expect((await synced().check(withMetadata(reselected, { annotations }), undefined, argo())).outcome).toBe('skipped');
});

it('drops an unknown field, and creates its Namespace if told to', async () => {
  const options = { ...argo({ syncOptions: ['CreateNamespace=true'] }), namespace: 'fresh' };
  const report = await new World().check(deployment({ replica: 1 }), undefined, options);
  expect([report.outcome, codesOf(report)]).toEqual(['create', ['unknown-field']]);
});

it("warns of another Application's object", async () => {
  expect(codesOf(await synced().check(deployment(), undefined, { ...argo(), release: 'other' }))).toEqual([
    'other-release',
  ]);
  expect(codesOf(await synced().check(deployment(), undefined, { ...argo(), release: 'shop' }))).toEqual([]);
});
