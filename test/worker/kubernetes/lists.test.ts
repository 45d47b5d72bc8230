import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import {
  Api,
  CONFIG_MAPS,
  core,
  DEFINITIONS,
  MERGE_PATCH,
  WIDGETS,
  widget,
  widgetDefinition,
} from '../../support/api.ts';
import { useWorker } from '../../support/worker.ts';

const PATIENT = { timeout: 30_000 };
const TABLE = { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io,application/json' };
const worker = useWorker();

const labelled = (name: string, tier: string) => core('ConfigMap', undefined, name, { metadata: { labels: { tier } } });
const names = (list: any) => list.items.map(({ metadata }: any) => metadata.name).join('');

async function clusterWith(tiers: Record<string, string>) {
  const api = new Api(worker).in();
  for (const [name, tier] of Object.entries(tiers)) await api.ok('POST', CONFIG_MAPS, labelled(name, tier));
  return api;
}

async function watch(api: Api, query: string) {
  const watching = await api.watch(`${CONFIG_MAPS}?${query}`);
  onTestFinished(watching.stop);
  return watching;
}

describe('a list', () => {
  let api: Api;
  beforeAll(async () => {
    api = await clusterWith({ d: 'web', a: 'web', c: 'db', b: 'web' });
    await api.ok('POST', '/api/v1/namespaces/kube-system/configmaps', labelled('a', 'db'));
  });

  it.each([
    [CONFIG_MAPS, 'abcd'],
    [`${CONFIG_MAPS}/`, 'abcd'],
    ['/api/v1/configmaps', 'abcda'],
    ['/api/v1/configmaps?labelSelector=tier!=web', 'ca'],
    ['/api/v1/configmaps?fieldSelector=metadata.namespace=default,metadata.name!=b&labelSelector=tier=web', 'ad'],
    ['/api/v1/namespaces/absent/configmaps', ''],
  ])('of %s holds %j', async (path, expected) => {
    const list = await api.ok('GET', path);
    expect([list.kind, names(list)]).toEqual(['ConfigMapList', expected]);
  });

  it.each([
    ['limit=x', 400],
    ['continue=nonsense', 400],
    ['labelSelector=a%20b', 400],
    ['fieldSelector=data.a=1', 400],
    ['resourceVersion=abc', 400],
    ['resourceVersionMatch=Exact', 422],
    ['resourceVersionMatch=Newest&resourceVersion=1', 422],
    ['sendInitialEvents=true', 422],
    ['resourceVersionMatch=Exact&resourceVersion=1', 410],
  ])('with %s is refused with %i', async (query, code) => {
    expect((await api.send('GET', `${CONFIG_MAPS}?${query}`)).body).toMatchObject({ kind: 'Status', code });
  });

  it('is a Table for a client that asks, and a 406 for one that takes no JSON', async () => {
    const table = await api.ok('GET', `${CONFIG_MAPS}?limit=1`, undefined, TABLE);
    expect(table).toMatchObject({
      kind: 'Table',
      columnDefinitions: [{ name: 'Name' }, { name: 'Data' }, { name: 'Age' }],
      rows: [
        { cells: ['a', 0, expect.any(String)], object: { kind: 'PartialObjectMetadata', metadata: { name: 'a' } } },
      ],
      metadata: { continue: expect.any(String) },
    });
    const protobuf = { accept: 'application/vnd.kubernetes.protobuf' };
    expect((await api.send('GET', CONFIG_MAPS, undefined, protobuf)).status).toBe(406);
  });

  it('pages by selected objects, and a watch from any page sees what changed meanwhile', async () => {
    const changing = await clusterWith({ a: 'web', b: 'db', c: 'web', d: 'web', e: 'web', f: 'db' });
    const path = `${CONFIG_MAPS}?labelSelector=tier=web&limit=2`;
    const first = await changing.ok('GET', path);
    await changing.ok('DELETE', `${CONFIG_MAPS}/c`);
    const second = await changing.ok('GET', `${path}&continue=${first.metadata.continue}`);
    expect([names(first), names(second), second.metadata.continue]).toEqual(['ac', 'de', undefined]);
    const { seen } = await watch(changing, `resourceVersion=${second.metadata.resourceVersion}`);
    await expect.poll(seen, PATIENT).toEqual(['DELETED c']);
  });

  it('arrives whole when it is long enough to be streamed', async () => {
    const large = await clusterWith({});
    const data = { text: '€'.repeat(300_000) };
    for (const name of 'abcdef') await large.ok('POST', CONFIG_MAPS, core('ConfigMap', undefined, name, { data }));
    const list = await large.ok('GET', CONFIG_MAPS);
    expect([names(list), list.items.every((item: any) => item.data.text === data.text)]).toEqual(['abcdef', true]);
  });

  it("has the columns and the selectable fields of a custom kind's CRD", async () => {
    const columns = { Ready: '.status.conditions[?(@.type=="Ready")].status', Host: '.spec.hosts[0]', Odd: '..x' };
    const additionalPrinterColumns = Object.entries(columns).map(([name, jsonPath]) => ({
      name,
      type: 'string',
      jsonPath,
    }));
    const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
    const schema = {
      type: 'object',
      properties: { spec: { ...open, properties: { colour: { type: 'string' } } }, status: open },
    };
    const selectableFields = [{ jsonPath: '.spec.colour' }];
    await api.ok('POST', DEFINITIONS, widgetDefinition(schema, { additionalPrinterColumns, selectableFields }));
    const conditions = [
      { type: 'Other', status: 'False' },
      { type: 'Ready', status: 'True' },
    ];
    await api.ok('POST', WIDGETS, widget('red', { spec: { colour: 'red', hosts: ['h'] }, status: { conditions } }));
    await api.ok('POST', WIDGETS, widget('plain'));
    const table = await api.ok('GET', `${WIDGETS}?fieldSelector=spec.colour=red`, undefined, TABLE);
    expect(table.rows.map(({ cells }: any) => cells)).toEqual([['red', 'True', 'h', null]]);
  });
});

describe('a watch', () => {
  it('starts with what is there, and sees an object enter and leave its selector', async () => {
    const api = await clusterWith({ a: 'web', b: 'db' });
    const { seen } = await watch(api, 'labelSelector=tier=web');
    await expect.poll(seen, PATIENT).toEqual(['ADDED a']);
    const relabel = (name: string, labels: object) =>
      api.ok('PATCH', `${CONFIG_MAPS}/${name}`, { metadata: { labels } }, MERGE_PATCH);
    await relabel('b', { tier: 'web' });
    await relabel('a', { tier: 'db' });
    await relabel('a', { unseen: 'yes' });
    await relabel('b', { seen: 'yes' });
    await api.ok('DELETE', `${CONFIG_MAPS}/b`);
    await expect.poll(seen, PATIENT).toEqual(['ADDED a', 'ADDED b', 'DELETED a', 'MODIFIED b', 'DELETED b']);
  });

  it('sees the first write to a cluster', async () => {
    const api = await clusterWith({});
    const { seen } = await watch(api, '');
    await api.ok('POST', CONFIG_MAPS, labelled('a', 'web'));
    await expect.poll(seen, PATIENT).toEqual(['ADDED a']);
  });

  it('ends its initial events with a bookmark, from which another goes on', async () => {
    const api = await clusterWith({ a: 'web' });
    const first = await watch(api, 'sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true');
    await expect.poll(first.seen, PATIENT).toEqual(['ADDED a', 'BOOKMARK']);
    const { annotations, resourceVersion } = first.events[1].object.metadata;
    expect(annotations).toEqual({ 'k8s.io/initial-events-end': 'true' });
    await api.ok('POST', CONFIG_MAPS, labelled('b', 'web'));
    await expect.poll((await watch(api, `resourceVersion=${resourceVersion}`)).seen, PATIENT).toEqual(['ADDED b']);
  });

  it('ends at its timeout', async () => {
    const { ended, seen } = await watch(await clusterWith({ a: 'web' }), 'timeoutSeconds=1');
    await ended;
    expect(seen()).toEqual(['ADDED a']);
  });

  it("ends with a 410 from a version that is not the cluster's", async () => {
    const { ended, seen } = await watch(await clusterWith({ a: 'web' }), 'resourceVersion=999999');
    await ended;
    expect(seen()).toEqual(['ERROR 410']);
  });
});
