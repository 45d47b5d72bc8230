import { describe, expect, it, vi } from 'vitest';
import { refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { plan } from '../../../shared/plan.ts';
import { keptApart, node, podOn, web } from '../../support/nodes.ts';
import { core, manifestsOf, NOW, releasesOf, widgetDefinition, World } from '../../support/world.ts';

const RECREATE = { strategy: { type: 'Recreate' } };
const NEXT = { image: 'nginx:2' };
const options = { deployer: 'ssa', fieldManager: 'gitops', prune: true };

/** `base` is deployed, and the others are simply there. */
function worldOf(base: any, others: any[]) {
  const world = new World();
  for (const each of others) world.objects.set(refKey(refOf(each)), each);
  for (const each of [base ?? []].flat()) world.apply(each);
  return world;
}
const planned = (source: any, head: any, base: any) =>
  plan({ now: NOW, ...releasesOf({ options, manifests: manifestsOf(head), base: manifestsOf(base ?? []) }) }, source);
async function warnings(base: any, head: any, ...others: any[]) {
  const { objects } = await planned(worldOf(base, others).source, head, base);
  return objects.flatMap(({ warnings }) =>
    warnings.map(({ code, certain, message }) => `${code}${certain ? '!' : ''}: ${message}`),
  );
}
const says = (pattern: RegExp) => [expect.stringMatching(pattern)];
function definition(group: string, kind: string, scope = 'Namespaced') {
  const [{ spec, ...rest }, plural] = [widgetDefinition(), `${kind.toLowerCase()}s`];
  return {
    ...rest,
    metadata: { name: `${plural}.${group}` },
    spec: { ...spec, group, scope, names: { kind, plural } },
  };
}

describe('a Pod that fits no Node', () => {
  const gpu = node('g', { labels: { pool: 'gpu' }, taints: [{ key: 'dedicated', effect: 'NoSchedule' }] });
  const on = (pool: string, pod = {}) => web({ pod: { nodeSelector: { pool }, ...pod } });

  it('names the label, the taint or the request', async () => {
    expect(await warnings(web(), on('batch'), node('a'))).toEqual(says(/^unschedulable: .*labelled pool=batch/));
    expect(await warnings(web(), on('gpu'), node('a'), gpu)).toEqual(says(/not tolerate \(dedicated\)/));
    expect(await warnings(web(), web({ requests: { cpu: 200, memory: '1Gi' } }), node('a'))).toEqual(
      says(/need 200 of cpu, and/),
    );
    expect(await warnings(web(), on('gpu', { tolerations: [{ operator: 'Exists' }] }), node('a'), gpu)).toEqual([]);
  });

  it('is not spoken of without Nodes, without replicas, or if it fitted none before', async () => {
    expect(await warnings(web(), on('batch'))).toEqual([]);
    expect(await warnings(web(), { ...on('batch'), spec: { ...on('batch').spec, replicas: 0 } }, node('a'))).toEqual(
      [],
    );
    expect(await warnings(on('old'), on('batch'), node('a'))).toEqual([]);
  });

  it('is left to a NodePool that could make its Node, and to no other', async () => {
    const pool = (template) => ({
      apiVersion: 'karpenter.sh/v1',
      kind: 'NodePool',
      metadata: { name: 'p' },
      spec: { template },
    });
    const under = (template) =>
      warnings(web(), on('batch'), node('a'), definition('karpenter.sh', 'NodePool', 'Cluster'), pool(template));
    expect(await under({ metadata: { labels: { pool: 'batch' } } })).toEqual([]);
    expect(await under({ spec: { requirements: [{ key: 'pool', operator: 'In', values: ['a', 'batch'] }] } })).toEqual(
      [],
    );
    expect(await under({ metadata: { labels: { pool: 'other' } } })).toHaveLength(1);
  });
});

describe('free room', () => {
  const asking = (memory: string, rest = {}) => web({ requests: { memory }, ...rest });
  const lodger = (name: string, spec = {}) => podOn(name, 'lodger', { memory: '4600Mi' }, spec);
  const crowded = [node('a'), node('b'), lodger('a'), lodger('b'), podOn('a', 'web', { memory: '3200Mi' })];
  const tight = [node('a'), lodger('a'), podOn('a', 'web', { memory: '3200Mi' })];

  it('counts what an old Pod frees, on its own Node alone', async () => {
    const to = (memory) => warnings(asking('3200Mi', RECREATE), asking(memory, RECREATE), ...crowded);
    expect(await to('3592Mi')).toEqual([]);
    expect(await to('3593Mi')).toEqual(says(/^unschedulable: .*3593Mi of memory.*too little free/));
  });

  it('needs room for the surge, unless an old Pod goes first', async () => {
    expect(await warnings(asking('3200Mi'), asking('3200Mi', NEXT), ...tight)).toEqual(
      says(/before it stops an old one/),
    );
    expect(await warnings(asking('3200Mi', RECREATE), asking('3200Mi', { ...NEXT, ...RECREATE }), ...tight)).toEqual(
      [],
    );
  });

  it('counts what the same change frees, what can be displaced, and an autoscaler', async () => {
    const [base, head] = [asking('3200Mi'), asking('3200Mi', NEXT)];
    const other = asking('4600Mi', { metadata: { name: 'lodger' } });
    const status = core('ConfigMap', 'cluster-autoscaler-status', { metadata: { namespace: 'kube-system' } });
    expect(await warnings([base, other], head, ...tight)).toEqual([]);
    expect(await warnings(base, head, ...tight, lodger('a', { priority: -1 }))).toEqual([]);
    expect(await warnings(base, head, ...tight, status)).toEqual([]);
  });

  it('is shared by the workloads that grow in one change', async () => {
    const pair = (first: string, second: string, pod = {}) => [
      asking(first, RECREATE),
      { ...asking(second, { ...RECREATE, pod }), metadata: { name: 'api' } },
    ];
    const to = (second: string, pod = {}, ...more: any[]) =>
      warnings(
        pair('1Gi', '1Gi'),
        pair('5Gi', second, pod),
        node('a'),
        ...['web', 'api'].map((name) => podOn('a', name, { memory: '1Gi' })),
        ...more,
      );
    expect(await to('3Gi')).toEqual([]);
    expect(await to('3073Mi')).toEqual(
      says(/^unschedulable: Together with Deployment default\/api, it needs more memory/),
    );
    expect(await to('4Gi', { nodeSelector: { pool: 'b' } }, node('b', { labels: { pool: 'b' } }))).toEqual([]);
  });

  it('is listed as not checked where the data has Nodes and no Pods', async () => {
    const world = Object.assign(worldOf(asking('1Gi'), [node('a')]), { complete: false });
    const { unchecked } = await planned(world.source, asking('2Gi'), asking('1Gi'));
    expect(unchecked.map(({ code }) => code)).toContain('node-room');
  });

  it('reads neither Nodes nor Pods for a new Pod that takes the place of one like it', async () => {
    const { source } = worldOf(asking('1Gi', RECREATE), crowded);
    const list = vi.spyOn(source, 'list');
    await planned(source, asking('1Gi', { ...NEXT, ...RECREATE }), asking('1Gi', RECREATE));
    expect(list.mock.calls.filter(([{ kind }]) => kind === 'Node' || kind === 'Pod')).toEqual([]);
  });

  it('must be on each Node for a DaemonSet', async () => {
    const daemon = (memory) => {
      const {
        spec: { replicas: _, ...spec },
        ...rest
      } = asking(memory);
      return { ...rest, kind: 'DaemonSet', metadata: { name: 'agent' }, spec };
    };
    expect(await warnings(undefined, daemon('1Gi'), ...crowded)).toEqual(says(/1Gi of memory on each Node/));
    expect(await warnings(undefined, daemon('300Mi'), ...crowded)).toEqual([]);
  });
});

describe('a rollout that cannot finish', () => {
  const apart = (rest = {}, term = {}) => web({ replicas: 2, pod: { affinity: keptApart(undefined, term) }, ...rest });
  const two = [node('a'), node('b')];

  it('keeps apart from old Pods on every Node', async () => {
    const perRevision = { matchLabelKeys: ['pod-template-hash'] };
    expect(await warnings(apart(), apart(NEXT), ...two)).toEqual(says(/^rollout-stuck: .*anti-affinity/));
    expect(await warnings(apart(), apart(NEXT), ...two, node('c'))).toEqual([]);
    expect(await warnings(apart({}, perRevision), apart(NEXT, perRevision), ...two)).toEqual([]);
    expect(await warnings(apart(), apart({ replicas: 3 }), ...two)).toEqual(says(/^unschedulable: It needs 3 Pods/));
  });

  const mounting = (rest = {}) =>
    web({ pod: { volumes: [{ name: 'd', persistentVolumeClaim: { claimName: 'data' } }] }, ...rest });
  const disk = (mode: string, spec = {}) => [
    core('PersistentVolumeClaim', 'data', {
      metadata: { namespace: 'default' },
      spec: { accessModes: [mode], volumeName: 'pv' },
    }),
    core('PersistentVolume', 'pv', { spec: { accessModes: [mode], csi: { driver: 'disk' }, ...spec } }),
  ];
  const rolled = (...others) => warnings(mounting(), mounting(NEXT), ...others);

  it('waits for a disk that one Pod can use, for certain if an old Pod holds it', async () => {
    expect(await rolled(...disk('ReadWriteOncePod'), podOn('a', 'web', {}))).toEqual(
      says(/^rollout-stuck!: .*claim data/),
    );
    expect(await rolled(...disk('ReadWriteOncePod'))).toEqual(says(/^rollout-stuck: /));
    expect(await warnings(mounting(RECREATE), mounting({ ...NEXT, ...RECREATE }), ...disk('ReadWriteOncePod'))).toEqual(
      [],
    );
  });

  it('may wait for a disk that attaches to one of several Nodes', async () => {
    const matchFields = [{ key: 'metadata.name', operator: 'In', values: ['a'] }];
    const driver = {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'CSIDriver',
      metadata: { name: 'disk' },
      spec: { attachRequired: false },
    };
    expect(await rolled(...disk('ReadWriteOnce'), ...two)).toEqual(says(/^rollout-stuck: .*another Node/));
    expect(await rolled(...disk('ReadWriteOnce'), node('a'))).toEqual([]);
    expect(await rolled(...disk('ReadWriteMany'), ...two)).toEqual([]);
    expect(await rolled(...disk('ReadWriteOnce'), ...two, driver)).toEqual([]);
    expect(
      await rolled(
        ...disk('ReadWriteOnce', { nodeAffinity: { required: { nodeSelectorTerms: [{ matchFields }] } } }),
        ...two,
      ),
    ).toEqual([]);
  });

  it('may wait for a disk that is yet to be made, if its class has a driver that attaches', async () => {
    const storage = (kind: string, name: string, rest: any) => ({
      apiVersion: 'storage.k8s.io/v1',
      kind,
      metadata: { name },
      ...rest,
    });
    const spec = {
      accessModes: ['ReadWriteOnce'],
      storageClassName: 'fast',
      resources: { requests: { storage: '1Gi' } },
    };
    const under = (attachRequired: boolean) =>
      warnings(
        [],
        [mounting({ replicas: 2 }), core('PersistentVolumeClaim', 'data', { spec })],
        ...two,
        storage('StorageClass', 'fast', { provisioner: 'disk' }),
        storage('CSIDriver', 'disk', { spec: { attachRequired } }),
      );
    expect(await under(true)).toEqual(says(/^rollout-stuck: .*those on other Nodes cannot start/));
    expect(await under(false)).toEqual([]);
  });

  it('has a container that must not be root, and is', async () => {
    const as = (securityContext, rest = {}) =>
      web({ pod: { securityContext: { runAsNonRoot: true } }, container: { securityContext }, ...rest });
    const rules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }];
    const webhook = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'MutatingWebhookConfiguration',
      metadata: { name: 'm' },
      webhooks: [{ name: 'm.example.com', rules }],
    };
    expect(await warnings(web(), as({ runAsUser: 0 }))).toEqual(
      says(/^rollout-stuck!: The container app runs as user 0/),
    );
    expect(await warnings(web(), as({ runAsUser: 0 }), webhook)).toEqual(says(/^rollout-stuck: /));
    expect(await warnings(web(), as({ runAsUser: 0, runAsNonRoot: false }))).toEqual([]);
    expect(await warnings(as({ runAsUser: 0 }), as({ runAsUser: 0 }, NEXT))).toEqual([]);
  });
});

