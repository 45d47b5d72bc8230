import { describe, expect, it } from 'vitest';
import { Mirror } from '../../../action/cluster/client/mirror.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { Api, CONFIG_MAPS, core, widgetDefinition } from '../../support/api.ts';
import { idleCluster } from '../../support/idle-objects.ts';
import { kubeSystem, liveMap, mapRef, WHOLE } from '../../support/mirrored.ts';
import { useProbedWorker } from '../../support/probe.ts';
import { newCluster } from '../../support/worker.ts';

const { worker, probe } = useProbedWorker({ settings: { METERED: 'yes' } });
const admin = new Api(worker);

const LATER = '2026-06-01T00:00:00Z';
const LISTED = { kind: 'ConfigMap', state: 'listed' };
const map = (name: string, value: string, version: number, more = {}) =>
  liveMap(name, { a: value }, { version, ...more });
const shown = async (cluster: Api, ...refs: (string | object)[]) => {
  const objects = refs.map((ref) => (typeof ref === 'string' ? mapRef(ref) : ref));
  const { lookups } = await cluster.ok('POST', '/read', { objects });
  return lookups.map(({ state, object }: any) => object?.data?.a ?? state);
};
const markOf = async (cluster: Api) => (await cluster.ok('GET', '/sync')).mark;

async function prod() {
  const cluster = admin.in();
  const items = [
    kubeSystem('prod'),
    core('Namespace', undefined, 'default'),
    map('x', 'prod', 50),
    map('y', 'prod', 51),
  ];
  Object.assign(items[1]!.metadata, { uid: 'prod-default' });
  await cluster.ok('POST', '/sync', { items, ...WHOLE });
  return cluster;
}

async function restored(cluster: Api) {
  const { header, records } = await cluster.ok('GET', '/export');
  const { format, id, mode, coverage } = header;
  const copy = admin.in();
  await copy.ok('POST', '/restore', { format, id, mode, records, coverage });
  return copy;
}

