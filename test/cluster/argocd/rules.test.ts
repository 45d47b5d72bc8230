// Rules that span Applications, or that stop a sync. One change holds them all, and real Argo CD deploys it.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { argoCdPath } from '../../../scripts/cluster/argocd.ts';
import type { Report } from '../../../shared/release/report/report.ts';
import { application, argoObject, asFiles, IN_CLUSTER, settings, workload } from '../../support/argocd.ts';
import { gitIn, writeFiles } from '../../support/origin.ts';
import { Site } from './site.ts';

const PATIENCE = 600_000;
const HOME = { server: IN_CLUSTER, namespace: 'default' };
const FINALIZER = { finalizers: ['resources-finalizer.argocd.argoproj.io/background'] };
const BACKGROUND = 'PrunePropagationPolicy=background';

let site: Site;
let report: Report;
let failures: Map<string, string | undefined>;
let [before, after] = [new Map<string, any>(), new Map<string, any>()];

const app = (name: string, spec: object = {}, metadata?: object) =>
  application(name, { source: { repoURL: site.url, path: name }, destination: HOME, ...spec }, metadata);
const at = (path: string) => ({ source: { repoURL: site.url, path } });
const options = (...syncOptions: string[]) => ({ syncPolicy: { syncOptions } });
const annotated = (key: string, value: string) => ({ [`argocd.argoproj.io/${key}`]: value });
const service = (name: string, nodePort: number, wave = '0') => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, annotations: annotated('sync-wave', wave) },
  spec: { type: 'NodePort', ports: [{ port: 80, nodePort }] },
});
const chartWithValues = (targetRevision: string) => ({
  source: undefined,
  sources: [
    { repoURL: site.url, path: 'chart', targetRevision, helm: { valueFiles: ['$values/values/chart.yaml'] } },
    { repoURL: site.url, ref: 'values', targetRevision: 'main' },
  ],
});
/** Each is a file of its own, named after it. */
const folder = (name: string, ...objects: any[]) =>
  asFiles(Object.fromEntries(objects.map((each) => [`${name}/${each.metadata.name}.json`, each])));
const gone = (...paths: string[]) => Object.fromEntries(paths.map((path) => [`${path}.json`, null]));

const base = () => ({
  ...folder(
    'root',
    app('giver', options(BACKGROUND)),
    app('taker'),
    app('keeper', { syncPolicy: { automated: {} } }),
    app('strict', options('FailOnSharedResource=true')),
    app('old-name', at('named'), FINALIZER),
    app('old-parent', at('children'), FINALIZER),
    app('emptied', { syncPolicy: { automated: { prune: true } } }),
    app('confirmed'),
    app('first', options(BACKGROUND)),
    app('last', options(BACKGROUND, 'PruneLast=true')),
    app('waves', options(BACKGROUND)),
    app('unvalidated', options('Validate=false')),
    app('unvalidated-ssa', options('Validate=false', 'ServerSideApply=true')),
    app('both'),
    app('chart', chartWithValues('HEAD')),
    app('tenant', { project: 'tenant' }),
  ),
  ...folder('children', app('child', {}, FINALIZER)),
  ...folder(
    'giver',
    settings('moved'),
    settings('spared', {}, annotated('sync-options', 'Prune=false')),
    settings('g'),
  ),
  ...folder('keeper', settings('shared'), settings('k')),
  ...folder('confirmed', workload('held'), settings('asks', {}, annotated('sync-options', 'Prune=confirm'))),
  ...folder('first', service('old-first', 30071)),
  ...folder('last', service('old-last', 30072)),
  // The waves of the two that go swap places, so the port is free before the wave 1.
  ...folder('waves', service('old-waves', 30073, '2'), settings('early')),
  ...Object.assign(
    {},
    ...'taker strict named child emptied unvalidated unvalidated-ssa both tenant'
      .split(' ')
      .map((name) => folder(name, settings(name))),
  ),
  'chart/Chart.yaml': 'apiVersion: v2\nname: chart\nversion: 1.0.0\n',
  'chart/templates/map.yaml': JSON.stringify(settings('chart', { a: '{{ .Values.a }}' })),
  'values/chart.yaml': 'a: b\n',
});

