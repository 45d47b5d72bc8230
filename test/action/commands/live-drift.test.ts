import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { adopt } from '../../../action/commands/adopt.ts';
import { drift } from '../../../action/commands/drift.ts';
import { scratchFolder } from '../../support/cli.ts';
import { driftLines, listOf } from '../../support/commands.ts';
import { looseDefinition, URL } from '../../support/flux.ts';
import { app, INSTALLED, shop } from '../../support/gitops-shop.ts';
import { gitIn } from '../../support/origin.ts';
import { core, deployment, env, IMAGE, World } from '../../support/world.ts';

const SETTINGS = core('ConfigMap', 'settings', { data: { a: '1' } });
const OLD = core('ConfigMap', 'old', { data: { a: '1' } });
const FIRST = { 'web/web.json': deployment(), 'web/settings.json': SETTINGS, 'web/old.json': OLD };
const SECOND = {
  'web/web.json': deployment({ image: 'nginx:2', minReadySeconds: 5 }),
  'web/new.json': core('ConfigMap', 'new'),
  'web/old.json': null,
};
const HEALING = { automated: { selfHeal: true } };

/** Argo CD has synced the first commit, and the second is checked out. */
function scene(second: object = SECOND) {
  const repository = shop(FIRST, second);
  const revision = repository.git('rev-parse', 'main');
  const world = new World();
  for (const object of Object.values(FIRST)) world.applyClientSide(object, 'argocd-controller');
  function optionsOf({ syncPolicy, status, more = [], cwd = repository.folder, ...options }: any = {}) {
    const web: any = app('web', { path: 'web' });
    const history = [{ revision, source: web.spec.source }];
    const application = {
      ...web,
      spec: { ...web.spec, syncPolicy },
      status: { sync: { status: 'OutOfSync' }, history, ...status },
    };
    const live = join(scratchFolder(), 'live.json');
    writeFileSync(live, listOf(...INSTALLED, application, ...world.objects.values(), ...more));
    return { cwd, paths: [], live, complete: true, ...options };
  }
  const run = async (settings?: object) => (await drift(optionsOf(settings))).report;
  const adopted = async (settings?: object) => (await adopt([], optionsOf(settings))).adopted.map(({ path }) => path);
  return { repository, world, run, adopted };
}

describe('a commit that is not deployed yet', () => {
  test('is a note, and no drift', async () => {
    const report = await scene().run();
    expect([driftLines(report), report.summary.unknown]).toEqual([[], 0]);
    expect(report.notes).toEqual([expect.stringMatching(/argocd\/web has not deployed.*3 differences/)]);
  });

  test('hides no hot-fix, in a field that it changes or an object that it removes', async () => {
    const { world, run } = scene();
    world.setImage('nginx:fix').patch(OLD, { data: { a: '2' } }, 'kubectl-edit');
    world.patch(SETTINGS, { data: null }, 'kubectl-edit');
    expect(driftLines(await run())).toEqual([
      'ConfigMap/old changed .data.a',
      expect.stringMatching(/^ConfigMap\/settings removed/),
      `Deployment/web changed ${IMAGE}`,
    ]);
  });

  test('is not reverted by adopt, which takes the hot-fixes beside it', async () => {
    const { repository, world, adopted } = scene();
    world.setImage('nginx:fix').patch(SETTINGS, { data: { a: '2' } }, 'kubectl-edit');
    const history = [{ revision: repository.git('rev-parse', 'HEAD'), source: { path: 'elsewhere' } }];
    expect(await adopted()).toEqual(['.data.a']);
    world.setImage('nginx:2');
    expect(await adopted({ status: { history } })).toEqual([]);
  });

  test('hides no deletion', async () => {
    const { world, run } = scene();
    world.objects.delete([...world.objects.keys()].find((key) => key.includes('settings'))!);
    expect(driftLines(await run())).toEqual(['ConfigMap/settings deleted']);
  });

  test('settles a hot-fix that it adopts', async () => {
    const { world, run } = scene();
    world.setImage('nginx:2');
    expect(driftLines(await run())).toEqual([]);
  });

  test('is told from a hot-fix in a shallow clone too', async () => {
    const { repository, world, run } = scene();
    const cwd = scratchFolder();
    gitIn(cwd, 'clone', '--quiet', '--depth=1', `file://${repository.folder}`, '.');
    gitIn(cwd, 'branch', '--move', 'main');
    world.setEnv('DEBUG', '1');
    const report = await run({ cwd, repositories: [URL], branch: 'main' });
    expect(driftLines(report)).toEqual([`Deployment/web added ${env('DEBUG')}`]);
  });

  test('is told by who owns each field, where the settings of the last sync are gone', async () => {
    const { repository, world, run } = scene();
    world.patch(SETTINGS, { data: { a: '2' } }, 'kubectl-edit');
    const history = [{ revision: repository.git('rev-parse', 'HEAD'), source: { path: 'elsewhere' } }];
    const findings = (await run({ status: { history } })).objects.flatMap((each) => each.drift);
    expect(findings.filter(({ mayBePending }) => !mayBePending)).toMatchObject([{ path: '.data.a' }]);
    expect(findings.filter(({ mayBePending }) => mayBePending).map(({ type }) => type)).toEqual(['deleted', 'removed']);
  });
});