describe('a request from another cluster', () => {
  it.each([
    ['that names it', { clusterUid: 'staging', items: [map('x', 'staging', 90)] }],
    ['that names it and only claims coverage', { clusterUid: 'staging', ...WHOLE }],
    ['that holds its kube-system', { items: [map('x', 'staging', 90), kubeSystem('staging')] }],
    [
      'that holds its Namespace default',
      { items: [{ ...kubeSystem(''), metadata: { name: 'default', uid: 'other' } }] },
    ],
    ['with a later object of a lower version', { items: [map('x', 'staging', 2, { uid: 'new', createdAt: LATER })] }],
  ])('%s is refused, and changes nothing', async (_, request) => {
    const cluster = await prod();
    expect((await cluster.send('POST', '/sync', request)).body).toMatchObject({
      code: 409,
      message: expect.stringMatching(/mirror of another cluster.*rebuilt, delete the mirror \(DELETE \/clusters\/c-/),
    });
    expect(await shown(cluster, 'x', 'y')).toEqual(['prod', 'prod']);
  });

  it('is refused by a mirror that holds no Namespace, and by its restored copy, until it is deleted', async () => {
    const cluster = admin.in();
    await cluster.ok('POST', '/sync', { clusterUid: 'prod', items: [liveMap('x')] });
    for (const each of [await restored(cluster), cluster]) {
      expect((await each.send('POST', '/sync', { clusterUid: 'staging' })).status).toBe(409);
    }
    await cluster.ok('DELETE', '');
    await cluster.ok('POST', '/sync', { clusterUid: 'staging' });
  });

  it('that gives itself away late leaves what it wrote unknown, until the right one is synced', async () => {
    const cluster = await prod();
    const mark = await markOf(cluster);
    const items = [map('x', 'staging', 900, { uid: 'new', createdAt: LATER }), map('z', 'staging', 901)];
    await cluster.ok('POST', '/sync', { items, deleted: [{ ...mapRef('y'), resourceVersion: '999' }], mark });
    expect((await cluster.send('POST', '/sync', { items: [kubeSystem('staging')], mark })).status).toBe(409);
    expect((await cluster.send('POST', '/sync', { items: [map('w', 'staging', 902)], mark })).status).toBe(409);

    for (const each of [await restored(cluster), cluster]) {
      expect(await shown(each, 'x', 'y', 'z', 'w')).toEqual(['unknown', 'unknown', 'unknown', 'absent']);
      const mended = { items: [map('x', 'prod', 50), map('y', 'prod', 51)], deleted: [mapRef('z')] };
      await each.ok('POST', '/sync', { ...mended, mark: await markOf(each) });
      await each.ok('POST', '/sync', { items: [map('z', 'prod', 60)] });
      expect(await shown(each, 'x', 'y', 'z')).toEqual(['prod', 'prod', 'prod']);
    }
  });

  it('that never gives itself away is undone by a listing of the right cluster', async () => {
    const cluster = await prod();
    const items = [map('x', 'staging', 900, { uid: 'new', createdAt: LATER })];
    await cluster.ok('POST', '/sync', { items, deleted: [{ ...mapRef('y'), resourceVersion: '999' }] });
    const listing = { source: 'listing', clusterUid: 'prod', items: [map('x', 'prod', 50), map('y', 'prod', 51)] };
    await cluster.ok('POST', '/sync', { ...listing, mark: await markOf(cluster) });
    expect(await shown(cluster, 'x', 'y')).toEqual(['prod', 'prod']);
  });
});

it('is not renewed by a sender that has offered older data, and gives no ages', async () => {
  const cluster = admin.in();
  await cluster.ok('POST', '/sync', { items: [map('x', 'new', 20)], listings: [{ ...LISTED, ageSeconds: 4000 }] });
  await cluster.ok('POST', '/sync', { items: [map('x', 'old', 10)], ...WHOLE });
  const mark = await markOf(cluster);
  await cluster.ok('POST', '/sync', { items: [map('x', 'old', 10)], mark });
  await cluster.ok('POST', '/sync', { listings: [LISTED], mark });
  expect(await shown(cluster, 'y')).toEqual(['unknown']);
  await cluster.ok('POST', '/sync', { listings: [LISTED], mark: await markOf(cluster) });
  expect(await shown(cluster, 'y')).toEqual(['absent']);
});

it.each([
  ['skipped', '', {}],
  ['skipped', '', WHOLE],
  ['skipped', 'default', WHOLE],
  ['excluded', '', WHOLE],
])('keeps a listing when another sync says that its kind is %s (in %j, with %j)', async (state, namespace, more) => {
  const cluster = admin.in();
  await cluster.ok('POST', '/sync', { listings: [{ ...LISTED, namespace, ageSeconds: 5 }] });
  await cluster.ok('POST', '/sync', { listings: [{ ...LISTED, state }], ...more });
  expect(await shown(cluster, 'y')).toEqual(['absent']);
});

describe('an object that cannot be stored', () => {
  it('is unknown alone, also in a restored copy, until it can be', async () => {
    const name = newCluster();
    const [cluster, notes] = [admin.in(name), [] as string[]];
    const mirror = new Mirror(worker.client(name), { onNote: (text) => notes.push(text) });
    await mirror.upload([map('grown', 'small', 1)]);
    await mirror.upload([
      map('x', 'fine', 2),
      map('grown', 'x'.repeat(LIMITS.objectBytes), 3),
      { ...map('deep', '', 4), deep: JSON.parse('['.repeat(300) + ']'.repeat(300)) },
      map('line\nbreak', '', 5),
      map('y', 'fine', 6),
    ]);
    await mirror.claimCoverage(WHOLE);
    expect(notes).toHaveLength(3);
    for (const each of [await restored(cluster), cluster]) {
      expect(await shown(each, 'x', 'grown', 'deep', 'y', 'z')).toEqual([
        'fine',
        'unknown',
        'unknown',
        'fine',
        'absent',
      ]);
    }
    expect((await cluster.send('GET', `${CONFIG_MAPS}/grown`)).headers.get('warning')).toContain('cannot store');

    await mirror.upload([map('grown', 'older', 2)]);
    expect(await shown(cluster, 'grown')).toEqual(['unknown']);
    await mirror.upload([map('grown', 'shrunk', 7)]);
    await mirror.remove([{ ...mapRef('deep'), resourceVersion: '8' }]);
    expect(await shown(cluster, 'grown', 'deep')).toEqual(['shrunk', 'absent']);
  });

  it('leaves its kind undefined and not missing, if it is a CRD', async () => {
    const name = newCluster();
    const mirror = new Mirror(worker.client(name));
    await mirror.upload([{ ...widgetDefinition(), padding: 'x'.repeat(LIMITS.objectBytes) }]);
    await mirror.claimCoverage(WHOLE);
    const definitions = ['example.com', 'other.example.com'].map((group) => ({ group, kind: 'Widget' }));
    const { lookups } = await admin.in(name).ok('POST', '/read', { definitions });
    expect(lookups.map(({ state }: any) => state)).toEqual(['unknown', 'absent']);
  });
});

it('writes no row for objects whose statuses have only new timestamps, whichever release sends them', async () => {
  const cluster = admin.in();
  await cluster.ok('POST', '/sync', { items: idleCluster(5, 1), ...WHOLE });
  await probe.setClockAhead(180_000);
  const mark = await markOf(cluster);
  const usage = await probe.usage(() => cluster.ok('POST', '/sync', { items: idleCluster(5, 2), mark }));
  await probe.setClockAhead(0);
  expect(usage).toMatchObject({ rowsWritten: 0, resourceCalls: 0 });
});
