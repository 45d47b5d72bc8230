import { describe, expect, it } from 'vitest';
import { LAST_APPLIED } from '../../../shared/apiserver/meta/object-ref.ts';
import { acknowledge, track } from '../../../shared/drift/baseline.ts';
import { baselinesReport } from '../../../shared/drift/baseline-report.ts';
import { TrackedObject } from '../../support/tracked-object.ts';
import { CONTAINER, containerPatch, podPatch, webApp } from '../../support/web-app.ts';

describe.each(['standalone', 'sync'] as const)('baselines recorded by %s', (mode) => {
  const deployed = () => new TrackedObject(webApp(), mode).apply('gitops', webApp());
  const unverified = mode === 'sync' ? { unverified: true } : {};

  it('finds no drift in a fresh deployment, its status, or what a controller adds', () => {
    const web = deployed()
      .patch('kube-controller-manager', { status: { replicas: 2 } }, 'status')
      .patch('kube-controller-manager', { metadata: { annotations: { revision: '1' } } })
      .patch('tuner', { spec: { strategy: { rollingUpdate: { maxSurge: 3 } } } })
      .patch('injector', podPatch({ containers: [{ name: 'proxy', image: 'envoy' }] }));
    expect(web.report()).toMatchObject({ outcome: 'unchanged', drift: [] });
  });

  it("does not take an object's own controller for its deployer", () => {
    const web = new TrackedObject(webApp(), mode)
      .apply('kubectl', webApp())
      .patch('helm-controller', { metadata: { finalizers: ['example.com/uninstall'] } })
      .patch('helm-controller', { status: { replicas: 2 } }, 'status');
    expect(web.report({ fieldManager: undefined })).toMatchObject({ fieldManager: 'kubectl', drift: [] });
  });

  it('names the editor, both values, and when the edit was first seen', () => {
    const web = deployed().patch('kubectl-edit', containerPatch({ image: 'nginx:fix' }));
    const firstSeen = web.now;
    web.patch('kubectl-set', containerPatch({ image: 'nginx:fix2' }));
    const finding = { type: 'changed', manager: 'kubectl-set', expected: 'nginx:1.25', live: 'nginx:fix2', firstSeen };
    expect(web.drift()).toEqual([{ path: `${CONTAINER}.image`, ...finding, ...unverified }]);
  });

  it("finds no drift in a restart, a request to reconcile, or an autoscaler's count", () => {
    const annotated = (key: string) => ({ metadata: { annotations: { [key]: 'now' } } });
    const web = deployed()
      .patch('kubectl-rollout', { spec: { template: annotated('kubectl.kubernetes.io/restartedAt') } })
      .patch('kubectl-annotate', annotated('reconcile.fluxcd.io/requestedAt'))
      .scale(7, 'kube-controller-manager');
    expect(web.report()).toMatchObject({ outcome: 'unchanged', drift: [] });
  });

  it.each([
    { ownerReferences: [{ apiVersion: 'batch/v1', kind: 'CronJob', name: 'c', uid: 'u', controller: true }] },
    { annotations: { 'helm.sh/hook': 'pre-upgrade' } },
  ])('finds no drift in the deletion of an object with %j', (marks) => {
    const app: any = webApp();
    const web = new TrackedObject(app, mode).apply('gitops', { ...app, metadata: { ...app.metadata, ...marks } });
    expect(web.write('cleaner', { verb: 'delete' }).report()).toBeUndefined();
  });

  it.each([5, 0])('finds a scale to %i', (replicas) => {
    expect(deployed().scale(replicas).drift()).toMatchObject([
      { path: '.spec.replicas', type: 'changed', expected: 2, live: replicas },
    ]);
  });

  it("does not take a scale under the deployer's own name for a deployment", () => {
    const web = new TrackedObject(webApp(), mode).apply('kubectl', webApp()).scale(5, 'kubectl');
    expect(web.drift({ fieldManager: undefined })).toMatchObject([
      { path: '.spec.replicas', manager: 'kubectl', live: 5 },
    ]);
  });

  it('finds a removed field, and a removed list item as one finding', () => {
    const web = deployed()
      .patch('kubectl-patch', { spec: { minReadySeconds: null } })
      .patch('kubectl-set', containerPatch({ env: [{ name: 'MODE', $patch: 'delete' }] }));
    expect(web.drift()).toMatchObject([
      { path: '.spec.minReadySeconds', type: 'removed', expected: 5 },
      { path: `${CONTAINER}.env[name="MODE"]`, type: 'removed', expected: { name: 'MODE', value: 'live' } },
    ]);
  });

  it('takes another spelling of a quantity for the same value', () => {
    expect(
      deployed()
        .patch('kubectl-edit', containerPatch({ resources: { requests: { cpu: '0.50' } } }))
        .drift(),
    ).toEqual([]);
  });

  it("reports what people's tools add, as configured", () => {
    const web = deployed().patch('kubectl-patch', podPatch({ hostNetwork: true }));
    const firstSeen = web.now;
    web.patch('my-console', containerPatch({ env: [{ name: 'SKIP_AUTH', value: 'true' }] }));
    expect(web.drift()).toEqual([
      { path: '.spec.template.spec.hostNetwork', type: 'added', manager: 'kubectl-patch', live: true, firstSeen },
    ]);
    expect(web.drift({ humanManagers: ['my-*'] })).toMatchObject([
      { path: `${CONTAINER}.env[name="SKIP_AUTH"]`, type: 'added' },
    ]);
  });

  it('is clean again once the edit is undone, or deployed over', () => {
    expect(deployed().scale(5).scale(2).drift()).toEqual([]);
    expect(
      deployed()
        .scale(5)
        .apply('gitops', webApp({ image: 'nginx:2' }), true)
        .drift(),
    ).toEqual([]);
  });

  it('takes a second deployment within the same second for a deployment', () => {
    const web = deployed();
    web.secondsPerWrite = 0;
    expect(web.apply('gitops', webApp({ image: 'nginx:2' })).drift()).toEqual([]);
  });

  it('takes a field that a deployment drops within the same second for no drift', () => {
    const web = deployed();
    web.secondsPerWrite = 0;
    web.apply('gitops', JSON.parse(JSON.stringify(webApp({ image: 'nginx:2', spec: { minReadySeconds: undefined } }))));
    expect(web.drift()).toEqual([]);
  });

  it('leaves out ceded fields', () => {
    const cede = [{ kind: 'Deployment', paths: ['.spec.replicas'], manager: 'hpa' }];
    expect(deployed().scale(9, 'hpa').drift({ cede })).toEqual([]);
  });

  it('holds a client-side apply to what it sent, and not to the defaults that it owns', () => {
    const annotations = { [LAST_APPLIED]: JSON.stringify(webApp()) };
    const body = { ...webApp(), metadata: { name: 'web', namespace: 'default', annotations } };
    const web = new TrackedObject(body, mode).write('gitops', { verb: 'create', body });
    web.patch('tuner', { spec: { revisionHistoryLimit: 3, minReadySeconds: 9 } });
    expect(web.drift()).toMatchObject([{ path: '.spec.minReadySeconds', manager: 'tuner' }]);
  });

  it('reports a deletion until it is acknowledged or a week old', () => {
    const web = deployed().write('kubectl', { verb: 'delete' });
    expect(web.drift()).toEqual([{ path: '', type: 'deleted', firstSeen: web.now }]);
    expect(web.report({ now: '2030-01-07T23:00:00Z' })).toBeDefined();
    expect(web.report({ now: '2030-01-08T01:00:00Z' })).toBeUndefined();
    web.tracking = acknowledge(web.tracking!);
    expect(web.report()).toBeUndefined();
  });

  it.each([true, false])('keeps a deletion when a person makes the object again (deletion seen: %s)', (isSeen) => {
    const remade = () => {
      const web = deployed();
      web.isWatched = isSeen;
      web.write('kubectl', { verb: 'delete' }).isWatched = true;
      return web.apply('kubectl', webApp({ image: 'nginx:mine' }));
    };
    const found = [
      { type: 'deleted', remade: true },
      { expected: 'nginx:1.25', live: 'nginx:mine', manager: 'kubectl' },
    ];
    expect(remade().drift()).toMatchObject(found);
    expect(remade().drift({ fieldManager: undefined, anyManager: true })).toMatchObject(found);
    expect(remade().apply('gitops', webApp(), true).drift()).toEqual([]);
    const accepted = remade();
    accepted.tracking = acknowledge(accepted.tracking!);
    expect(accepted.report()).toBeUndefined();
  });

  it('starts afresh with a recreated object', () => {
    const web = deployed().scale(5);
    web.isWatched = false;
    web.write('kubectl', { verb: 'delete' }).isWatched = true;
    web.apply('gitops', webApp({ image: 'nginx:2' }));
    expect(web.drift()).toEqual([]);
    expect(web.tracking?.history).toHaveLength(1);
  });

  it("never shows a Secret's values", () => {
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'db', namespace: 'default' },
      stringData: { key: 'one' },
    };
    const tracked = new TrackedObject(secret, mode)
      .apply('gitops', secret)
      .patch('kubectl-edit', { data: { key: btoa('two') } });
    expect(tracked.drift()).toMatchObject([{ path: '.data.key', type: 'changed' }]);
    expect(JSON.stringify(tracked.report())).not.toMatch(new RegExp(`${btoa('one')}|${btoa('two')}`));
  });
});

