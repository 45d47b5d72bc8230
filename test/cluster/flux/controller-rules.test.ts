import { expect, test } from 'vitest';
import type { Report } from '../../../shared/release/report/report.ts';
import { FLEET, filesOf, fluxObject, gitRepository, kustomization } from '../../support/flux.ts';
import { Repository } from '../../support/repository.ts';
import { core, deployment } from '../../support/world.ts';
import { effectsOf, Fleet, useFleets } from './fleet.ts';

useFleets();

const map = (name: string, level = 'a') => core('ConfigMap', name, { data: { level } });
const child = (name: string, spec = {}) => ({
  [`cluster/${name}.yaml`]: kustomization(name, spec),
  [`${name}/map.yaml`]: map(name),
});
const controller = (...args: string[]) =>
  deployment({ metadata: { name: 'kustomize-controller', namespace: 'flux-system' }, container: { args } });

test('two Kustomizations that deploy one object are reported, and block if the change makes them differ', async () => {
  const fleet = await new Fleet({ ...child('web'), ...child('shop') }).deploy();
  const rivalries = async (files: any) =>
    (await fleet.check(files)).objects
      .flatMap(({ warnings }) => warnings)
      .flatMap(({ code, certain }) => (code === 'other-release' ? certain : []));
  const [same, other] = [{ 'shop/web.yaml': map('web') }, { 'shop/web.yaml': map('web', 'b') }];
  expect(await rivalries(other)).toEqual([true]);
  expect(await rivalries(same)).toEqual([false]);
  expect(await rivalries({ ...other, 'web/more.yaml': map('more') })).toContain(true);
  expect(await rivalries({ ...other, 'web/map.yaml': map('renamed') })).toEqual([]);
  expect(await rivalries({ ...other, 'cluster/web.yaml': null })).toEqual([]);
  await fleet.cluster.patch(kustomization('web'), { spec: { suspend: true } }, 'flux');
  expect(await rivalries(other)).not.toContain(true);
});

test('an edit to either copy of an object that two Kustomizations deploy is reported', async () => {
  const fleet = await new Fleet({ ...child('web'), ...child('shop'), 'shop/web.yaml': map('web') }).deploy();
  for (const file of ['web/map.yaml', 'shop/web.yaml']) {
    const { objects } = await fleet.check({ [file]: map('web', 'b') });
    expect(objects.flatMap(({ warnings }) => warnings.map(({ code }) => code))).toContain('other-release');
  }
});

test('a submodule is empty without recurseSubmodules', async () => {
  const vendor = new Repository(filesOf({ 'map.yaml': map('vendor'), 'kustomization.yaml': 'resources: [map.yaml]' }));
  const source = (spec = {}) => ({ 'cluster/source.yaml': gitRepository(spec, 'own') });
  const sourceRef = { ...FLEET, name: 'own' };
  const fleet = new Fleet({ ...source(), ...child('web', { sourceRef }) });
  fleet.repository.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', vendor.folder, 'web/vendor');
  fleet.repository.git('commit', '--quiet', '--message=Add a submodule');
  fleet.repository.git('branch', '--force', 'main');
  await fleet.deploy();
  const effects = async (files: any) => effectsOf(await fleet.check(files));
  const named = { 'web/kustomization.yaml': 'resources: [map.yaml, vendor]' };
  expect(await effects({ 'web/map.yaml': map('web', 'b') })).toEqual(['update ConfigMap web "b"']);
  expect(await effects(named)).toEqual(['invalid Kustomization web']);
  expect(await effects({ ...named, ...source({ recurseSubmodules: true }) })).toEqual(['create ConfigMap vendor']);
  expect(await effects({ 'cluster/web.yaml': kustomization('web', { sourceRef, path: 'web/vendor' }) })).toEqual([
    'delete ConfigMap web',
  ]);
});

test('an ExternalArtifact needs its gate', async () => {
  const copy = [{ from: '@git/web/**', to: '@artifact/web/' }];
  const files = {
    ...child('web', { sourceRef: { kind: 'ExternalArtifact', name: 'made' } }),
    'cluster/made.yaml': fluxObject('ArtifactGenerator', 'made', {
      sources: [{ ...FLEET, alias: 'git' }],
      artifacts: [{ name: 'made', copy }],
    }),
  };
  const fleet = await new Fleet(child('shop'), [controller()]).deploy();
  expect(effectsOf(await fleet.check(files))).toEqual(['invalid Kustomization web']);
  await fleet.cluster.apply(controller('--feature-gates=ExternalArtifact=true'), 'flux');
  expect(effectsOf(await fleet.check(files))).toEqual(['create ConfigMap web']);
});

test('a Kustomization whose service account is gone deletes nothing along with itself', async () => {
  const fleet = await new Fleet({ ...child('shop'), ...child('web', { serviceAccountName: 'tenant' }) }).deploy();
  const outcomeOf = ({ objects }: Report) => objects.find(({ kind, name }) => kind === 'ConfigMap' && name === 'web');
  const removal = { 'cluster/web.yaml': null, 'web/map.yaml': null };
  expect(outcomeOf(await fleet.check(removal))?.warnings).toMatchObject([{ code: 'orphaned' }]);
  await fleet.cluster.apply(core('ServiceAccount', 'tenant'), 'flux');
  expect(outcomeOf(await fleet.check(removal))?.warnings).not.toMatchObject([{ code: 'orphaned' }]);
});
