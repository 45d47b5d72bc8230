import { expect, it } from 'vitest';
import { inHelmOrder } from '../../../../shared/tools/helm/hooks.ts';
import { HELM_MARKS } from '../../../support/deployer-marks.ts';
import {
  core,
  deployment,
  findingsIn,
  IMAGE,
  widget,
  widgetDefinition,
  withMetadata,
  World,
} from '../../../support/world.ts';

const helm = { deployer: 'helm' } as const;
const marked = (object: any) => withMetadata(object, HELM_MARKS);

it('will not import an object of no release, or of another, unless told to', async () => {
  const refused = { outcome: 'invalid', reason: expect.stringContaining('invalid ownership metadata') };
  const stray = new World().apply(deployment());
  expect(await stray.check(deployment(), [], helm)).toMatchObject(refused);
  expect(
    await new World().apply(marked(deployment()), 'helm').check(deployment(), [], { ...helm, release: 'other' }),
  ).toMatchObject(refused);
  const adopted = await stray.check(deployment(), [], {
    ...helm,
    takeOwnership: true,
    release: 'shop',
    namespace: 'default',
  });
  expect(adopted.changes.map(({ to }) => to as string).sort()).toEqual(['Helm', 'default', 'shop']);
});

it('names its own flag as the fix, and overwrites with it', async () => {
  const world = new World().apply(marked(deployment()), 'helm').setImage('nginx:hotfix');
  expect((await world.check(deployment(), undefined, helm)).conflicts[0]?.fix).toContain(
    'helm upgrade --force-conflicts',
  );
  expect((await world.check(deployment(), undefined, { ...helm, forceConflicts: true })).overwrites).toMatchObject([
    { path: IMAGE },
  ]);
});

it('does not conflict with itself when a release moves to server-side apply', async () => {
  const base = deployment({ minReadySeconds: 5 });
  const report = await new World()
    .create(marked(base), 'helm')
    .check(deployment({ replicas: 4 }), base, { ...helm, serverSide: true });
  expect(
    findingsIn(report)
      .map(({ path }) => String(path))
      .sort(),
  ).toEqual(['.spec.minReadySeconds', '.spec.replicas']);
});

it('removes a dropped field in three-way mode, even with no base', async () => {
  const report = await new World()
    .create(marked(deployment({ minReadySeconds: 5 })), 'helm')
    .check(deployment(), undefined, helm);
  expect(report.changes).toMatchObject([{ path: '.spec.minReadySeconds', type: 'remove' }]);
});

it('spares a live edit to a custom resource in three-way mode, until the chart changes that field', async () => {
  const base = widget({ size: 1, colour: 'red' });
  const world = new World()
    .apply(widgetDefinition())
    .create(marked(base), 'helm')
    .patch(base, { spec: { size: 5 } }, 'kubectl-edit');
  expect(await world.check(widget({ size: 1, colour: 'blue' }), base, helm)).toMatchObject({
    overwrites: [],
    drift: [{ path: '.spec.size' }],
  });
  expect((await world.check(widget({ size: 2, colour: 'red' }), base, helm)).overwrites).toMatchObject([
    { path: '.spec.size', live: 5 },
  ]);
});

it('skips a hook that was rendered beforehand, whether it comes or goes', async () => {
  const hook = withMetadata(deployment(), { annotations: { 'helm.sh/hook': 'pre-upgrade' } });
  const world = new World().create(hook, 'helm');
  expect((await world.check(hook, undefined, helm)).outcome).toBe('skipped');
  expect((await world.check([], hook, helm)).outcome).toBe('skipped');
});

it('refuses an object that moves in from another release', async () => {
  const [world, manifests] = [new World().apply(marked(deployment()), 'helm'), [{ object: deployment() }]];
  const reports = await world.plan(
    { options: { ...helm, release: 'shop' }, base: manifests, manifests: [] },
    { options: { ...helm, release: 'other' }, base: [], manifests },
  );
  expect(reports).toMatchObject([{ outcome: 'invalid', reason: expect.stringContaining('"shop", not "other"') }]);
});

const hookOf = (object: any, event: string, more = {}) =>
  withMetadata(object, { annotations: { 'helm.sh/hook': event, ...more } });
const upgradeOf = (...objects: any[]) =>
  inHelmOrder(
    objects.map((object) => ({ object })),
    { manifests: [], replaces: false },
    'upgrade',
  );

it('runs the hooks of the event by weight and name, around the members', () => {
  const weighted = (name: string, event: string, weight: string) =>
    hookOf(core('ConfigMap', name), event, { 'helm.sh/hook-weight': weight });
  const ordered = upgradeOf(
    weighted('last', 'post-upgrade', '-9'),
    core('ConfigMap', 'member'),
    weighted('b', 'pre-install, Pre-Upgrade', '10'),
    weighted('a', 'pre-upgrade', '10'),
    weighted('first', 'pre-upgrade', '9'),
    weighted('never', 'pre-install,test', '0'),
  );
  expect(ordered.map(({ object }: any) => object.metadata.name)).toEqual(['first', 'a', 'b', 'member', 'last']);
});

it('refuses a hook whose Job failed and was left, until a policy deletes it', async () => {
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] } };
  const job = { ...core('Job', 'migrate', { spec: { template } }), apiVersion: 'batch/v1' };
  const hook = (policy: string) => hookOf(job, 'pre-upgrade', { 'helm.sh/hook-delete-policy': policy });
  const world = new World().apply(hook('hook-succeeded'), 'helm');
  const [live] = await world.source.list({ group: 'batch', kind: 'Job' });
  live!.status = { conditions: [{ type: 'Failed', status: 'True' }] };
  expect(await world.check(upgradeOf(hook('hook-succeeded')), [], helm)).toMatchObject({
    outcome: 'invalid',
    reason: expect.stringContaining('left over'),
  });
  expect(await world.check(upgradeOf(hook('before-hook-creation')), [], helm)).toMatchObject({
    outcome: 'update',
    warnings: [],
  });
});
