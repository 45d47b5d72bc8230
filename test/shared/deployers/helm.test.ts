import { expect, it } from 'vitest';
import { HELM_MARKS } from '../../support/deployer-marks.ts';
import { deployment, findingsIn, IMAGE, widget, widgetDefinition, withMetadata, World } from '../../support/world.ts';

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

it('skips a hook, whether it comes or goes', async () => {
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