const head = () => ({
  ...gone('giver/moved', 'giver/spared', 'keeper/shared', 'root/old-name', 'root/old-parent', 'emptied/emptied'),
  ...gone('confirmed/asks', 'first/old-first', 'last/old-last', 'waves/old-waves', 'waves/early'),
  ...folder(
    'root',
    app('new-name', at('named'), FINALIZER),
    app('new-parent', at('children'), FINALIZER),
    app('both', { destination: { ...HOME, name: 'in-cluster' } }),
    app('chart', chartWithValues('v1')),
    app('astray', {}, { namespace: 'default' }),
  ),
  ...folder('astray', settings('astray')),
  ...folder('taker', settings('moved'), settings('spared', {}, annotated('sync-options', 'Prune=false')), {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { name: 'excluded' },
  }),
  ...folder('strict', settings('shared')),
  ...folder('confirmed', workload('held', { image: 'web:2' })),
  ...folder('first', service('new-first', 30071)),
  ...folder('last', service('new-last', 30072)),
  ...folder('waves', service('new-waves', 30073, '1')),
  ...folder('unvalidated', workload('typo', { replica: 1 })),
  ...folder('unvalidated-ssa', workload('typo-ssa', { replica: 1 })),
  'emptied/README.md': 'Nothing is left.',
});

const entry = (name: string, kind = 'ConfigMap') =>
  report.objects.find((each) => each.name === name && each.kind === kind);
const codesOn = (name: string) => entry(name)?.warnings.map(({ code }) => code);
const obstaclesIn = (name: string) =>
  report.objects
    .filter(({ release, outcome }) => release?.name === name && ['invalid', 'unknown'].includes(outcome))
    .map(({ outcome, reason }) => `${outcome}: ${reason}`);
const wasRemade = (name: string) =>
  before.get(`ConfigMap default/${name}`).metadata.uid !== after.get(`ConfigMap default/${name}`).metadata.uid;
const sync = (names: string) => site.sync((name) => names.split(' ').includes(name));
const refresh = (name: string) => site.patch(name, { metadata: { annotations: annotated('refresh', 'hard') } });

/** Argo CD and the forecast each give a cause. */
function expectBothToFail(name: string, theirs: string, ours: string) {
  expect(failures.get(name)).toContain(theirs);
  expect(obstaclesIn(name)).toEqual([expect.stringMatching(`^invalid: .*${ours}`)]);
}

function expectBothToWork(name: string) {
  expect([failures.has(name), failures.get(name), obstaclesIn(name)]).toEqual([true, undefined, []]);
}

beforeAll(async () => {
  vi.stubEnv('PATH', argoCdPath());
  site = await Site.start();
  await site.commit(base());
  gitIn(site.folder, 'tag', 'v1');
  const destinationServiceAccounts = [{ ...HOME, defaultServiceAccount: 'tenant' }];
  await site.create(
    app('root', options(BACKGROUND)),
    argoObject('AppProject', 'tenant', { sourceRepos: ['*'], destinations: [HOME], destinationServiceAccounts }),
  );
  await site.argo.startApplicationController();
  await sync('root');
  const first = [
    ...(await site.sync((name) => !['root', 'child', 'keeper', 'emptied'].includes(name))),
    ...(await sync('child')),
  ];
  expect(first.filter(([, failure]) => failure)).toEqual([]);
  for (const name of ['keeper', 'emptied']) await site.untilSays(name, 'Succeeded');

  writeFiles(site.folder, head());
  [before, report] = [await site.snapshot(), await site.check()];
  await site.commit({});
  await refresh('emptied');
  await site.startSync(app('confirmed'));
  // The race is decided for those that delete.
  await sync('root giver');
  await site.argo.until('the deletions', async () =>
    (await site.list('applications')).every(({ metadata }) => !/^(?:old-|child)/.test(metadata.name)),
  );
  failures = await sync('taker strict new-name new-parent first last waves unvalidated unvalidated-ssa both chart');
  await sync('child');
  await site.untilSays('emptied', 'wipe out');
  await site.untilSays('confirmed', 'pruning confirmation');
  after = await site.snapshot();
}, PATIENCE);
afterAll(() => site?.stop());

