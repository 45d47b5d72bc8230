import { once } from 'node:events';
import { request } from 'node:http';
import { afterAll, beforeEach, describe, expect, it } from 'vitest';
import { LIMITS } from '../../shared/limits.ts';
import {
  APPLY,
  Api,
  CONFIG_MAPS,
  core,
  DEFINITIONS,
  MERGE_PATCH,
  WIDGETS,
  widget,
  widgetDefinition,
} from '../support/api.ts';
import { CappedWorker } from '../support/capped-worker.ts';
import { fieldgate } from '../support/cli.ts';
import { aliased, many, nestedDefaults, SLOW_PATTERN, withSchema } from '../support/costly-input.ts';
import { liveMap, WHOLE } from '../support/mirrored.ts';
import { ADMIN_TOKEN, newCluster } from '../support/worker.ts';

const worker = new CappedWorker();
const admin = new Api(worker);
// One test's crash must not fail the rest.
beforeEach(async () => {
  if (!worker.isAlive) await worker.start();
});
afterAll(() => worker.stop());

const YAML = { 'content-type': 'application/yaml' };
const keys = (count: number, value: (index: number) => unknown) =>
  Object.fromEntries(many(count, (index) => [`k${index}`, value(index)]));
const widgetYaml = (spec: string) => `apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec: ${spec}\n`;
const widgetJson = (spec: string) => JSON.stringify(widget('w', { spec: 0 })).replace(/0}$/, () => `${spec}}`);
const emptyMaps = (count: number) => `[${'{},'.repeat(count)}{}]`;

/** About 450 KB, as a scanner's report. One sign outside Latin-1 doubles the memory that its text takes. */
const report = (name: string) => ({
  ...liveMap(name),
  apiVersion: 'example.com/v1',
  kind: 'Report',
  findings: many(3000, (index) => ({
    id: `${name}-${index}`,
    title: `€ ${'t'.repeat(90)}`,
    links: [{ score: index }],
  })),
});

async function withWidgets(schema?: object) {
  const api = admin.in();
  await api.ok('POST', DEFINITIONS, widgetDefinition(schema));
  return api;
}

describe('with 128 MB, ordinary requests wait their turn', () => {
  it('when many syncs of large objects come at once, and then many readers', async () => {
    const cluster = newCluster();
    const batch = (first: number) => many(8, (index) => report(`r${first * 8 + index}`));
    const synced = await Promise.all(many(10, (index) => worker.sync(cluster, batch(index))));
    expect(synced.map(({ body }) => body.stored)).toEqual(many(10, () => 8));

    const paths = ['/export', '/objects?group=example.com&kind=Report'];
    const read = async (index: number) => {
      const response = await worker.fetch('GET', `/clusters/${cluster}${paths[index % 2]}`);
      return (await response.arrayBuffer()).byteLength > 3_000_000;
    };
    expect(await Promise.all(many(30, read))).not.toContain(false);
  });

  it('when many small patches meet large objects', async () => {
    const api = admin.in();
    const names = many(24, (index) => `m${index}`);
    const data = { k: `€${'x'.repeat(900_000)}` };
    await Promise.all(names.map((name) => api.ok('POST', CONFIG_MAPS, core('ConfigMap', 'default', name, { data }))));
    const patch = (name: string) => api.send('PATCH', `${CONFIG_MAPS}/${name}`, { data: { a: 'b' } }, MERGE_PATCH);
    expect((await Promise.all(names.map(patch))).map(({ status }) => status)).toEqual(names.map(() => 200));
  });

  it('and a sender that stalls is told so', async () => {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-length': 100 };
    const sender = request(`${worker.url}/clusters/stalled/sync`, { method: 'POST', headers });
    sender.write('{');
    const [response] = await once(sender, 'response');
    sender.destroy();
    expect(response.statusCode).toBe(408);
  });

  it('and go on once a sender that held the memory has left', async () => {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-length': LIMITS.batchBytes };
    const senders = many(2, () => request(`${worker.url}/clusters/left/sync`, { method: 'POST', headers }));
    const part = ' '.repeat(LIMITS.batchBytes - 1);
    await Promise.all(senders.map((sender) => new Promise((sent) => sender.on('error', () => {}).write(part, sent))));
    const waiting = worker.sync(
      newCluster(),
      many(8, (index) => report(`r${index}`)),
    );
    for (const sender of senders) sender.destroy();
    expect((await waiting).body.stored).toBe(8);
  });
});

