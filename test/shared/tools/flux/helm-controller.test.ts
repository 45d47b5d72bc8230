import { expect, test } from 'vitest';
import { flagsOf } from '../../../../shared/tools/flux/controller-flags.ts';
import { crdsPoliciesOf, fitsTag, optionsOf, retriesOf } from '../../../../shared/tools/flux/helm-release.ts';
import { postRenderStrategyOf, takesOnlyCrds } from '../../../../shared/tools/flux/helm-versions.ts';
import { requirePostRenderable } from '../../../../shared/tools/flux/post-renderer.ts';
import { fluxObject } from '../../../support/flux.ts';
import { core, deployment, widgetDefinition, World } from '../../../support/world.ts';

const HELM_3 = '--feature-gates=UseHelm3Defaults=true';
const flags = (version: string, ...args: string[]) =>
  flagsOf(deployment({ image: `fluxcd/helm-controller:${version}`, container: { args } }));
const release = (spec = {}, status = {}, metadata = {}) => ({
  ...fluxObject('HelmRelease', 'web', spec, metadata),
  status,
});
const DEPLOYED = { history: [{ version: 1, status: 'deployed' }] };

test('the crds folder has the policy Create on an upgrade too, whatever skipCRDs says', () => {
  expect(crdsPoliciesOf({ install: { skipCRDs: true } })).toEqual({ install: 'Create', upgrade: 'Create' });
  expect(['v1.5.4', 'v1.5.5', 'v2.0.0'].map((version) => takesOnlyCrds(flags(version)))).toEqual([false, true, true]);
});

test.each([
  ['v1.4.5', 'crd', 'auto', 'unchanged'],
  ['v1.5.0', 'crd', 'enabled', 'update'],
  ['v1.6.4', 'crd', 'enabled', 'update'],
  ['v1.6.4', 'crd', 'disabled', 'unchanged'],
  ['v1.6.5', 'crd', 'enabled', 'unchanged'],
  ['v1.6.5', 'replaced-crd', 'enabled', 'update'],
  ['v1.6.5', 'replaced-crd', 'disabled', 'update'],
])('under %s, a live %s with serverSideApply %s is %s', async (version, role, mode, outcome) => {
  const spec = mode === 'auto' ? {} : { upgrade: { serverSideApply: mode } };
  const options = optionsOf(release(spec, DEPLOYED), false, flags(version));
  const definition = (maximum: number) => widgetDefinition({ properties: { size: { type: 'integer', maximum } } });
  const head = { object: definition(9), helm: { role, stage: 0 } };
  expect((await new World().apply(definition(5), 'other').check(head, undefined, options)).outcome).toBe(outcome);
  expect((await new World().check(head, undefined, options)).outcome).toBe('create');
});

test("Helm 3's defaults make an installation client-side, and leave an upgrade as the release is", () => {
  const sideOf = (object: any, version = 'v1.6.3', args = [HELM_3]) =>
    optionsOf(object, false, flags(version, ...args)).serverSide;
  expect(sideOf(release())).toBe(false);
  expect(sideOf(release({ install: { serverSideApply: true } }))).toBe(true);
  expect(sideOf(release({}, DEPLOYED))).toBeUndefined();
  expect([sideOf(release(), 'v1.4.5', []), sideOf(release(), 'v1.5.0', [])]).toEqual([false, undefined]);
});

test.each([
  ['v1.4.5', [], undefined, 'nohooks'],
  ['v1.5.3', [HELM_3], undefined, 'combined'],
  ['v1.5.5', [], undefined, 'nohooks'],
  ['v1.6.0', [], undefined, 'combined'],
  ['v1.6.0', [HELM_3], undefined, 'nohooks'],
  ['v1.6.0', [HELM_3], 'separate', 'separate'],
])('%s with %j and the postRenderStrategy %s has %s', (version, args, postRenderStrategy, strategy) => {
  expect(postRenderStrategyOf({ postRenderStrategy } as any, flags(version, ...args))).toBe(strategy);
});

test('any edit of the spec deploys a release again that has failed, and no other', () => {
  const condition = (type: string) => ({ type, status: 'False' });
  const isRetried = (status: any) =>
    JSON.stringify(retriesOf(release({}, status))) !== JSON.stringify(retriesOf(release({ timeout: '9m' }, status)));
  const waiting = { ...DEPLOYED, conditions: [condition('Ready')] };
  expect([DEPLOYED, waiting].map(isRetried)).toEqual([false, false]);
  const failed = { history: [...DEPLOYED.history, { version: 2, status: 'failed' }] };
  const rolledBack = { ...waiting, upgradeFailures: 1 };
  const neverStored = { ...DEPLOYED, conditions: ['Ready', 'Released'].map(condition) };
  expect([failed, rolledBack, neverStored].map(isRetried)).toEqual([true, true, true]);
});

test('so does a request for a forced upgrade, once', () => {
  const annotations = { 'reconcile.fluxcd.io/requestedAt': 'now', 'reconcile.fluxcd.io/forceAt': 'now' };
  const plain = retriesOf(release({}, DEPLOYED));
  expect(retriesOf(release({}, DEPLOYED, { annotations }))).not.toEqual(plain);
  expect(retriesOf(release({}, { ...DEPLOYED, lastHandledForceAt: 'now' }, { annotations }))).toEqual(plain);
});

test("a tag that reads as a version must be the chart's", () => {
  const tags = ['1.1.0', 'v1.1', '1.1.0_build', 'latest', 'main-1.2', '1', '1.1.3', '1.1.0-rc.1', '20260101'];
  expect(tags.filter((tag) => fitsTag('1.1.0', tag))).toEqual(tags.slice(0, 5));
});

test('the post-renderer tells objects apart by version and namespace, and needs a name', () => {
  const map = (metadata = {}, apiVersion = 'v1') => ({
    object: { ...core('ConfigMap', 'a', { metadata }), apiVersion },
  });
  expect(() => requirePostRenderable([map(), map({ namespace: 'b' }), map({}, 'v2')], false)).not.toThrow();
  expect(() => requirePostRenderable([map(), map({ namespace: 'default' })], false)).toThrow('has it twice');
  expect(() => requirePostRenderable([map({ name: '' })], false)).toThrow('no metadata.name');
  const annotated = { ...map({ annotations: { note: 'b' } }), repeatedKeys: [{ key: 'note' }] };
  expect(() => requirePostRenderable([annotated], false)).toThrow('repeats the key "note"');
  expect(() => requirePostRenderable([annotated], true)).not.toThrow();
});

test('the kinds of the custom stage are read with their groups', () => {
  const { earlyKinds } = flags('v1.8.0', '--custom-apply-stage-kinds=rbac.authorization.k8s.io/Role, ResourceQuota');
  expect(earlyKinds).toEqual(['rbac.authorization.k8s.io/Role', '/ResourceQuota']);
});