it('marks as unverified what a person had set before the first sync', () => {
  const web = new TrackedObject(webApp(), 'sync');
  web.isWatched = false;
  web.apply('gitops', webApp()).isWatched = true;
  web.patch('kubectl-set', containerPatch({ image: 'nginx:fix' }));
  expect(web.drift()).toMatchObject([{ path: `${CONTAINER}.image`, type: 'added', unverified: true }]);
});

it('gives the same state back when a sync sees nothing new, so that nothing is rewritten', () => {
  const { tracking, live, type } = new TrackedObject(webApp(), 'sync').apply('gitops', webApp()).scale(3);
  expect(track(tracking, { before: live, after: live, now: '2031-01-01T00:00:00Z', schema: type.schema })).toBe(
    tracking,
  );
});

describe("a cluster's report", () => {
  const query = { now: '2030-01-01T00:00:00Z', fieldManager: 'gitpos' };

  it('is unknown when no object has a baseline', () => {
    const { objects } = baselinesReport([], { source: 'mirror' }, query, { listings: [] });
    expect(objects).toMatchObject([{ outcome: 'unknown', reason: expect.stringContaining('"gitpos"') }]);
  });

  it('is unknown for a kind that could not be listed', () => {
    const clean = new TrackedObject(webApp()).apply('gitops', webApp()).report()!;
    const listings = [{ group: 'batch', kind: 'Job', namespace: '', state: 'forbidden', at: query.now }] as const;
    const { objects } = baselinesReport([clean], { source: 'mirror' }, query, { listings });
    expect(objects).toMatchObject([{ outcome: 'unchanged' }, { kind: 'Job', name: '*', outcome: 'unknown' }]);
  });
});