describe('with 128 MB, a request right at a limit is answered', () => {
  const nearly = LIMITS.objectNodes - 100;

  it.each([
    ['keys', () => keys(nearly, () => 'v')],
    ['maps', () => keys(nearly / 2, () => ({ a: 1 }))],
  ])('for an object of as many %s as may be', async (_, spec) => {
    const api = await withWidgets();
    const body = widget('w', { spec: spec() });
    expect((await api.send('POST', '/plan?deployer=ssa&namespace=default', body)).body.summary.create).toBe(1);
    await api.ok('PATCH', `${WIDGETS}/w?fieldManager=a`, body, APPLY);
    await api.ok('PATCH', `${WIDGETS}/w`, { spec: { more: 1 } }, MERGE_PATCH);
    expect((await api.send('POST', '/plan?deployer=ssa&namespace=default', body)).status).toBe(200);
  });

  it('for a change of every key of such an object, which leaves too much to track', async () => {
    const api = await withWidgets();
    await api.ok('PATCH', `${WIDGETS}/w?fieldManager=a`, widget('w', { spec: keys(nearly, () => 'v') }), APPLY);
    const changed = widget('w', { spec: keys(nearly, () => 'w') });
    expect((await api.ok('POST', '/plan?deployer=ssa&fieldManager=a', changed)).summary.update).toBe(1);
    const { body } = await api.send('PATCH', `${WIDGETS}/w?fieldManager=b`, changed, MERGE_PATCH);
    expect(body.message).toContain(`limit of ${LIMITS.recordBytes} bytes`);
  });

  it('for a full batch', async () => {
    const items = many(32, (index) => report(`r${index}`)).map((each) => ({
      ...each,
      findings: each.findings.slice(0, 2500),
      notes: 'n'.repeat(130_000),
    }));
    expect((await worker.sync(newCluster(), items)).body.stored).toBe(32);
  });

  it('for a plan of a List of empty maps', async () => {
    const items = many(3, (index) => widget(`w${index}`, { spec: many(LIMITS.planNodes / 3.1, () => ({})) }));
    const api = await withWidgets();
    expect((await api.ok('POST', '/plan', { apiVersion: 'v1', kind: 'List', items })).objects).toHaveLength(3);
  });

  it('for YAML that only the library reads', async () => {
    const text = widgetYaml(`!!seq ${emptyMaps(LIMITS.documentTokens / 3.1)}`);
    expect((await (await withWidgets()).send('POST', `${WIDGETS}?dryRun=All`, text, YAML)).status).toBe(201);
  });
});

describe('with 128 MB, costly input is refused by name', () => {
  const aliases = () => many(60, (index) => aliased(`a${index}`, 3, 2000)).join('---\n');
  const anchoredList = () => widgetYaml(`&a [${'a, '.repeat(700_000)}]`);
  const taggedList = () => widgetYaml(`!!seq [${'a, '.repeat(700_000)}]`);
  const dense = (key: string) => () => `{"${key}":[${widgetJson(emptyMaps(5_000_000))}]}`;
  const longPaths = () => widgetJson(JSON.stringify({ ['k'.repeat(100_000)]: keys(10_000, () => 1) }));
  const APP = '/api/v2/apps/a';

  it.each<[keyof typeof LIMITS, string, string, () => string, Record<string, string>?]>([
    ['planNodes', 'POST', '/plan', aliases],
    ['planNodes', 'POST', '/plan', anchoredList],
    ['documentTokens', 'POST', '/plan', taggedList],
    ['planNodes', 'POST', '/plan', dense('manifests')],
    ['planNodes', 'POST', '/plan', () => `---\n${widgetJson(emptyMaps(5_000_000))}`],
    ['planNodes', 'POST', '/plan', () => 'a\n---\n'.repeat(400_000)],
    ['requestLines', 'POST', '/plan', () => '\n'.repeat(15_000_000)],
    ['documentTokens', 'POST', '/plan', () => widgetYaml(`!!str "${'a'.repeat(15_000_000)}"`)],
    ['objectBytes', 'POST', '/plan', () => widgetYaml(`"${'\\n'.repeat(7_000_000)}"`)],
    ['pathCharacters', 'POST', '/plan', longPaths],
    ['requestNodes', 'POST', '/sync', dense('items')],
    ['requestNodes', 'POST', '/digest', dense('items')],
    ['requestNodes', 'POST', '/read', dense('objects')],
    ['restoreNodes', 'POST', '/restore', dense('records')],
    ['objectNodes', 'POST', '/drift', () => `{"cede":${emptyMaps(1_000_000)}}`],
    ['objectNodes', 'POST', WIDGETS, () => widgetJson(emptyMaps(1_000_000))],
    ['objectNodes', 'PATCH', `${WIDGETS}/w?fieldManager=m`, () => widgetJson(emptyMaps(1_000_000)), APPLY],
    ['objectNodes', 'PATCH', `${WIDGETS}/w?fieldManager=m`, anchoredList, APPLY],
    ['pathCharacters', 'PATCH', `${WIDGETS}/w?fieldManager=m`, longPaths, APPLY],
    ['documentTokens', 'POST', WIDGETS, taggedList, YAML],
    ['objectNodes', 'PATCH', `${APP}?fieldManager=m`, aliases, APPLY],
    ['objectNodes', 'PATCH', `${APP}?fieldManager=m`, anchoredList, APPLY],
  ])('past %s: %s %s (%#)', async (limit, method, path, body, headers) => {
    const api = path.startsWith(APP) ? admin : await withWidgets();
    expect((await api.send(method, path, body(), headers)).body.message).toContain(`limit of ${LIMITS[limit]} `);
  });

  it('for defaults within defaults, in a write and in a plan', async () => {
    const api = await withWidgets({ type: 'object', properties: { spec: nestedDefaults(6) } });
    const limit = `limit of ${LIMITS.defaultNodes} nodes`;
    expect((await api.send('POST', WIDGETS, widget('w', { spec: {} }))).body.message).toContain(limit);
    const planned = await api.ok(
      'POST',
      '/plan',
      many(100, (index) => widget(`w${index}`, { spec: {} })),
    );
    expect(planned.summary.unknown).toBe(100);
    expect(planned.objects[0].reason).toContain(limit);
  });

  it('for many objects under a slow pattern', async () => {
    const cluster = newCluster();
    await worker.sync(cluster, [], WHOLE);
    const list = withSchema(
      { type: 'string', pattern: SLOW_PATTERN },
      many(300, (index) => 'a'.repeat(index === 0 ? 20_000 : 2000)),
    );
    const { objects } = await admin.in(cluster).ok('POST', '/plan', list);
    const reasons = objects.filter(({ reason }) => reason?.includes(`limit of ${LIMITS.patternSteps} steps`));
    expect(reasons).toHaveLength(300);
  });
});

