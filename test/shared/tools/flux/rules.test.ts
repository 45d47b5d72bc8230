import { describe, expect, test } from 'vitest';
import { flagsOf } from '../../../../shared/tools/flux/controller-flags.ts';
import { withEncryptedApart } from '../../../../shared/tools/flux/encrypted.ts';
import { reinstalls, targetOf } from '../../../../shared/tools/flux/helm-release.ts';
import { inventoryOf, withoutPossibleMatches } from '../../../../shared/tools/flux/inventory.ts';
import { postBuild } from '../../../../shared/tools/flux/post-build.ts';
import { isIgnored, patternsIn } from '../../../../shared/tools/flux/source-ignore.ts';
import { refOf } from '../../../../shared/apiserver/meta/object-ref.ts';
import { core, deployment, env, World, widget, widgetDefinition, withMetadata } from '../../../support/world.ts';

const MANAGER = 'kustomize-controller';

test.each([
  ['', '.github/workflows/a.yaml', true],
  ['', 'apps/.sops.yaml', true],
  ['docs/', '.github/workflows/a.yaml', false],
  ['docs/', 'a/docs', false],
  ['/*\n!/clusters/prod/', 'clusters/prod/a.yaml', false],
  ['/*\n!/clusters/prod/', 'clusters/test/a.yaml', true],
  ['apps/**/*.v[0-9].yaml', 'apps/a/b/c.v1.yaml', true],
  ['apps/*.yaml', 'other/apps/a.yaml', false],
])('with the patterns %j, %s is ignored: %s', (text, file, expected) => {
  expect(isIgnored(patternsIn(text), file.split('/'))).toBe(expected);
});

test('a release is named after its target namespace, and a new name reinstalls it', () => {
  const status = {
    storageNamespace: 'flux',
    history: [{ version: 2, name: 'shop-web', namespace: 'shop', chartName: 'web' }],
  };
  const release = (spec: any) => ({ metadata: { name: 'web', namespace: 'flux' }, spec, status });
  expect(targetOf(release({ targetNamespace: 'shop' }))).toEqual({
    name: 'shop-web',
    namespace: 'shop',
    storageNamespace: 'flux',
  });
  expect(targetOf(release({ releaseName: 'a'.repeat(54) })).name).toMatch(/^a{40}-[\da-f]{12}$/);
  expect(reinstalls(release({ targetNamespace: 'shop' }), 'web')).toBe(false);
  expect(reinstalls(release({ targetNamespace: 'shop' }), 'other')).toBe(true);
  expect(reinstalls(release({}), 'web')).toBe(true);
});

test('an unset variable is an error from kustomize-controller 1.9 on, unless that is switched off', () => {
  const substituted = (image: string, args: string[] = []) => {
    const { isStrict } = flagsOf(deployment({ image: `fluxcd/kustomize-controller:${image}`, container: { args } }));
    const manifests = [{ object: core('ConfigMap', 'a', { data: { a: 'x${U}${D:=d}' } }) }];
    const inputs = { references: [], isStrict, inherited: {}, secrets: [] };
    return postBuild(manifests, { substitute: { A: 'a' } }, inputs).manifests[0]!.object.data;
  };
  expect(substituted('v1.8.5')).toEqual({ a: 'xd' });
  expect(() => substituted('v1.9.4')).toThrow('the variable U is not set');
  expect(substituted('v1.9.4', ['--feature-gates=A=true,StrictPostBuildSubstitutions=false'])).toEqual({ a: 'xd' });
});

test('a Secret that is generated from an encrypted file is not pruned for its other name', () => {
  const data = { 'values.yaml': btoa('a: ENC[AES256_GCM,data:x]') };
  const manifests = [
    { object: core('Secret', 'values-bcdfghkmt2', { data }) },
    { object: deployment({ uses: 'values-bcdfghkmt2' }) },
  ];
  const apart = withEncryptedApart({ manifests }, true);
  expect(apart.manifests.map(({ unknownValues }) => unknownValues)).toMatchObject([
    [{ at: ['spec', 'uses'], isStable: true }],
  ]);
  const entries = ['shop_values-4567894567__Secret', '_system__web_rbac.authorization.k8s.io_ClusterRole'].map(
    (id) => ({ id, v: 'v1' }),
  );
  const pruned = withoutPossibleMatches(inventoryOf({ status: { inventory: { entries } } })!, apart.encrypted!);
  expect(pruned.map(({ object }) => refOf(object).name)).toEqual(['system:web']);
});

