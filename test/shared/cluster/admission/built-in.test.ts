import { describe, expect, it } from 'vitest';
import {
  answer,
  answers,
  claim,
  cpu,
  enforcing,
  inGroup,
  pod,
  quota,
  reportOf,
  saying,
  worldOf,
} from '../../../support/admission.ts';
import { codesOf, core, deployment } from '../../../support/world.ts';

describe('Pod Security', () => {
  const sysctl = { securityContext: { sysctls: [{ name: 'net.ipv4.tcp_rmem', value: '1' }] } };
  it.each([
    ['privileged', 'latest', { hostPID: true }, 'create'],
    ['baseline', 'latest', { hostPID: true }, saying('"baseline:latest": host namespaces (hostPID=true)')],
    ['baseline', 'v1.31', sysctl, saying('"baseline:v1.31": forbidden sysctls (net.ipv4.tcp_rmem)')],
    ['baseline', 'v1.32', sysctl, 'create'],
    ['restricted', 'v1.7', { securityContext: { runAsNonRoot: true } }, 'create'],
    ['restricted', 'latest', { os: { name: 'windows' }, securityContext: { runAsNonRoot: true } }, 'create'],
    ['restricted', 'latest', {}, saying('runAsNonRoot != true (pod or container "app" must set')],
  ])('at %s:%s judges %j', async (level, version, spec, expected) => {
    expect(await answer(worldOf(enforcing(level, version)), pod('p', {}, spec))).toEqual(expected);
  });

  it('judges a Pod that exists only when its image changes', async () => {
    const world = worldOf(pod('p'), enforcing('restricted'));
    expect(await answer(world, { ...pod('p'), metadata: { name: 'p', labels: { a: 'b' } } })).toBe('update');
    expect(await answer(world, pod('p', { image: 'app:2' }))).toContain('violates PodSecurity');
  });
});

describe('a quota', () => {
  it('sums the change, and charges nothing for a refused object', async () => {
    const world = worldOf(quota({ 'requests.cpu': '1' }, { 'requests.cpu': '100m' }));
    expect(await answers(world, pod('a', cpu('500m')), pod('b', cpu('500m')), pod('c', cpu('400m')))).toEqual([
      'create',
      'pods "b" is forbidden: exceeded quota: budget, requested: requests.cpu=500m, used: requests.cpu=600m, limited: requests.cpu=1',
      'create',
    ]);
  });

  it('counts a Pod at its peak', async () => {
    const initContainers = [
      { name: 'side', image: 'i', restartPolicy: 'Always', ...cpu('1') },
      { name: 'once', image: 'i', ...cpu('3') },
    ];
    const world = worldOf(quota({ cpu: '1' }, { cpu: '0' }));
    expect(await answer(world, pod('a', cpu('2'), { initContainers }))).toContain('requested: cpu=4');
    expect(await answer(world, pod('a'))).toContain('failed quota: budget: must specify cpu for: app');
  });

  it('counts only what is in its scope', async () => {
    const world = worldOf(quota({ pods: '0' }, { pods: '0' }, { scopes: ['BestEffort'] }));
    expect(await answers(world, pod('a', cpu('1')), pod('b'))).toEqual(['create', saying('exceeded quota')]);
  });

  it('charges an update what it adds', async () => {
    const service = (...ports: number[]) =>
      core('Service', 's', { spec: { type: 'NodePort', ports: ports.map((port) => ({ name: `p${port}`, port })) } });
    const world = worldOf(service(1), quota({ 'services.nodeports': '2' }, { 'services.nodeports': '1' }));
    expect(await answer(world, service(1, 2))).toBe('update');
    expect(await answer(world, service(1, 2, 3))).toContain('requested: services.nodeports=2');
  });

  it('has the limit that the change gave it earlier', async () => {
    const world = worldOf(quota({ configmaps: '1' }, { configmaps: '1' }));
    const [raised, map] = [
      core('ResourceQuota', 'budget', { spec: { hard: { configmaps: '2' } } }),
      core('ConfigMap', 'm'),
    ];
    expect(await answers(world, raised, map)).toEqual(['update', 'create']);
    expect(await answers(world, map, raised)).toEqual([saying('exceeded quota'), 'update']);
  });

  it('is unchecked while its use has not been counted', async () => {
    const added = core('ResourceQuota', 'budget', { spec: { hard: { configmaps: '2' } } });
    expect((await reportOf(worldOf(), [added, core('ConfigMap', 'm')])).unchecked).toMatchObject([
      { code: 'quota-usage' },
    ]);
  });
});

