import { describe, expect, test } from 'vitest';
import { plan } from '../../../shared/plan.ts';
import { kustomization, looseDefinition } from '../../support/flux.ts';
import { core, deployment, manifestsOf, NOW, widget, widgetDefinition, World } from '../../support/world.ts';

const KUSTOMIZATIONS = looseDefinition('kustomize.toolkit.fluxcd.io/v1', 'Kustomization');
const worldOf = (...objects: any[]): World =>
  objects.reduce((world, object) => world.apply(object), new World().apply(KUSTOMIZATIONS));
const stuckIn = (entries: any[]) =>
  entries.flatMap(({ name, warnings }) =>
    warnings
      .filter(({ code }: any) => code === 'release-stuck')
      .map(({ certain, message }: any) => `${certain ? 'certain' : 'maybe'} on ${name}: ${message}`),
  );
const stuckBy = async (world: World, head: any, base: any) =>
  stuckIn(await world.checkAll(head, base, { prune: true }));
const one = (pattern: RegExp) => [expect.stringMatching(pattern)];

describe('a CRD that changes', () => {
  const sized = (size: any, more = {}) => widgetDefinition({ properties: { size, tier: { type: 'string' } }, ...more });
  const OLD = sized({ type: 'integer' });
  const withBeta = (served: boolean) => {
    const [version] = OLD.spec.versions;
    return {
      ...OLD,
      spec: { ...OLD.spec, versions: [version, { ...version, name: 'v1beta1', served, storage: false }] },
    };
  };
  const labels = { 'kustomize.toolkit.fluxcd.io/name': 'shop', 'kustomize.toolkit.fluxcd.io/namespace': 'default' };
  const shop = (v: string, spec = {}) => ({
    ...kustomization('shop', spec),
    status: { inventory: { entries: [{ id: 'default_w_example.com_Widget', v }] } },
  });
  const beta = (...live: any[]) =>
    worldOf(withBeta(true), ...live).apply(
      { ...widget({ size: 3 }, { labels }), apiVersion: 'example.com/v1beta1' },
      'kustomize-controller',
    );

  test('stops a release whose inventory has a version that is no longer served, and only such a one', async () => {
    const stuck = (...live: any[]) => stuckBy(beta(...live), withBeta(false), withBeta(true));
    expect(await stuck(shop('v1beta1'))).toEqual(
      one(/^certain.*Kustomization default\/shop deploys Widget default\/w as example.com\/v1beta1/),
    );
    expect(await stuck(kustomization('shop'))).toEqual(one(/^maybe.*last wrote/));
    expect(await stuck(shop('v1'))).toEqual([]);
    expect(await stuck(shop('v1beta1', { suspend: true }))).toEqual([]);
  });

  test('names no release that cannot be read', async () => {
    const world = beta();
    world.complete = false;
    expect(await stuckBy(world, withBeta(false), withBeta(true))).toEqual(one(/^maybe on \S+ A release last wrote/));
  });

  test('stops nothing if the change moves the object on', async () => {
    const head = [withBeta(false), widget({ size: 3 })];
    expect(await stuckBy(beta(shop('v1beta1')), head, withBeta(true))).toEqual([]);
  });

  test.each([
    ['a type', sized({ type: 'string' }), one(/^certain.*holds \.spec\.size in a type/)],
    ['a bound', sized({ type: 'integer', maximum: 2 }), one(/^maybe.*at \.spec\.size/)],
    ['a required field', sized({ type: 'integer' }, { required: ['tier'] }), one(/^maybe.*at \.spec\.tier/)],
    [
      'a required field with a default',
      widgetDefinition({
        properties: { size: { type: 'integer' }, tier: { type: 'string', default: 'a' } },
        required: ['tier'],
      }),
      [],
    ],
    ['a bound that is met', sized({ type: 'integer', maximum: 3 }), []],
    ['a wider type', sized({ 'x-kubernetes-int-or-string': true }), []],
  ])('is held against the stored objects: %s', async (_, definition, expected) => {
    expect(await stuckBy(worldOf(OLD, widget({ size: 3 })), definition, OLD)).toEqual(expected);
  });
});