it('looks at a new bare Pod as at those of a workload', async () => {
  const pod = (spec = {}, container = {}) =>
    core('Pod', 'one', { spec: { containers: [{ name: 'app', image: 'a', ...container }], ...spec } });
  const created = (...settings: any[]) => warnings([], pod(...settings), node('a'), podOn('a', 'lodger', { cpu: '3' }));
  expect(await created()).toEqual([]);
  expect(await created({ nodeSelector: { pool: 'gpu' } })).toEqual(says(/^unschedulable: .*pool=gpu/));
  expect(await created({}, { resources: { requests: { cpu: '2' } } })).toEqual(says(/too little free/));
  expect(await created({ securityContext: { runAsNonRoot: true, runAsUser: 0 } })).toEqual(
    says(/^rollout-stuck!: .*user 0/),
  );
});

describe('an autoscaler that goes by utilization', () => {
  const metric = (name: string, target: any = { type: 'Utilization', averageUtilization: 70 }) => ({
    type: 'Resource',
    resource: { name, target },
  });
  const autoscaler = (...metrics: any[]) => ({
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'h', namespace: 'default' },
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 3, metrics },
  });
  const [both, memory] = [web({ requests: { cpu: '1', memory: '1Gi' } }), web({ requests: { memory: '1Gi' } })];

  it('stops for certain when its only request is taken away', async () => {
    expect(await warnings(both, memory, autoscaler(metric('cpu')))).toEqual(
      says(/^missing-reference!: .*request for cpu in the container app.*at all/),
    );
    expect(await warnings(both, memory, autoscaler(metric('cpu'), metric('memory')))).toEqual(
      says(/^missing-reference: .*scale down/),
    );
  });

  it('only warns if it is new, and is quiet if it was broken before', async () => {
    expect(await warnings(memory, [memory, autoscaler(metric('cpu'))])).toEqual(says(/^missing-reference: /));
    expect(await warnings(memory, web(), autoscaler(metric('cpu')))).toEqual([]);
  });

  it("does with a limit or a LimitRange's default, and needs neither for an average value", async () => {
    const limits = [{ type: 'Container', defaultRequest: { cpu: '100m' } }];
    const range = core('LimitRange', 'l', { metadata: { namespace: 'default' }, spec: { limits } });
    const limited = web({ container: { resources: { limits: { cpu: '1' } } } });
    expect(await warnings(both, limited, autoscaler(metric('cpu')))).toEqual([]);
    expect(await warnings(both, memory, autoscaler(metric('cpu')), range)).toEqual([]);
    expect(
      await warnings(both, memory, autoscaler(metric('cpu', { type: 'AverageValue', averageValue: '1' }))),
    ).toEqual([]);
  });
});