describe('a LimitRange', () => {
  const range = (limit: object) => worldOf(core('LimitRange', 'sizes', { spec: { limits: [limit] } }));
  it.each([
    [{ type: 'Container', max: { cpu: '1' } }, pod('p'), 'create'],
    [{ type: 'Container', max: { cpu: '1' } }, pod('p', cpu('2')), saying('must be less than or equal to')],
    [{ type: 'Container', min: { cpu: '1' } }, pod('p', cpu('0.5')), saying('is 1, but request is 500m')],
    [{ type: 'Pod', max: { cpu: '1' } }, pod('p'), saying('maximum cpu usage per Pod is 1.  No limit is specified')],
    [{ type: 'PersistentVolumeClaim', max: { storage: '1Gi' } }, claim('c', '1100M'), saying('but request is 1100M')],
  ])('%j judges', async (limit, object, expected) => {
    expect(await answer(range(limit), object)).toEqual(expected);
  });
});

describe('classes', () => {
  it('refuses a Pod whose RuntimeClass is missing, and charges the overhead of one that is there', async () => {
    const sandboxed = pod('p', cpu('1'), { runtimeClassName: 'sandbox' });
    const runtime = inGroup('node.k8s.io')('RuntimeClass', 'sandbox', {
      handler: 'h',
      overhead: { podFixed: { cpu: '1' } },
    });
    expect(await answer(worldOf(), sandboxed)).toContain('RuntimeClass "sandbox" not found');
    expect(await answer(worldOf(runtime, quota({ cpu: '1' }, { cpu: '0' })), sandboxed)).toContain('requested: cpu=2');
  });

  it('refuses a second default PriorityClass', async () => {
    const marked = (name: string) =>
      inGroup('scheduling.k8s.io')('PriorityClass', name, { value: 1, globalDefault: true });
    expect(await answers(worldOf(), marked('a'), marked('b'))).toEqual([
      'create',
      saying('a is already marked as default'),
    ]);
  });

  it.each([
    [true, 'update'],
    [false, saying('must support resize')],
  ])('lets a claim grow if its class says %s', async (allowVolumeExpansion, expected) => {
    const storage = inGroup('storage.k8s.io')('StorageClass', 'disk', { provisioner: 'a.io/b', allowVolumeExpansion });
    const sized = (size: string) => claim('c', size, { storageClassName: 'disk' });
    expect(await answer(worldOf(storage, { ...sized('1Gi'), status: { phase: 'Bound' } }), sized('2Gi'))).toEqual(
      expected,
    );
  });
});

describe('addresses', () => {
  const service = (name: string, nodePort: number, metadata = {}) =>
    core('Service', name, { metadata, spec: { type: 'NodePort', ports: [{ port: 80, nodePort }] } });

  it('gives a node port once in the cluster, and frees one that the change moves', async () => {
    const world = worldOf(service('far', 30_001, { namespace: 'kube-system' }), service('near', 30_002));
    expect(
      await answers(world, service('a', 30_001), service('near', 30_003), service('b', 30_002), service('c', 30_002)),
    ).toEqual([
      saying('provided port is already allocated'),
      'update',
      'create',
      saying('provided port is already allocated'),
    ]);
  });

  it('warns only of a port that may be held out of sight', async () => {
    const world = worldOf(service('near', 30_002));
    expect(codesOf(await world.check(service('a', 30_001)))).toEqual([]);
    world.complete = false;
    expect(codesOf(await world.check(service('a', 30_001)))).toEqual(['allocated-address']);
  });

  it('holds an address against its holders and the ranges', async () => {
    const at = (name: string, clusterIP: string) =>
      core('Service', name, { spec: { clusterIP, ports: [{ port: 80 }] } });
    const range = inGroup('networking.k8s.io')('ServiceCIDR', 'kubernetes', { spec: { cidrs: ['10.0.0.0/24'] } });
    expect(await answers(worldOf(range), at('a', '10.0.0.9'), at('b', '10.0.0.9'), at('c', '10.1.0.9'))).toEqual([
      'create',
      saying('provided IP is already allocated'),
      saying('does not match the current range'),
    ]);
  });
});

it('names once the kinds that a partial source may hide, and none of a complete one', async () => {
  const world = worldOf(deployment());
  expect((await reportOf(world, deployment({ image: 'b' }))).unchecked).toEqual([]);
  world.complete = false;
  expect((await reportOf(world, deployment({ image: 'b' }))).unchecked).toEqual([
    {
      code: 'admission-hidden',
      message: saying(
        '(LimitRange, MutatingWebhookConfiguration, Namespace, ResourceQuota, ValidatingAdmissionPolicy, ValidatingWebhookConfiguration)',
      ),
    },
  ]);
});