test.each([
  ['at-once', { syncPolicy: HEALING }],
  ['next-deployment', { syncPolicy: HEALING, status: { operationState: { phase: 'Failed' } } }],
  ['next-deployment', { syncPolicy: { automated: {} } }],
  ['next-deployment', {}],
])('a hot-fix is undone %s under %j, and an added variable never', async (when, settings) => {
  const { world, run } = scene({});
  world.setImage('nginx:fix').setEnv('DEBUG', '1');
  const findings = (await run(settings)).objects.flatMap((each) => each.drift);
  expect(findings.map(({ type, undo }) => [type, undo?.when])).toEqual([
    ['changed', when],
    ['added', 'never'],
  ]);
});

test("a count of zero is drift unless it is KEDA's, and another is unless it is an autoscaler's", async () => {
  const { world, run } = scene({});
  world.scale(9);
  expect(driftLines(await run())).toEqual([]);
  world.scale(0, 'keda');
  expect(driftLines(await run())).toEqual(['Deployment/web changed .spec.replicas']);
  const metadata = { name: 'scaler', namespace: 'default' };
  const scaler = { apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledObject', metadata };
  const more = [
    looseDefinition(scaler.apiVersion, scaler.kind),
    { ...scaler, spec: { scaleTargetRef: { name: 'web' } } },
  ];
  expect(driftLines(await run({ more }))).toEqual([]);
});

test('on request, it lists what a person made in a deployed namespace, and bindings of no release', async () => {
  const { world, run } = scene({});
  const binding = (name: string) => ({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    metadata: { name },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
  });
  const data = { a: '1' };
  world
    .create(core('ConfigMap', 'by-hand', { data }), 'kubectl-create')
    .create(core('ConfigMap', 'by-operator', { data }), 'operator')
    .create(core('ConfigMap', 'elsewhere', { metadata: { namespace: 'other' }, data }), 'kubectl-create')
    .create(binding('back-door'), 'python')
    .create(binding('of-a-chart'), 'helm')
    .create(binding('cluster-admin'), 'kube-apiserver');
  expect(driftLines(await run())).toEqual([]);
  const report = await run({ unmanaged: true });
  expect(driftLines(report)).toEqual(['ClusterRoleBinding/back-door unmanaged', 'ConfigMap/by-hand unmanaged']);
  expect(report.summary.unknown).toBe(0);
  expect((await run({ unmanaged: true, complete: false })).summary.unknown).toBeGreaterThan(0);
});
