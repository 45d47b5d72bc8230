import { expect, it } from 'vitest';
import { containerPatch, core, deployment, env, IMAGE, World } from '../../support/world.ts';

const driftIn = async (world: World, base: any, options = {}) => (await world.check(base, base, options)).drift;

it('names the manager and both values of a changed field', async () => {
  expect(await driftIn(new World().apply(deployment()).setImage('nginx:hotfix'), deployment())).toEqual([
    { path: IMAGE, type: 'changed', manager: 'kubectl-set', expected: 'nginx:1.25', live: 'nginx:hotfix' },
  ]);
});

it('sees a scale to zero, which leaves no owner', async () => {
  expect(await driftIn(new World().apply(deployment()).scale(0, 'kubectl'), deployment())).toEqual([
    { path: '.spec.replicas', type: 'changed', expected: 3, live: 0 },
  ]);
});

it('sees a removed list item as one finding', async () => {
  const base = deployment({ container: { env: [{ name: 'A', value: '1' }] } });
  const world = new World().apply(base).patch(base, containerPatch({ env: null }), 'kubectl-patch');
  expect(await driftIn(world, base)).toEqual([
    { path: env('A'), type: 'removed', expected: { name: 'A', value: '1' } },
  ]);
});

it('sees a change to a zero value, which the server does not store', async () => {
  const base = deployment({ paused: false });
  const world = new World().apply(base).patch(base, { spec: { paused: true } }, 'kubectl-rollout');
  expect(await driftIn(world, base)).toMatchObject([{ path: '.spec.paused', expected: false, live: true }]);
});

it('sees a deleted object', async () => {
  expect(await new World().check(deployment(), deployment())).toMatchObject({
    outcome: 'create',
    drift: [{ path: '', type: 'deleted' }],
  });
});

it('leaves out spellings, defaults, additions and status', async () => {
  const container = {
    resources: { limits: { cpu: '1000m', memory: '1024Mi' } },
    ports: [{ containerPort: 80 }],
    env: [{ name: 'E', value: '' }],
  };
  const base = { ...deployment({ container, metadata: { creationTimestamp: null } }), status: { replicas: 7 } };
  const world = new World()
    .apply(base)
    .setEnv('ADDED', '1')
    .patch(base, { spec: { revisionHistoryLimit: 1 } }, 'kubectl-edit');
  expect(await driftIn(world, base)).toEqual([]);
});

it('leaves out an address that the server allocated', async () => {
  const service = (clusterIP: string) => core('Service', 's', { spec: { clusterIP, ports: [{ port: 80 }] } });
  expect(await driftIn(new World().create(service('10.96.0.7'), 'helm'), service(''))).toEqual([]);
});

it('is not claimed without a base', async () => {
  expect((await new World().apply(deployment()).setImage('nginx:hotfix').check(deployment())).drift).toEqual([]);
});

it('sees a key added to an atomic map, and a port that has changed its protocol', async () => {
  const base = core('Service', 's', { spec: { selector: { app: 'web' }, ports: [{ port: 53 }] } });
  const edited = (spec: object) => new World().create({ ...base, spec: { ...base.spec, ...spec } }, 'kubectl-replace');
  expect(await driftIn(edited({ selector: { app: 'web', track: 'blue' } }), base)).toMatchObject([
    { path: '.spec.selector' },
  ]);
  expect(await driftIn(edited({ ports: [{ port: 53, protocol: 'UDP' }] }), base)).toMatchObject([{ type: 'removed' }]);
});
