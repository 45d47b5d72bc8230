import { describe, expect, it } from 'vitest';
import { FLUX_HELM_MARKS, FLUX_MARKS } from '../../../support/deployer-marks.ts';
import { codesOf, core, deployment, env, findingsIn, withMetadata, World } from '../../../support/world.ts';

const flux = (settings = {}) => ({ deployer: 'flux', flux: settings }) as const;

describe('kustomize-controller', () => {
  const reconciled = (object = deployment()) =>
    new World().apply(withMetadata(object, FLUX_MARKS), 'kustomize-controller');
  const switched = (name: string, value: string, object = deployment(), map = 'annotations') =>
    withMetadata(object, { [map]: { [`kustomize.toolkit.fluxcd.io/${name}`]: value } });
  const reselected = deployment({ selector: { matchLabels: { app: 'other' } } });

  it('deletes what kubectl added', async () => {
    const report = await reconciled().setEnv('HOT', '1').check(deployment(), deployment(), flux());
    expect(report.changes).toMatchObject([{ path: env('HOT'), type: 'remove', origin: 'revert' }]);
    expect(report.overwrites).toMatchObject([
      { path: env('HOT'), manager: 'kubectl-set', fix: expect.stringContaining('flux-client-side-apply') },
    ]);
  });

  it('spares other managers, unless they are overridden', async () => {
    const world = reconciled().setEnv('HOT', '1', 'k9s');
    expect(findingsIn(await world.check(deployment(), deployment(), flux()))).toEqual([]);
    expect(
      (await world.check(deployment(), deployment(), flux({ overrideManagers: ['k9s'] }))).overwrites,
    ).toMatchObject([{ path: env('HOT') }]);
  });

  it('spares kubectl scale, and every edit under ssa: Merge', async () => {
    const unscaled = deployment({ replicas: undefined });
    expect(findingsIn(await reconciled(unscaled).scale(5, 'kubectl').check(unscaled, unscaled, flux()))).toEqual([]);
    const merging = switched('ssa', 'merge');
    expect(findingsIn(await reconciled(merging).setEnv('HOT', '1').check(merging, merging, flux()))).toEqual([]);
  });

  it.each([
    ['ssa', 'Ignore', 'skipped', 'skipped'],
    ['reconcile', 'disabled', 'skipped', 'skipped'],
    ['ssa', 'IfNotPresent', 'create', 'update'],
  ])('obeys %s: %s', async (name, value, whenAbsent, whenOnlyLive) => {
    const object = switched(name, value, deployment(), 'labels');
    expect((await reconciled().check(object, undefined, flux())).outcome).toBe('skipped');
    expect((await new World().check(object, undefined, flux())).outcome).toBe(whenAbsent);
    expect((await reconciled(object).check(deployment(), undefined, flux())).outcome).toBe(whenOnlyLive);
  });

  it('recreates for an immutable change only under force', async () => {
    expect((await reconciled().check(reselected, undefined, flux())).outcome).toBe('invalid');
    expect(codesOf(await reconciled().check(reselected, undefined, flux({ force: true })))).toEqual(['recreated']);
    expect(codesOf(await reconciled().check(switched('force', 'enabled', reselected), undefined, flux()))).toEqual([
      'recreated',
    ]);
  });

  it('warns that force deletes an object which then cannot be created', async () => {
    const report = await reconciled().check(deployment({ replicas: -1 }), undefined, flux({ force: true }));
    expect([report.outcome, codesOf(report)]).toEqual(['invalid', ['recreated']]);
  });

  it('leaves ignored paths at their live values', async () => {
    const options = flux({ ignore: [{ jsonPointers: ['/spec/replicas', '/spec/template/spec/containers/0/image'] }] });
    expect(
      findingsIn(await reconciled().scale(9).setImage('nginx:hotfix').check(deployment(), deployment(), options)),
    ).toEqual([]);
  });

  it('adds commonMetadata, from the settings or from what it applied before', async () => {
    const world = reconciled(withMetadata(deployment(), { labels: { team: 'shop' } }));
    expect(findingsIn(await world.check(deployment(), deployment(), flux()))).toEqual([]);
    const report = await world.check(
      deployment(),
      deployment(),
      flux({ commonMetadata: { labels: { team: 'other' } } }),
    );
    expect(report.changes).toMatchObject([{ path: '.metadata.labels.team', to: 'other' }]);
  });

  it('sends built-in kinds through their Go types', async () => {
    const world = reconciled().patch(deployment(), { spec: { paused: true } }, 'operator');
    const report = await world.check(deployment({ paused: false, replica: 1 }), undefined, flux());
    expect([report.outcome, codesOf(report)]).toEqual(['unchanged', ['unknown-field']]);
    const secret = reconciled(core('Secret', 's', { data: { a: btoa('1'), b: btoa('2') } }));
    expect(
      (await secret.check(core('Secret', 's', { stringData: { a: '1' } }), undefined, flux())).changes,
    ).toMatchObject([{ path: '.data.b', type: 'remove' }]);
  });
});

describe('helm-controller', () => {
  const released = (object = deployment()) =>
    new World().apply(withMetadata(object, FLUX_HELM_MARKS), 'helm-controller');

  it('spares what kubectl added, unless that manager is overridden', async () => {
    const world = released().setEnv('HOT', '1');
    expect(findingsIn(await world.check(deployment(), deployment(), flux()))).toEqual([]);
    expect(
      (await world.check(deployment(), deployment(), flux({ overrideManagers: ['kubectl-set'] }))).overwrites,
    ).toMatchObject([{ path: env('HOT') }]);
  });

  it('adopts an object of no release, unless that is turned off', async () => {
    const [world, options] = [new World().apply(deployment()), flux({ controller: 'helm' })];
    expect(await world.check(deployment(), [], options)).toMatchObject({
      outcome: 'update',
      fieldManager: 'helm-controller',
    });
    expect((await world.check(deployment(), [], { ...options, takeOwnership: false })).outcome).toBe('invalid');
  });

  it('reports no drift where detection is off, though an upgrade still overwrites', async () => {
    const base = withMetadata(deployment(), { annotations: { 'helm.toolkit.fluxcd.io/driftDetection': 'disabled' } });
    expect(await released(base).scale(9, 'k9s').check(base, base, flux())).toMatchObject({
      drift: [],
      overwrites: [{ path: '.spec.replicas' }],
    });
  });
});