describe('kustomize-controller', () => {
  const flux = (settings = {}) => ({ deployer: 'flux', release: 'web', flux: settings }) as const;

  test('takes over the managers whose names start with an override', async () => {
    const world = new World().apply(deployment(), MANAGER).setEnv('HOT', '1', 'k9s-edit');
    expect(
      (await world.check(deployment(), deployment(), flux({ overrideManagers: ['k9s'] }))).overwrites,
    ).toMatchObject([{ path: env('HOT') }]);
  });

  test.each([
    [{ annotations: { 'kustomize.toolkit.fluxcd.io/ssa': 'ignore' } }, 'unchanged'],
    [{ labels: { 'kustomize.toolkit.fluxcd.io/name': 'another' } }, 'unchanged'],
    [{}, 'delete'],
  ])('prunes an object with %j: %s', async (metadata, outcome) => {
    const labels = { 'kustomize.toolkit.fluxcd.io/name': 'web', 'kustomize.toolkit.fluxcd.io/namespace': 'flux' };
    const world = new World().apply(withMetadata(withMetadata(deployment(), { labels }), metadata), MANAGER);
    expect((await world.check([], deployment(), flux({ namespace: 'flux' }))).outcome).toBe(outcome);
  });

  test("leaves the caBundle that an injector wrote over a CRD's placeholder", async () => {
    const withBundle = (caBundle?: string) => {
      const definition = widgetDefinition();
      const webhook = {
        conversionReviewVersions: ['v1'],
        clientConfig: { url: 'https://convert.example/', ...(caBundle && { caBundle }) },
      };
      return { ...definition, spec: { ...definition.spec, conversion: { strategy: 'Webhook', webhook } } };
    };
    const certificate = (letter: string) =>
      btoa(`-----BEGIN CERTIFICATE-----\nMI${letter.repeat(200)}\n-----END CERTIFICATE-----\n`);
    const world = new World()
      .apply(withBundle(), MANAGER)
      .patch(withBundle(), withBundle(certificate('a')), 'cainjector');
    const options = { deployer: 'flux' } as const;
    expect(await world.check(withBundle('Cg=='), withBundle('Cg=='), options)).toMatchObject({
      outcome: 'unchanged',
      drift: [],
    });
    expect((await world.check(withBundle(certificate('b')), withBundle('Cg=='), options)).outcome).toBe('update');
  });
});

test('a chart that lacks some values still shows a new checksum, and a hot-fix that it undoes', async () => {
  const rendered = (sum: string) => {
    const object = deployment();
    object.spec.template.metadata.annotations = { 'checksum/config': sum.repeat(64) };
    return object;
  };
  const world = new World().apply(rendered('0'), 'helm-controller').setImage('nginx:hot-fix');
  const partial = (sum: string) => ({ object: rendered(sum), partial: 'a Secret' });
  const { outcome, changes } = await world.check(partial('b'), partial('a'), {
    deployer: 'flux',
    flux: { controller: 'helm' },
  });
  expect(outcome).toBe('update');
  // The live checksum is made from the Secret's values.
  expect(changes).toMatchObject([
    { from: '(hidden)', to: '(a new checksum)' },
    { from: 'nginx:hot-fix', to: 'nginx:1.25' },
  ]);
});

test('an object is unknown, and not invalid, while a release that was not rendered may bring its kind', async () => {
  const operator = { options: {}, manifests: [], failure: { outcome: 'unknown', reason: 'out of reach' } };
  const user = { options: {}, manifests: [{ object: widget({}) }] };
  expect((await new World().plan(user)).at(-1)?.outcome).toBe('invalid');
  expect((await new World().plan(operator, user)).at(-1)).toMatchObject({ kind: 'Widget', outcome: 'unknown' });
});
