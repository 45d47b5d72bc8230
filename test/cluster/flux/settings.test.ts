import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { FLUX_SETTINGS } from '../../../shared/tools/flux/settings.ts';
import { read, unmodelledIn } from '../../../shared/tools/settings.ts';
import { fluxObject, gitRepository, kustomization } from '../../support/flux.ts';
import { unlistedFields, unreadFields } from '../../support/settings.ts';
import { core } from '../../support/world.ts';
import { objectsIn } from './cluster.ts';
import { effectsOf, Fleet, useFleets } from './fleet.ts';

useFleets();

const CODE = ['shared/tools/flux', 'action/releases/flux'];
const tableOf = (kind: string) => FLUX_SETTINGS.find((each) => each.kind === kind)!;
const messagesOf = (object: any) => unmodelledIn(object, tableOf(object.kind)).map(({ message }) => message);

test("each field of Flux's CRDs is read, inert or reported", () => {
  const flags = ['--components=source-controller,kustomize-controller,helm-controller,source-watcher'];
  const crds = objectsIn(execFileSync('flux', ['install', '--export', ...flags], { encoding: 'utf8' })).filter(
    ({ kind }) => kind === 'CustomResourceDefinition',
  );
  expect(crds).toHaveLength(FLUX_SETTINGS.length);
  expect(unlistedFields(FLUX_SETTINGS, crds)).toEqual([]);
  expect(unlistedFields([], crds)).toContain('Kustomization.prune');
});

test('so is each that Flux 2.9 adds', () => {
  const objects = [
    kustomization('web', {
      buildMetadata: ['originAnnotations'],
      ignore: [{ paths: ['/spec'], target: { kind: 'Job' } }],
      postBuild: { substituteStrategy: 'Always' },
    }),
    fluxObject('HelmRelease', 'web', {
      postRenderStrategy: 'combined',
      upgrade: { chartNameChangeStrategy: 'InPlaceUpdate' },
      valuesFrom: [{ literal: true }],
    }),
    fluxObject('OCIRepository', 'web', { verify: { trustedRootSecretRef: { name: 'root' } } }),
  ];
  expect(objects.flatMap(messagesOf)).toEqual([expect.stringContaining('verifies signatures')]);
});

test('each field that is listed as read is named by the code', () => {
  expect(unreadFields(FLUX_SETTINGS, CODE)).toEqual([]);
  const untrue = { ...tableOf('HelmRelease'), spec: read('maxHistory') };
  expect(unreadFields([untrue], CODE)).toEqual(['HelmRelease.maxHistory']);
});

test('a field that no table lists is reported, at any depth', () => {
  const spec = { constructor: 'x', unset: '', images: [{ name: 'a' }, { name: 'b', tagSuffix: '-x' }] };
  expect(messagesOf(kustomization('web', spec))).toEqual([
    'Kustomization default/web sets spec.constructor, which Fieldgate does not know.',
    'Kustomization default/web sets spec.images.tagSuffix, which Fieldgate does not know.',
  ]);
});

test("a release reports its source's settings, also where the change edits nothing else", async () => {
  const source = (spec = {}) => ({ 'cluster/source.yaml': gitRepository(spec, 'signed') });
  const map = (level: string) => ({ 'web/map.yaml': core('ConfigMap', 'web', { data: { level } }) });
  const web = kustomization('web', { sourceRef: { kind: 'GitRepository', name: 'signed' }, wait: true });
  const fleet = await new Fleet({ ...source(), ...map('a'), 'cluster/web.yaml': web }).deploy();
  expect((await fleet.check(map('b'))).unchecked).toEqual([]);

  const signed = source({ verify: { secretRef: { name: 'keys' } } });
  const note = { code: 'setting-unmodelled', message: expect.stringContaining('default/signed verifies signatures') };
  expect((await fleet.check({ ...signed, ...map('b') })).unchecked).toMatchObject([note]);
  const alone = await fleet.check(signed);
  expect([effectsOf(alone), alone.unchecked]).toMatchObject([[], [note]]);
});
