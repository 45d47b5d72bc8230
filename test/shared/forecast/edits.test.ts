import { describe, expect, it } from 'vitest';
import { passes, render } from '../../../shared/index.ts';
import { plan } from '../../../shared/plan.ts';
import {
  codesOf,
  core,
  deployment,
  env,
  IMAGE,
  manifestsOf,
  NOW,
  releasesOf,
  widget,
  widgetDefinition,
  World,
} from '../../support/world.ts';

const FLUX = { deployer: 'flux' } as const;
const reconciled = (object = deployment()) => new World().apply(object, 'kustomize-controller');
const RESTART = { spec: { template: { metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': NOW } } } } };
const paths = ({ overwrites }) => overwrites.map(({ path }) => path);

describe('a value that the deployment removes', () => {
  it.each([
    ['a restart', RESTART],
    ['a reconciliation', { metadata: { annotations: { 'reconcile.fluxcd.io/requestedAt': NOW } } }],
    ['an empty field', { spec: { template: { spec: { affinity: { nodeAffinity: {} } } } } }],
  ])('is no edit if it is %s', async (_, patch) => {
    const report = await reconciled()
      .patch(deployment(), patch, 'kubectl-patch')
      .check(deployment(), deployment(), FLUX);
    expect([report.overwrites, codesOf(report)]).toEqual([[], ['takeover-deletes']]);
  });

  it("is no edit if another manager only shares the base's value", async () => {
    const service = (...ports) =>
      core('Service', 'web', { spec: { type: 'NodePort', ports: ports.map((port) => ({ name: `p${port}`, port })) } });
    const allocated = { spec: { ports: [{ port: 81, nodePort: 30081 }] } };
    const world = new World().apply(service(80, 81)).patch(service(), allocated, 'k9s');
    expect(paths(await world.check(service(80), service(80, 81)))).toHaveLength(1);
    const shared = reconciled(service(80, 81))
      .apply(service(80, 81), 'kubectl')
      .patch(service(), allocated, 'kustomize-controller');
    expect(paths(await shared.check(service(80), service(80, 81), FLUX))).toEqual([]);
  });

  it('is lost when its object is made again, unless a controller puts it back', async () => {
    const world = reconciled()
      .setEnv('HOT', '1', 'k9s')
      .patch(deployment(), { metadata: { labels: { a: 'b' } } }, 'kube-controller-manager')
      .patch(deployment(), { metadata: { finalizers: ['example.com/hold'] } }, 'operator');
    const head = deployment({ selector: { matchLabels: { app: 'other' } } });
    expect(paths(await world.check(head, deployment(), { ...FLUX, flux: { force: true } }))).toEqual([env('HOT')]);
  });

  it("is lost to a HelmRelease's upgrade.force, which holds only client-side", async () => {
    const upgraded = async (serverSide, replaces) => {
      const world = serverSide
        ? new World().apply(deployment(), 'helm-controller')
        : new World().create(deployment(), 'helm-controller');
      return paths(await world.setEnv('HOT', '1').check(deployment(), deployment(), { ...FLUX, flux: { replaces } }));
    };
    expect([await upgraded(false, true), await upgraded(false, false), await upgraded(true, true)]).toEqual([
      [env('HOT')],
      [],
      [],
    ]);
  });
});

describe('a value that the deployment replaces', () => {
  it("is no edit if its manager only shares the base's, as flux does after a bootstrap", async () => {
    const report = await reconciled()
      .apply(deployment(), 'flux')
      .check(deployment({ image: 'nginx:2' }), deployment(), FLUX);
    expect([report.outcome, report.overwrites, report.warnings]).toEqual(['update', [], []]);
  });

  it("is reported if it is an autoscaler's, and blocks only if the change edits it", async () => {
    const world = reconciled().scale(9);
    const report = await world.check(deployment({ image: 'nginx:2' }), deployment(), FLUX);
    expect([report.overwrites, codesOf(report)]).toEqual([[], ['controller-value']]);
    expect(paths(await world.check(deployment({ replicas: 4 }), deployment(), FLUX))).toEqual(['.spec.replicas']);
    expect(paths(await reconciled().scale(9, 'k9s').check(deployment(), deployment(), FLUX))).toEqual([
      '.spec.replicas',
    ]);
  });

  it("is no edit if it is an aggregated role's rules", async () => {
    const role = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: 'r' },
      rules: [],
    };
    const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
    const world = reconciled(role).apply({ ...role, rules }, 'clusterrole-aggregation-controller', true);
    for (const base of [role, undefined]) expect(paths(await world.check(role, base, FLUX))).toEqual([]);
  });

  it.each([
    ['emptied', []],
    ['widened by an empty selector', [{ from: [{ podSelector: { matchLabels: { a: 'b' } }, namespaceSelector: {} }] }]],
  ])('is lost if a list was %s', async (_, ingress) => {
    const spec = { podSelector: {}, ingress: [{ from: [{ podSelector: { matchLabels: { a: 'b' } } }] }] };
    const world = new World().apply(widgetDefinition()).apply(widget(spec), 'kustomize-controller');
    world.patch(widget(spec), { spec: { ingress } }, 'kubectl-edit');
    expect(paths(await world.check(widget(spec), widget(spec), FLUX))).toEqual(['.spec.ingress']);
  });
});

describe('the way to leave a field to its manager', () => {
  const fixOf = async (world: World, options: object) =>
    (await world.check(deployment(), deployment(), options)).overwrites[0]?.fix;

  it('is spec.ignore only where Flux has it', async () => {
    const world = reconciled().scale(9, 'scaler');
    expect(await fixOf(world, FLUX)).toBe('To leave it to scaler, remove it from the manifest.');
    expect(await fixOf(world, { ...FLUX, flux: { hasIgnore: true } })).toContain('spec.ignore');
  });

  it('is not its removal, where that would delete a field that is needed or taken over', async () => {
    const patched = new World().applyClientSide(deployment()).setImage('nginx:hot');
    const KEEP = 'To keep the live value, put it in the manifest.';
    expect(await fixOf(patched, { deployer: 'kubectl-client' })).toBe(KEEP);
    expect(await fixOf(reconciled().setImage('nginx:hot'), FLUX)).toBe(KEEP);
  });
});

it('blocks where a server-side kubectl undoes a hot-fix that was applied client-side', async () => {
  const world = new World().apply(deployment(), 'kubectl').applyClientSide(deployment({ image: 'nginx:hot' }));
  expect(paths(await world.check(deployment(), deployment(), { deployer: 'kubectl' }))).toEqual([IMAGE]);
});

it('blocks where a generated ConfigMap gets a new name, and its hot-fix stays behind', async () => {
  const generated = (hash, data) => core('ConfigMap', `settings-${hash.repeat(10)}`, { data });
  const base = generated('b', { size: '1', colour: 'red' });
  const world = reconciled(base).patch(base, { data: { size: '9' } }, 'kubectl-edit');
  const reportOn = (head) =>
    plan(
      { now: NOW, ...releasesOf({ options: FLUX, manifests: manifestsOf(head), base: manifestsOf(base) }) },
      world.source,
    );
  const report = await reportOn(generated('c', { size: '1', colour: 'blue' }));
  expect(report.objects[1].overwrites).toMatchObject([{ path: '.data.size', live: '9', desired: '1' }]);
  expect(render(report, 'markdown')).toContain('takes the place of this ConfigMap');
  expect(passes(await reportOn(generated('c', { size: '9', colour: 'blue' })))).toBe(true);
  expect(passes(await reportOn([]))).toBe(true);
});

describe('a release that the commit only sets off', () => {
  const options = { deployer: 'argocd', isSetOff: true };
  const synced = () => new World().applyClientSide(deployment(), 'argocd-controller');
  const planned = (world: World, objects: any = deployment(), more = {}) => {
    const manifests = manifestsOf(objects);
    return plan({ now: NOW, ...releasesOf({ options, manifests, base: manifests, ...more }) }, world.source);
  };
  const STRICT = ['conflict', 'overwrite', 'invalid', 'unknown', 'rollout', 'drift', 'warning'] as const;

  it('blocks for a hot-fix or a count that a person set, and says why it is deployed', async () => {
    const report = await planned(synced().setImage('nginx:hot').scale(9, 'kubectl'));
    expect(paths(report.objects[0])).toEqual(['.spec.replicas', IMAGE]);
    expect(report.notes).toEqual([expect.stringContaining('the new commit deploys it again')]);
  });

  it("shows an autoscaler's count, and does not block for it", async () => {
    const report = await planned(synced().scale(9));
    expect([report.objects[0].changes, passes(report, STRICT)]).toMatchObject([[{ from: 9, to: 3 }], true]);
  });

  it('does not pass where the live data lacks an object, which may hold a hot-fix', async () => {
    const report = await planned(Object.assign(new World(), { complete: false }));
    expect([report.objects, passes(report)]).toMatchObject([[{ outcome: 'unknown' }], false]);
  });

  it('names what was broken or unknown before, and does not block for it', async () => {
    const reports = [
      await planned(synced(), deployment({ replicas: -1 })),
      await planned(synced(), { object: deployment(), doubt: 'its template is random' }),
      await planned(synced(), [], { failure: { outcome: 'invalid', reason: 'it does not render' } }),
    ];
    for (const { objects, unchecked } of reports) expect([objects, unchecked.length]).toEqual([[], 1]);
  });
});
