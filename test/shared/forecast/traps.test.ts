import { describe, expect, it } from 'vitest';
import {
  codesOf,
  containerPatch,
  core,
  deployment,
  env,
  findingsIn,
  IMAGE,
  manifestsOf,
  widgetDefinition,
  withMetadata,
  World,
} from '../../support/world.ts';

describe('dropping replicas', () => {
  const [base, head] = [deployment({ replicas: 6 }), deployment({ replicas: undefined })];

  it.each([base, undefined])('resets 6 to 1 while nobody else owns them', async (before) => {
    const report = await new World().apply(base).check(head, before);
    expect(report.changes).toMatchObject([{ path: '.spec.replicas', type: 'reset', from: 6, to: 1 }]);
    expect(report.warnings).toMatchObject([{ code: 'replicas-reset', path: '.spec.replicas', live: 6, desired: 1 }]);
  });

  it('is safe once an autoscaler has written them', async () => {
    const report = await new World().apply(base).scale(9).check(head, base);
    expect(report).toMatchObject({ outcome: 'unchanged', warnings: [], overwrites: [] });
  });

  it("resets even an autoscaler's count under client-side apply", async () => {
    const report = await new World().applyClientSide(base).scale(9).check(head, base, { deployer: 'kubectl-client' });
    expect(report.overwrites).toMatchObject([{ path: '.spec.replicas', live: 9, desired: 1 }]);
    expect(codesOf(report)).toEqual(['replicas-reset']);
  });
});

describe('a removal that does nothing', () => {
  const base = deployment({ minReadySeconds: 5, container: { env: [{ name: 'DEBUG', value: '1' }] } });

  it.each([base, undefined])('names the co-owner', async (before) => {
    const report = await new World().applyClientSide(base).apply(base).check(deployment(), before);
    expect(report.outcome).toBe('unchanged');
    expect(
      report.warnings
        .map(({ code, path, manager }) => [code, path, manager])
        .sort((a, b) => a.join().localeCompare(b.join())),
    ).toEqual(
      ['.spec.minReadySeconds', env('DEBUG')].map((path) => [
        'removal-has-no-effect',
        path,
        'kubectl-client-side-apply',
      ]),
    );
  });

  it('is not reported when the removal works, or leaves the default', async () => {
    expect((await new World().apply(base).check(deployment(), base)).warnings).toEqual([]);
    const explicit = deployment({ revisionHistoryLimit: 10 });
    expect(
      findingsIn(await new World().applyClientSide(explicit).apply(explicit).check(deployment(), explicit)),
    ).toEqual([]);
  });

  it.each([true, false])('covers a key dropped from stringData', async (hasBase) => {
    const [both, one] = [{ a: '1', b: '2' }, { a: '1' }].map((stringData) => core('Secret', 's', { stringData }));
    const report = await new World().apply(both).check(one, hasBase ? both : undefined);
    expect(report.warnings).toMatchObject([{ code: 'removal-has-no-effect', path: '.data.b', live: '(hidden)' }]);
  });
});

describe('copying a live value into git', () => {
  const hotfix = deployment({ image: 'nginx:hotfix' });

  it.each([deployment(), undefined])('warns of the co-owner, with whom the next change conflicts', async (base) => {
    const world = new World().apply(deployment()).setImage('nginx:hotfix');
    const report = await world.check(hotfix, base);
    expect(report).toMatchObject({
      outcome: 'unchanged',
      warnings: [{ code: 'shared-ownership', path: IMAGE, manager: 'kubectl-set' }],
    });
    world.apply(hotfix);
    expect(findingsIn(await world.check(hotfix, hotfix))).toEqual([]);
    expect((await world.check(deployment({ image: 'nginx:1.26' }), hotfix)).outcome).toBe('conflict');
  });

  it('warns once for a copied list item', async () => {
    const world = new World().apply(deployment()).setEnv('HOT', '1');
    const report = await world.check(deployment({ container: { env: [{ name: 'HOT', value: '1' }] } }), deployment());
    expect(report.warnings).toMatchObject([{ path: `${env('HOT')}.value` }]);
  });

  it('does not warn where Flux absorbs the co-owner', async () => {
    const world = new World().apply(deployment(), 'kustomize-controller').setImage('nginx:hotfix');
    expect((await world.check(hotfix, deployment(), { deployer: 'flux' })).warnings).toEqual([]);
  });
});

