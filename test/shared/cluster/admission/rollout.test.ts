import { describe, expect, it } from 'vitest';
import { readManifests } from '../../../../shared/release/manifest/read-manifests.ts';
import { passes, render } from '../../../../shared/index.ts';
import {
  answer,
  answers,
  claim,
  cpu,
  enforcing,
  inGroup,
  quota,
  reportOf,
  saying,
  worldOf,
} from '../../../support/admission.ts';
import { deployment } from '../../../support/world.ts';

const privileged = { container: { securityContext: { privileged: true } } };

it('reports refused Pods at their line, and fails the gate as a rollout', async () => {
  const text = JSON.stringify(deployment(privileged), null, 1);
  const report = await reportOf(worldOf(enforcing('baseline')), readManifests(text).manifests);
  const line = text.split('\n').findIndex((each) => each.includes('privileged')) + 1;
  expect(report.objects).toMatchObject([{ outcome: 'create', warnings: [{ code: 'pods-refused', line }] }]);
  expect([passes(report), passes(report, ['invalid'])]).toEqual([false, true]);
  expect(render(report, 'text')).toContain('\nBlocked: 1 stuck rollout\n');
});

it('judges a workload only if the change makes it create Pods', async () => {
  const world = worldOf(enforcing('baseline'), deployment(privileged));
  expect(await answer(world, deployment({ ...privileged, minReadySeconds: 5 }))).toBe('update');
  expect(await answer(world, deployment({ ...privileged, replicas: 2 }))).toBe('update');
  expect(await answer(world, deployment({ ...privileged, image: 'b', replicas: 0 }))).toBe('update');
  expect(await answer(world, deployment({ ...privileged, replicas: 4 }))).toContain('violates PodSecurity');
});

it('counts a class that is written after the workload', async () => {
  const urgent = deployment();
  urgent.spec.template.spec.priorityClassName = 'urgent';
  const late = inGroup('scheduling.k8s.io')('PriorityClass', 'urgent', { value: 1 });
  expect(await answer(worldOf(), urgent)).toContain('no PriorityClass with name urgent was found');
  expect(await answers(worldOf(), urgent, late)).toEqual(['create', 'create']);
});

describe('under a quota', () => {
  const web = (more: object = {}, size = '1') => deployment({ container: cpu(size), ...more });
  const limited = (hard: string, used: string, ...live: object[]) =>
    worldOf(quota({ cpu: hard }, { cpu: used }), ...live);
  const rolling = (maxUnavailable: number) => ({ strategy: { rollingUpdate: { maxUnavailable } } });

  it.each([
    ['3', web({ image: 'b' }), saying('starts each before it stops an old one')],
    ['4', web({ image: 'b' }), 'update'],
    ['3', web({ image: 'b', ...rolling(1) }), 'update'],
    ['4', web({ replicas: 4 }), 'update'],
    ['4', web({ replicas: 5 }), saying('It needs 2 new Pods')],
    ['6', web({}, '2'), saying('exceeded quota')],
    ['7', web({}, '2'), 'update'],
    ['6', web(rolling(1), '2'), 'update'],
    ['3', web({ image: 'b', replicas: 2 }), 'update'],
  ])('of %s, three Pods of 1 can or cannot become case %#', async (hard, head, expected) => {
    expect(await answer(limited(hard, '3', web()), head)).toEqual(expected);
  });

  it('shares it among workloads, with what a later one or a prune gives back', async () => {
    const other = (replicas: number) => web({ replicas, metadata: { name: 'other' } });
    expect(await answers(limited('5', '0'), web(), other(3))).toEqual(['create', saying('exceeded quota')]);
    expect(await answers(limited('5', '3', other(3)), web(), other(2))).toEqual(['create', 'update']);
    const renamed = await limited('3', '3', other(3)).checkAll(web(), other(3), { prune: true });
    expect(renamed.flatMap(({ warnings }) => warnings)).toEqual([]);
  });

  it('lets a Job run one Pod at a time', async () => {
    const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'c', image: 'i', ...cpu('1') }] } };
    const job = inGroup('batch')('Job', 'j', { spec: { parallelism: 5, template } });
    expect(await answer(limited('1', '0'), job)).toBe('create');
    expect(await answer(limited('1', '1'), job)).toContain('exceeded quota');
  });

  it("counts a StatefulSet's claims", async () => {
    const { metadata, spec } = claim('data', '1Gi');
    const set = (replicas: number) => ({
      ...deployment({
        replicas,
        volumeClaimTemplates: [{ metadata, spec }],
        container: { volumeMounts: [{ name: 'data', mountPath: '/d' }] },
      }),
      kind: 'StatefulSet',
    });
    const world = worldOf(quota({ 'requests.storage': '2Gi' }, { 'requests.storage': '0' }));
    expect(await answer(world, set(2))).toBe('create');
    expect(await answer(world, set(3))).toContain('requested: requests.storage=1Gi, used: requests.storage=2Gi');
  });
});