describe('a disruption budget', () => {
  const budget = (spec, name = 'keep') => ({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name },
    spec: { selector: { matchLabels: { app: 'web' } }, ...spec },
  });
  const pair = web({ replicas: 2 });

  it.each([
    [{ minAvailable: '51%' }, 1],
    [{ maxUnavailable: 0 }, 1],
    [{ minAvailable: '50%' }, 0],
    [{ maxUnavailable: '1%' }, 0],
  ])('of %j over two Pods gives %i warnings', async (spec, count) => {
    expect(await warnings(pair, [pair, budget(spec)])).toHaveLength(count);
  });

  it('is tightened by scaling down, unless other Pods count too or it was tight before', async () => {
    const [keep, second] = [budget({ minAvailable: 1 }), web({ metadata: { name: 'second' } })];
    expect(await warnings([pair, keep], [web(), keep])).toEqual(
      says(/lets no Pod of Deployment default\/web be evicted/),
    );
    expect(await warnings([pair, keep, second], [web(), keep, second])).toEqual([]);
    expect(await warnings([web(), keep], [web(), budget({ minAvailable: '100%' })])).toEqual([]);
  });

  it('must be the only one on a Pod', async () => {
    const first = budget({ maxUnavailable: 1 });
    expect(await warnings([pair, first], [pair, first, budget({ maxUnavailable: 1 }, 'more')])).toEqual(
      says(/\(keep, more\)/),
    );
  });
});

