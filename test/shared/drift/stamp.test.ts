import { expect, it } from 'vitest';
import { Registry } from '../../../shared/apiserver/api/registry.ts';
import { checkStamp, stampFor, withStamp } from '../../../shared/drift/stamp.ts';
import { stampReport } from '../../../shared/drift/stamp-report.ts';
import type { CedeRule } from '../../../shared/release/options.ts';
import { TrackedObject } from '../../support/tracked-object.ts';
import { CONTAINER, containerPatch, podPatch, webApp } from '../../support/web-app.ts';

function stamped(manifest = webApp(), cede: CedeRule[] = []) {
  const tracked = new TrackedObject(manifest, 'sync');
  tracked.isWatched = false;
  tracked.apply('gitops', manifest);
  return tracked.apply('gitops', withStamp(manifest, stampFor(tracked.live!, 'gitops', cede)));
}
const stateOf = ({ live }: TrackedObject) => checkStamp(live!, 'gitops');
const driftOf = ({ live, now }: TrackedObject) => stampReport(live!, new Registry(), { now })?.drift;

it('survives status, defaults, shared ownership and what controllers add', () => {
  const web = stamped()
    .patch('kube-controller-manager', { status: { replicas: 2 } }, 'status')
    .patch('tuner', { spec: { strategy: { rollingUpdate: { maxSurge: 3 } } }, metadata: { annotations: { a: 'b' } } })
    .apply('policy', { ...webApp(), spec: { minReadySeconds: 5 } });
  expect(driftOf(web)).toEqual([]);
});

it.each<[string, (web: TrackedObject) => TrackedObject]>([
  ['an edit', (web) => web.patch('kubectl-edit', containerPatch({ image: 'nginx:fix' }))],
  ['a change to an atomic list', (web) => web.patch('robot', containerPatch({ args: ['--debug'] }))],
  ['a scale to zero', (web) => web.scale(0)],
  ['a removal', (web) => web.patch('kubectl-patch', { spec: { minReadySeconds: null } })],
])('is broken by %s', (_, edit) => {
  expect(stateOf(edit(stamped()))).toBe('broken');
});

it("reports a person's fields as added while it is intact, and as changed once it is broken", () => {
  const web = stamped().patch('kubectl-patch', podPatch({ hostNetwork: true }));
  expect(driftOf(web)).toMatchObject([{ type: 'added', manager: 'kubectl-patch', live: true }]);
  expect(driftOf(stamped().patch('kubectl-set', containerPatch({ image: 'nginx:fix' })))).toEqual([
    { path: '', type: 'changed' },
    { path: `${CONTAINER}.image`, type: 'changed', manager: 'kubectl-set', live: 'nginx:fix' },
  ]);
});

it('leaves ceded fields out, with no rules at hand when it is checked', () => {
  const web = stamped(webApp(), [{ paths: ['.spec.replicas'], manager: 'hpa' }]);
  expect(stateOf(web)).toBe('intact');
  expect(stateOf(web.scale(9, 'hpa'))).toBe('intact');
  expect(stateOf(web.patch('kubectl-edit', { spec: { minReadySeconds: 1 } }))).toBe('broken');
});

it("does not depend on a Secret's values, yet is broken by an edit of one", () => {
  const secret = (key: string) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'db', namespace: 'default' },
    data: { key: btoa(key) },
  });
  expect(stampFor(stamped(secret('one')).live!, 'gitops')).toBe(stampFor(stamped(secret('two')).live!, 'gitops'));
  expect(stateOf(stamped(secret('one')).patch('kubectl-edit', { data: { key: btoa('two') } }))).toBe('broken');
});

it('is unknown when it differs in another API version', () => {
  const live = { ...stamped().scale(3).live, apiVersion: 'apps/v2' };
  expect(stampReport(live, new Registry(), { now: '' })?.outcome).toBe('unknown');
});

it('exposes an edit that was made before the first sync', () => {
  const web = stamped();
  web.isWatched = true;
  expect(web.scale(0).drift()).toMatchObject([{ path: '', type: 'changed' }]);
});