it.each([
  ['moves between two pruning Applications', 'moved'],
  ['is in an Application that is renamed', 'named'],
  ['is in an Application whose parent is renamed', 'child'],
])('an object that %s is made again', (_, name) => {
  expect([wasRemade(name), codesOn(name)]).toEqual([true, ['recreated']]);
});

it('an object that moves with Prune=false stays', () => {
  expect([wasRemade('spared'), codesOn('spared')]).toEqual([false, []]);
});

it('an object that moves from an Application which does not prune is still shared', () => {
  expectBothToFail('strict', 'Shared resource', 'belongs to the Application keeper');
});

it('an automated sync does not empty an Application', () => {
  expect([wasRemade('emptied'), entry('emptied')?.outcome]).toEqual([false, 'unchanged']);
  expect(report.notes).toContainEqual(expect.stringMatching(/argocd\/emptied .*allowEmpty/));
});

it('Prune=confirm holds its wave', () => {
  expect(after.get('Deployment default/held')).toEqual(before.get('Deployment default/held'));
  expect(codesOn('asks')).toEqual(['awaits-confirmation']);
});

it('a wave prunes first, in reverse order, unless PruneLast is set', () => {
  expectBothToWork('first');
  expectBothToWork('waves');
  expectBothToFail('last', 'already allocated', 'already allocated');
});

it('Validate=false changes nothing', () => {
  expectBothToWork('unvalidated');
  expectBothToFail('unvalidated-ssa', 'not declared in schema', 'replica');
});

it('a Lease is never synced', async () => {
  const { status } = await site.kube.request('GET', '/apis/coordination.k8s.io/v1/namespaces/default/leases/excluded');
  expect([status, entry('excluded', 'Lease')]).toEqual([404, undefined]);
  expectBothToWork('taker');
});

it('a destination has a name or a server', () => {
  expectBothToFail('both', 'both name and server', 'both a name and a server');
});

it('a chart and its values come from one commit', () => {
  expectBothToFail('chart', 'different revision of the same repository', 'different commits');
});

it("an Application outside Argo CD's namespace is ignored", async () => {
  const { body } = await site.kube.request('GET', '/apis/argoproj.io/v1alpha1/namespaces/default/applications/astray');
  expect([body.kind, body.status, entry('astray')]).toEqual(['Application', undefined, undefined]);
  expect(obstaclesIn('astray')).toEqual([expect.stringMatching(/^invalid: Argo CD ignores it/)]);
});

describe('in later changes', { timeout: PATIENCE }, () => {
  async function deploy(names: string) {
    report = await site.check();
    await site.commit({});
    failures = await sync(names);
  }
  const impersonate = (enabled: string) =>
    site.kube.request('PATCH', '/api/v1/namespaces/argocd/configmaps/argocd-cm', {
      body: { data: { 'application.sync.impersonation.enabled': enabled } },
      contentType: 'application/merge-patch+json',
    });

  it("a sync runs as the project's account, and fails without one", async () => {
    await impersonate('true');
    await site.kube.kubectl('create role tenant --verb=* --resource=configmaps'.split(' '));
    await site.kube.kubectl('create rolebinding tenant --role=tenant --serviceaccount=default:tenant'.split(' '));
    writeFiles(site.folder, { ...folder('tenant', workload('denied')), ...folder('taker', settings('more')) });
    await deploy('tenant taker');
    await impersonate('false');
    expectBothToFail('tenant', 'system:serviceaccount:default:tenant', 'system:serviceaccount:default:tenant');
    // The base has no account either, so the change is not the cause.
    expect(failures.get('taker')).toContain('no matching service account');
    expect(obstaclesIn('taker')).toEqual([expect.stringMatching(/^unknown: .*destinationServiceAccounts/)]);
  });

  it('a link out of the repository stops every Application', async () => {
    symlinkSync('../elsewhere', join(site.folder, 'link'));
    await deploy('giver');
    expectBothToFail('giver', 'out-of-bounds', 'out-of-bounds');
  });
});