describe('an Argo Rollout', () => {
  const crd = definition('argoproj.io', 'Rollout');
  const rollout = (object, spec = {}) => ({
    ...object,
    apiVersion: 'argoproj.io/v1',
    kind: 'Rollout',
    spec: { ...object.spec, ...spec },
  });
  const strict = core('Namespace', 'default', {
    metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'baseline' } },
  });
  const privileged = { container: { securityContext: { privileged: true } } };
  const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const borrower = (replicas = 1) => rollout({ metadata: { name: 'roll' } }, { replicas, workloadRef });

  it('has its Pods admitted and scheduled', async () => {
    expect(await warnings(rollout(web()), rollout(web(privileged)), crd, strict)).toEqual(says(/^pods-refused/));
    expect(await warnings(rollout(web()), rollout(web({ requests: { cpu: 9 } })), crd, node('a'))).toEqual(
      says(/9 of cpu/),
    );
  });

  it('borrows a template, whichever of the two changes', async () => {
    const [idle, big] = [web({ replicas: 0 }), web({ replicas: 0, requests: { cpu: 3 } })];
    expect(await warnings([idle, borrower()], [web({ replicas: 0, ...privileged }), borrower()], crd, strict)).toEqual(
      says(/^pods-refused/),
    );
    expect(await warnings([idle, borrower(2)], [big, borrower(2)], crd, node('a'))).toEqual(
      says(/Rollout roll uses this template/),
    );
    expect(await warnings([big, borrower()], [big, borrower(2)], crd, node('a'))).toEqual(
      says(/needs 2 Pods with 3 of cpu/),
    );
  });

  it('needs room for all its Pods twice under blue-green', async () => {
    const under = (strategy, rest = {}) => rollout(web({ replicas: 2, requests: { cpu: 2 }, ...rest }), { strategy });
    const others = [crd, node('a'), node('b'), podOn('a', 'lodger', { cpu: '2' }), podOn('b', 'other', { cpu: '4' })];
    expect(await warnings(under({ blueGreen: {} }), under({ blueGreen: {} }, NEXT), ...others)).toEqual(
      says(/starts 2 new Pods/),
    );
    expect(await warnings(under({ canary: {} }), under({ canary: {} }, NEXT), ...others)).toEqual([]);
  });
});