describe('a Namespace that is pruned', () => {
  const shop = core('Namespace', 'shop');
  const settings = (metadata = {}) => core('ConfigMap', 'settings', { metadata: { namespace: 'shop', ...metadata } });
  const pruned = (head: any[], base: any[], ...live: any[]) =>
    stuckBy(worldOf(shop, ...base, ...live), head, [shop, ...base]);

  test('stops the release that goes on deploying into it', async () => {
    expect(await pruned([settings()], [settings()])).toEqual(
      one(/^certain on shop: .*still deploys ConfigMap shop\/settings/),
    );
    expect(await pruned([], [settings()])).toEqual([]);
  });

  test('stops a release outside the change', async () => {
    const labels = { 'kustomize.toolkit.fluxcd.io/name': 'till', 'kustomize.toolkit.fluxcd.io/namespace': 'default' };
    const till = {
      ...kustomization('till'),
      status: { inventory: { entries: [{ id: 'shop_settings__ConfigMap', v: 'v1' }] } },
    };
    expect(await pruned([], [], till, settings({ labels }))).toEqual(
      one(/^certain on shop: Kustomization default\/till/),
    );
    expect(await pruned([], [], settings({ labels }))).toEqual([]);
    expect(await pruned([], [], settings({ annotations: { 'meta.helm.sh/release-name': 'till' } }))).toEqual(
      one(/^certain.*Helm release till/),
    );
  });
});

describe('a Flux release that waits', () => {
  const after = (name: string, ...names: string[]) =>
    kustomization(name, { dependsOn: names.map((each) => ({ name: each })) });
  const checking = (name: string, spec = {}) =>
    kustomization('web', { healthChecks: [{ kind: 'Deployment', namespace: 'default', name }], ...spec });

  test.each<[string, any[], any[], any[], any[]]>([
    [
      'for one that is renamed',
      [after('web', 'db')],
      [after('db')],
      [after('store')],
      one(/^certain on db: .*web depends on .*db, which is deleted/),
    ],
    ['for one that never was', [], [after('web')], [after('web', 'dbb')], one(/^certain on web: .*does not exist/)],
    ['in a circle', [after('db', 'web')], [after('web')], [after('web', 'db')], one(/^certain on web: .*in turn/)],
    ['for one that comes with it', [], [], [after('web', 'db'), after('db')], []],
    [
      'for what was missing before',
      [],
      [after('web', 'dbb')],
      [kustomization('web', { dependsOn: [{ name: 'dbb' }], force: true })],
      [],
    ],
    [
      'for a workload that is deleted',
      [checking('web')],
      [deployment()],
      [],
      one(/^certain on web: .*health of Deployment default\/web/),
    ],
    ['for a workload that never was', [], [], [checking('wbe')], one(/^certain on web: .*does not exist/)],
    ['for what an operator may make', [widgetDefinition()], [], [checking('w'), widget({})], one(/^maybe/)],
    ['for all its objects instead', [], [], [checking('wbe', { wait: true })], []],
  ])('%s', async (_, live, base, head, expected) => {
    expect(await stuckBy(worldOf(...live, ...base), head, base)).toEqual(expected);
  });

  test('for one that is failing is told of, unless the change may mend that one', async () => {
    const unready = (object: any, reason: string) => ({
      ...object,
      status: { conditions: [{ type: 'Ready', status: 'False', reason }] },
    });
    const idOf = (name: string) => ({ tool: 'flux', kind: 'Kustomization', namespace: 'default', name });
    const release = (name: string) => ({
      id: idOf(name),
      after: [idOf('db')],
      options: { deployer: 'flux' as const },
      manifests: manifestsOf(core('ConfigMap', name)),
    });
    const stuck = async (reason: string, ...names: string[]) => {
      const world = worldOf(
        after('web', 'db'),
        unready(after('db', 'disk'), 'DependencyNotReady'),
        unready(after('disk'), reason),
      );
      return stuckIn((await plan({ now: NOW, head: names.map(release) }, world.source)).objects);
    };
    expect(await stuck('HealthCheckFailed', 'web')).toEqual(
      one(/^maybe on web: .*waits for Kustomization default\/disk, which is failing/),
    );
    expect(await stuck('Progressing', 'web')).toEqual([]);
    expect(await stuck('HealthCheckFailed', 'web', 'disk')).toEqual([]);
  });
});