describe('a refused change', () => {
  it('points at an immutable field, with its values', async () => {
    const selector = { matchLabels: { app: 'other' } };
    const report = await new World()
      .apply(deployment())
      .check(deployment({ selector }), deployment(), { forceConflicts: true });
    expect(report).toMatchObject({ outcome: 'invalid', reason: expect.stringContaining('field is immutable') });
    expect(report.warnings).toMatchObject([
      { code: 'immutable', path: '.spec.selector', live: { matchLabels: { app: 'web' } }, desired: selector },
    ]);
  });

  it('points at a default that stays behind', async () => {
    const report = await new World().apply(deployment()).check(deployment({ strategy: { type: 'Recreate' } }));
    expect(report).toMatchObject({
      outcome: 'invalid',
      warnings: [{ code: 'leftover-field', path: '.spec.strategy.rollingUpdate' }],
    });
  });
});

it("blocks when a removed list item takes another manager's field with it", async () => {
  const base = deployment({ container: { env: [{ name: 'A', value: '1' }] } });
  const world = new World()
    .apply(base)
    .patch(base, containerPatch({ env: [{ name: 'A', value: '2' }] }), 'kubectl-edit');
  expect((await world.check(deployment(), base)).overwrites).toMatchObject([
    { path: env('A'), manager: 'kubectl-edit', fix: expect.stringContaining('takes with it') },
  ]);
});

describe('an object that leaves git', () => {
  it.each([
    ['ssa', 'unchanged', ['orphaned']],
    ['kubectl', 'unchanged', ['orphaned']],
    ['kubectl-client', 'unchanged', ['orphaned']],
    ['fieldgate', 'unchanged', ['orphaned']],
    ['helm', 'delete', []],
    ['argocd', 'delete', []],
    ['flux', 'delete', []],
  ] as const)('under %s is %s', async (deployer, outcome, codes) => {
    const report = await new World().apply(deployment()).check([], deployment(), { deployer });
    expect([report.outcome, codesOf(report)]).toEqual([outcome, codes]);
  });

  it('follows the prune setting', async () => {
    const world = new World().apply(deployment());
    expect((await world.check([], deployment(), { deployer: 'kubectl', prune: true })).outcome).toBe('delete');
    expect(codesOf(await world.check([], deployment(), { deployer: 'argocd', prune: false }))).toEqual(['orphaned']);
  });

  it.each([
    ['helm', { 'helm.sh/resource-policy': 'keep' }],
    ['argocd', { 'argocd.argoproj.io/sync-options': 'Validate=false, Prune=false' }],
    ['flux', { 'kustomize.toolkit.fluxcd.io/prune': 'Disabled' }],
    ['flux', { 'kustomize.toolkit.fluxcd.io/reconcile': 'disabled' }],
  ] as const)('is spared by %s for a switch on the live object', async (deployer, annotations) => {
    const kept = withMetadata(deployment(), { annotations });
    expect(codesOf(await new World().apply(kept).check([], kept, { deployer }))).toEqual(['orphaned']);
    expect((await new World().apply(deployment()).check([], kept, { deployer })).outcome).toBe('delete');
  });

  it.each([core('Namespace', 'shop'), widgetDefinition()])('warns of all that goes with a $kind', async (object) => {
    expect(codesOf(await new World().apply(object).check([], object, { deployer: 'flux' }))).toEqual([
      'cascading-delete',
    ]);
  });

  it('is skipped if it is gone already, and unknown if the data does not tell', async () => {
    expect((await new World().check([], deployment(), { deployer: 'flux' })).outcome).toBe('skipped');
    const uncovered = Object.assign(new World(), { complete: false });
    expect((await uncovered.check([], deployment(), { deployer: 'flux' })).outcome).toBe('unknown');
  });

  it('is found whatever API version its last manifest had', async () => {
    const world = Object.assign(new World().apply(deployment()), { complete: false });
    const outcomeFor = async (apiVersion: string) =>
      (await world.check([], { ...deployment(), apiVersion }, { prune: true })).outcome;
    expect(await outcomeFor('apps/v1beta2')).toBe('delete');
    expect(await outcomeFor('extensions/v1beta1')).toBe('skipped');
  });

  it('is no deletion if it moves to another file or target, or is also defined elsewhere', async () => {
    const world = new World().apply(deployment(), 'kustomize-controller');
    const options = { deployer: 'flux' } as const;
    const base = [{ object: deployment(), file: 'old.yaml' }];
    const moved = [{ object: deployment({ metadata: { namespace: 'default' } }), file: 'new.yaml' }];
    expect(await world.plan({ options, base, manifests: [] }, { options, base: [], manifests: moved })).toMatchObject([
      { file: 'new.yaml', outcome: 'unchanged' },
    ]);
    expect(await world.plan({ options, base, manifests: [], definitions: manifestsOf(deployment()) })).toEqual([]);
  });
});