describe('with 128 MB, an export of many managers on a large object is restored', () => {
  const run = (command: string, cluster: string, input?: string) =>
    fieldgate([command, '--server', worker.url, '--cluster', cluster, ...(input ? ['-f', '-'] : [])], {
      env: worker.env,
      input,
    });
  const HISTORY = '/history?kind=ConfigMap&namespace=default&name=big';
  const large = (index: number) => `${index}`.padEnd(1_000_000, 'x');

  async function written(managers: number, value: (index: number) => string) {
    const cluster = newCluster();
    for (let index = 0; index < managers; index += 1) {
      const body = core('ConfigMap', 'default', 'big', { data: { k: value(index), [`own${index}`]: 'v' } });
      await admin.in(cluster).ok('PATCH', `${CONFIG_MAPS}/big?fieldManager=m${index}&force=true`, body, APPLY);
    }
    return cluster;
  }

  it('if they share its value, which then stands once, and as release 0.1.0 wrote it too', async () => {
    const source = await written(17, () => large(0));
    const { stdout } = await run('export', source);
    expect(stdout.length).toBeLessThan(2_100_000);
    const history = await admin.in(source).send('GET', HISTORY);
    expect(history.body.baselines.map(({ values }) => values['f:data']['f:k']['.'].length)).toEqual(
      many(17, () => 1e6),
    );

    const [header, record, end] = stdout.split('\n');
    const plain = [header, JSON.stringify({ ...JSON.parse(record!), tracking: history.body }), end].join('\n');
    for (const text of [stdout, plain]) {
      const copy = newCluster();
      expect(await run('restore', copy, text)).toMatchObject({ status: 0, stderr: '' });
      expect((await admin.in(copy).ok('GET', HISTORY)).baselines).toEqual(history.body.baselines);
    }
  });

  it('if each wrote another value, of which the oldest then have only digests', async () => {
    const [source, copy] = [await written(15, large), newCluster()];
    expect(await run('restore', copy, (await run('export', source)).stdout)).toMatchObject({ status: 0, stderr: '' });
    const drift = async () =>
      (await admin.in(copy).ok('GET', '/drift?fieldManager=m0')).objects.flatMap((each) => each.drift);
    expect(await drift()).toContainEqual(
      expect.objectContaining({ path: '.data.k', expected: expect.stringContaining('sha256:') }),
    );
    await admin.in(copy).ok('PATCH', `${CONFIG_MAPS}/big?fieldManager=m14`, { data: { k: large(0) } }, MERGE_PATCH);
    expect(await drift()).not.toContainEqual(expect.objectContaining({ path: '.data.k' }));
  });
});

describe('with 128 MB, a runaway CEL rule is stopped', () => {
  const tried = async (rule: string) => {
    const spec = { type: 'array', items: { type: 'string' }, 'x-kubernetes-validations': [{ rule }] };
    const api = await withWidgets({ type: 'object', properties: { spec } });
    return api.send('POST', WIDGETS, widget('w', { spec: many(1000, () => 'x'.repeat(1000)) }));
  };

  it('by the cost limit', async () => {
    expect((await tried('self.all(a, self.all(b, self.all(c, true)))')).body.message).toContain('cost limit exceeded');
  });

  it.each([`self${'.map(s, s + s)'.repeat(30)}.size() > 0`, 'self.map(a, self).map(b, b.join()).join().size() > 0'])(
    'by the memory that it takes: %s',
    async (rule) => {
      expect((await tried(rule)).headers.get('warning')).toContain('not evaluated');
    },
  );
});
