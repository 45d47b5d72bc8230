import { describe, expect, it } from 'vitest';
import { app, consequences, custom, entitled, service, verdicts } from '../../support/consequences.ts';

const web = (track: string, spec = {}, pod = {}) => app('web', {}, pod, spec, { track });
const front = (track = 'stable', more = {}) => service('front', { app: 'web', track, ...more });
const withPort = (port: any) => app('web', { ports: [{ containerPort: 8080, ...port }] });
const toPort = (targetPort: any) => service('front', { app: 'web' }, { targetPort });

describe('a Service that had Pods', () => {
  it('blocks a change of their labels, and quotes no value', async () => {
    expect(await consequences({ live: [front()], base: [web('stable')], head: [web('main')] })).toEqual([
      '! Deployment web: Service default/front loses the Pods of Deployment default/web, as its selector and Deployment default/web now differ in the label track, so its requests fail once the old Pods are replaced.',
    ]);
  });

  it('blocks in a mirror, which holds no ReplicaSets', async () => {
    const change = { live: [front()], base: [web('stable')], head: [web('main')] };
    expect(await verdicts({ ...change, unsynced: 'ReplicaSet' })).toEqual(['! Deployment web']);
    expect(await verdicts({ ...change, unsynced: 'DaemonSet' })).toEqual(['? Deployment web']);
  });

  it('blocks a change of its selector', async () => {
    expect(await verdicts({ live: [web('stable')], base: [front()], head: [front('main')] })).toEqual([
      '! Service front',
    ]);
  });

  it('is quiet if both change, if another workload takes over, or if it never had any', async () => {
    expect(await verdicts({ base: [front(), web('stable')], head: [front('main'), web('main')] })).toEqual([]);
    const heir = { ...web('stable'), metadata: { name: 'heir' } };
    expect(await verdicts({ live: [front()], base: [web('stable')], head: [heir] })).toEqual([]);
    expect(await verdicts({ live: [web('stable')], base: [front('old')], head: [front('new')] })).toEqual([]);
  });

  it('only warns if the workload is removed, and blocks if it is renamed', async () => {
    expect(await verdicts({ live: [front()], base: [web('stable')] })).toEqual(['? Deployment web']);
    expect(await verdicts({ live: [front()], base: [web('stable')], head: [app('next', { image: 'web:2' })] })).toEqual(
      ['! Deployment web'],
    );
  });

  it('only warns if old Pods stay, or something else may give it Pods', async () => {
    const paused = { paused: true };
    expect(await verdicts({ live: [front()], base: [web('stable', paused)], head: [web('main', paused)] })).toEqual([
      '? Deployment web',
    ]);
    const press = custom('example.com', 'Press', 'cider');
    expect(await verdicts({ live: [web('stable')], base: [front()], head: [front('cider'), press] })).toEqual([
      '? Service front',
    ]);
    const live = [web('stable', {}, { serviceAccountName: 'leader' }), ...entitled('leader', ['pods'], ['patch'])];
    expect(await verdicts({ live, base: [front()], head: [front('stable', { role: 'primary' })] })).toEqual([
      '? Service front',
    ]);
  });

  it('is not saved by a workload with no replicas, though its own may be scaled to zero', async () => {
    const track = (name: string, track: string, replicas = 1) => app(name, {}, {}, { replicas }, { track });
    const live = [service('front', { track: 'a' }), track('spare', 'a', 0)];
    expect(await verdicts({ live, base: [track('web', 'a')], head: [track('web', 'b')] })).toEqual([
      '? Deployment web',
    ]);
    expect(await verdicts({ live, base: [track('web', 'a')], head: [track('web', 'a', 0)] })).toEqual([]);
  });

  it('is no worse off if it reached none of their ports, unless it is headless', async () => {
    const front = service('front', { track: 'a' }, { targetPort: 'gone' });
    const [base, head] = ['a', 'b'].map((track) => [app('web', {}, {}, {}, { track })]);
    expect(await verdicts({ live: [front], base, head })).toEqual([]);
    expect(await verdicts({ live: [{ ...front, spec: { ...front.spec, clusterIP: 'None' } }], base, head })).toEqual([
      '! Deployment web',
    ]);
  });

  it('sees past the label that Argo Rollouts adds to a selector', async () => {
    const rollout = (track: string) => custom('argoproj.io', 'Rollout', 'web', { template: web(track).spec.template });
    const live = [front('stable', { 'rollouts-pod-template-hash': 'abc' })];
    expect(await verdicts({ live, base: [rollout('stable')], head: [rollout('main')] })).toEqual(['! Rollout web']);
  });
});

describe('a named target port', () => {
  const [live, base] = [[toPort('http')], [withPort({ name: 'http' })]];

  it.each([{ name: 'main' }, { name: 'http', protocol: 'UDP' }])('is lost to %o', async (port) => {
    expect(await verdicts({ live, base, head: [withPort(port)] })).toEqual(['! Deployment web']);
  });

  it('is lost by the Service itself, but a number never is', async () => {
    expect(await verdicts({ live: base, base: live, head: [toPort('main')] })).toEqual(['! Service front']);
    expect(await verdicts({ live: base, base: live, head: [toPort(9999)] })).toEqual([]);
  });

  it('may move to a sidecar, but not to an init container', async () => {
    const init = (rest: any) =>
      app(
        'web',
        {},
        { initContainers: [{ name: 'proxy', image: 'p', ports: [{ name: 'http', containerPort: 80 }], ...rest }] },
      );
    expect(await verdicts({ live, base, head: [init({ restartPolicy: 'Always' })] })).toEqual([]);
    expect(await verdicts({ live, base, head: [init({})] })).toEqual(['! Deployment web']);
  });
});
