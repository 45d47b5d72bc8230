import { beforeEach, describe, expect, it } from 'vitest';
import {
  APPLY,
  Api,
  CONFIG_MAPS,
  core,
  DEFINITIONS,
  JSON_PATCH,
  MERGE_PATCH,
  STRATEGIC_PATCH,
  WIDGETS,
  widget,
  widgetDefinition,
} from '../../support/api.ts';
import { useWorker } from '../../support/worker.ts';

const A = `${CONFIG_MAPS}/a`;
const configMap = (name: string, rest = {}) => core('ConfigMap', undefined, name, rest);
const worker = useWorker();
let api: Api;

beforeEach(async () => {
  api = new Api(worker).in();
  await api.ok('POST', `${CONFIG_MAPS}?fieldManager=creator`, configMap('a', { data: { made: 'yes' } }));
});

it('answers a create with 201, and an update with 200', async () => {
  const yaml = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\ndata:\n  key: value\n';
  const apply = () => api.send('PATCH', `${CONFIG_MAPS}/b?fieldManager=m`, yaml, APPLY);
  expect([await apply(), await apply()]).toMatchObject([
    { status: 201 },
    { status: 200, body: { data: { key: 'value' } } },
  ]);
  const created = await api.send('POST', CONFIG_MAPS, 'metadata: {generateName: web-}', {
    'content-type': 'application/yaml',
  });
  expect([created.status, created.body.metadata.name]).toEqual([201, expect.stringMatching(/^web-[a-z0-9]{5}$/)]);
});

it('takes the manager from the User-Agent when none is named', async () => {
  const headers = { ...MERGE_PATCH, 'user-agent': 'my tool/1.0 (linux)' };
  await api.ok('PATCH', A, { data: { x: '1' } }, headers);
  const { metadata } = await api.ok('PATCH', `${A}?fieldManager=named`, { data: { y: '1' } }, headers);
  expect(metadata.managedFields.map(({ manager }: any) => manager)).toEqual(['creator', 'my tool', 'named']);
});

it.each<[string, string, unknown, Record<string, string>, number, string]>([
  ['PATCH', A, configMap('a'), APPLY, 422, 'fieldManager: Required value'],
  ['PATCH', `${A}?fieldManager=${'m'.repeat(129)}`, {}, MERGE_PATCH, 422, 'fieldManager: Too long'],
  ['PATCH', `${A}?fieldManager=a%0Ab`, {}, MERGE_PATCH, 422, 'invalid character U+000A'],
  ['PATCH', `${A}?force=false`, {}, MERGE_PATCH, 422, 'force: Forbidden'],
  ['PATCH', `${A}?dryRun=true`, {}, MERGE_PATCH, 422, 'dryRun: Unsupported value'],
  ['PATCH', `${A}?dryRun=`, {}, MERGE_PATCH, 422, 'dryRun: Unsupported value'],
  ['PATCH', `${A}?fieldValidation=strict`, {}, MERGE_PATCH, 422, 'fieldValidation: Unsupported value'],
  ['DELETE', `${A}?propagationPolicy=x`, undefined, {}, 422, 'propagationPolicy: Unsupported value'],
  ['DELETE', A, { preconditions: { uid: 'other' } }, {}, 409, 'in the precondition (other)'],
  ['PATCH', A, {}, {}, 415, 'accepted media types include: application/json-patch+json'],
  [
    'POST',
    CONFIG_MAPS,
    'k8s',
    { 'content-type': 'application/vnd.kubernetes.protobuf' },
    415,
    'protobuf bodies are not',
  ],
  ['POST', CONFIG_MAPS, undefined, {}, 400, 'no body'],
  ['POST', CONFIG_MAPS, [], {}, 400, 'must be one object'],
  ['POST', CONFIG_MAPS, '{"a":', {}, 400, 'not valid JSON'],
  ['PATCH', `${A}?fieldManager=m`, 'a: [', APPLY, 400, 'error decoding YAML'],
  ['PUT', A, configMap('b'), {}, 400, 'does not match the name on the URL'],
  ['POST', CONFIG_MAPS, {}, {}, 422, 'name or generateName is required'],
  ['POST', CONFIG_MAPS, configMap('a'), {}, 409, 'already exists'],
  ['POST', '/api/v1/namespaces/absent/configmaps', configMap('a'), {}, 404, 'namespaces "absent" not found'],
  ['POST', A, configMap('a'), {}, 405, 'does not allow this method'],
  ['POST', '/api/v1/configmaps', configMap('b'), {}, 405, 'does not allow this method'],
  ['DELETE', '/api/v1/namespaces', undefined, {}, 405, 'does not allow this method'],
  ['GET', '/api/v1/configmaps/a', undefined, {}, 404, 'could not find the requested resource'],
  ['GET', `${A}/status`, undefined, {}, 404, 'could not find the requested resource'],
  ['GET', WIDGETS, undefined, {}, 404, 'could not find the requested resource'],
  ['GET', `${CONFIG_MAPS}/a%2Fb`, undefined, {}, 400, "may not contain '/'"],
  ['GET', `${CONFIG_MAPS}/%ff`, undefined, {}, 400, 'percent-encoded'],
])('refuses %s %s with %j', async (method, path, body, headers, code, message) => {
  const before = await api.ok('GET', CONFIG_MAPS);
  const answer = await api.send(method, path, body, headers);
  expect(answer).toMatchObject({
    status: code,
    body: { kind: 'Status', code, message: expect.stringContaining(message) },
  });
  expect(await api.ok('GET', CONFIG_MAPS)).toEqual(before);
});

it('stores nothing in a dry run of any verb', async () => {
  const before = await api.ok('GET', CONFIG_MAPS);
  const data = { tried: 'yes' };
  const answers = [
    await api.ok('POST', `${CONFIG_MAPS}?dryRun=All`, configMap('b', { data })),
    await api.ok('PUT', `${A}?dryRun=All`, configMap('a', { data })),
    await api.ok('PATCH', `${A}?dryRun=All`, { data }, STRATEGIC_PATCH),
    await api.ok('PATCH', `${A}?dryRun=All&fieldManager=m`, configMap('a', { data }), APPLY),
  ];
  expect(answers.map((answer) => answer.data)).toMatchObject([data, data, data, data]);
  await api.ok('DELETE', A, { dryRun: ['All'] });
  await api.ok('DELETE', `${A}?dryRun=All`, {});
  await api.ok('DELETE', `${CONFIG_MAPS}?dryRun=All`);
  expect(await api.ok('GET', CONFIG_MAPS)).toEqual(before);
});

it('deletes the selected part of a collection', async () => {
  for (const name of 'bcd') await api.ok('POST', CONFIG_MAPS, configMap(name, { metadata: { labels: { old: '' } } }));
  const names = (list: any) => list.items.map(({ metadata }: any) => metadata.name);
  const page = await api.ok('DELETE', `${CONFIG_MAPS}?labelSelector=old&limit=1`);
  const rest = await api.ok('DELETE', `${CONFIG_MAPS}?labelSelector=old&continue=${page.metadata.continue}`);
  expect([page, rest, await api.ok('GET', CONFIG_MAPS)].map(names)).toEqual([['b'], ['c', 'd'], ['a']]);
});

describe.each([
  ['PUT', {}, 400, 'duplicate field \\"data.k\\"'],
  ['PATCH', MERGE_PATCH, 422, 'duplicate field \\"data.k\\"'],
  ['PATCH', APPLY, 400, 'line 1: key \\"k\\" already set in map'],
])('a repeated key in %s %j', (method, headers, strictStatus, warning) => {
  const body = '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":{"k":"1","\\u006b":"2"}}';
  const send = (validation: string) =>
    api.send(method, `${A}?fieldManager=m&fieldValidation=${validation}`, body, headers);

  it('is refused, warned of or ignored, as fieldValidation says', async () => {
    expect((await send('Strict')).status).toBe(strictStatus);
    expect((await send('Warn')).headers.get('warning')).toBe(`299 - "${warning}"`);
    const ignored = await send('Ignore');
    expect([ignored.headers.get('warning'), ignored.body.data.k]).toEqual([null, '2']);
  });
});

it('keeps warnings printable and within what clients accept', async () => {
  const unknown = Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`é\r\n${index}`, 1]));
  const warnings = (await api.send('PUT', A, configMap('a', unknown))).headers.get('warning')!;
  expect(warnings).toMatch(/^299 - "unknown field [ -~]+$/);
  expect(warnings.length).toBeLessThan(5000);
});

it('warns, on an answer and on a refusal, that a mirror does not cover the object', async () => {
  const mirror = api.in();
  await mirror.ok('POST', '/sync', { kind: 'List', items: [core('Namespace', undefined, 'shop')] });
  const answers = [
    await mirror.send('GET', A),
    await mirror.send('GET', CONFIG_MAPS),
    await mirror.send('PATCH', `${A}?fieldManager=m&dryRun=All`, configMap('a'), APPLY),
  ];
  expect(answers.map(({ status }) => status)).toEqual([404, 200, 201]);
  for (const { headers } of answers) expect(headers.get('warning')).toMatch(/^299 - ".*ConfigMap/);
});

describe('a custom resource', () => {
  const W = `${WIDGETS}/w`;
  const subresources = { status: {}, scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' } };
  beforeEach(() => api.ok('POST', DEFINITIONS, widgetDefinition(undefined, { subresources })).then(() => {}));

  it('is marked as established in its CRD, once', async () => {
    const path = `${DEFINITIONS}/widgets.example.com`;
    const { status } = await api.ok('GET', path);
    expect(status.conditions).toMatchObject([
      { type: 'NamesAccepted', status: 'True' },
      { type: 'Established', status: 'True' },
    ]);
    await api.ok('PATCH', path, { spec: { names: { shortNames: ['wd'] } } }, MERGE_PATCH);
    expect((await api.ok('GET', path)).status).toEqual({
      ...status,
      acceptedNames: { ...status.acceptedNames, shortNames: ['wd'] },
    });
  });

  it('has its subresources, and takes no strategic merge patch', async () => {
    await api.ok('POST', WIDGETS, widget('w', { spec: { size: 1 } }));
    await api.ok('PATCH', `${W}/status`, { spec: { size: 9 }, status: { size: 2 } }, MERGE_PATCH);
    const scale = await api.ok('GET', `${W}/scale`);
    expect(scale).toMatchObject({ kind: 'Scale', spec: { replicas: 1 }, status: { replicas: 2 } });
    await api.ok('PUT', `${W}/scale`, { ...scale, spec: { replicas: 3 } });
    expect(await api.ok('GET', `${W}/status`)).toMatchObject({
      kind: 'Widget',
      spec: { size: 3 },
      status: { size: 2 },
    });
    expect((await api.send('DELETE', `${W}/status`)).status).toBe(405);
    expect((await api.send('PATCH', W, {}, STRATEGIC_PATCH)).status).toBe(415);
  });

  it('keeps integers exact to int64', async () => {
    const body = JSON.stringify(widget('w', { spec: { large: 0 } })).replace(':0', ':9223372036854775807');
    await api.ok('PATCH', `${W}?fieldManager=m`, body, APPLY);
    for (const path of [W, WIDGETS])
      expect((await api.send('GET', path)).text).toContain('"large":9223372036854775807');
  });

  it.each(['__proto__', 'constructor', 'toString'])('treats the key %s as data, by every verb', async (key) => {
    const spec = (value: unknown) => ({ spec: { [key]: value } });
    const stored = async () => JSON.stringify((await api.ok('GET', W)).spec);
    const yaml = `{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {${key}: {a: 1}}}`;
    await api.ok('PATCH', `${W}?fieldManager=first`, yaml, APPLY);
    const conflict = await api.send('PATCH', `${W}?fieldManager=second`, widget('w', spec({ a: 2 })), APPLY);
    expect(conflict.body.details.causes).toMatchObject([{ field: `.spec.${key}.a` }]);
    await api.ok('PATCH', W, spec({ b: 2 }), MERGE_PATCH);
    await api.ok('PATCH', W, [{ op: 'add', path: `/spec/${key}/c`, value: 3 }], JSON_PATCH);
    expect(await stored()).toBe(`{"${key}":{"a":1,"b":2,"c":3}}`);
    await api.ok('PUT', W, { ...(await api.ok('GET', W)), ...spec('text') });
    expect(await stored()).toBe(`{"${key}":"text"}`);
    await api.ok('PATCH', W, spec(null), MERGE_PATCH);
    expect(await stored()).toBe('{}');
  });
});

it('treats __proto__ and constructor as ordinary names in a built-in kind and in a URL', async () => {
  const data = { ['__proto__']: '1', constructor: '2' };
  const inCluster = api.in('constructor');
  await inCluster.ok('POST', `${CONFIG_MAPS}?fieldManager=__proto__&__proto__=x`, configMap('constructor', { data }));
  const patch = { data: { ['__proto__']: '3' } };
  const patched = await inCluster.ok('PATCH', `${CONFIG_MAPS}/constructor`, patch, STRATEGIC_PATCH);
  expect(JSON.stringify(patched.data)).toBe('{"__proto__":"3","constructor":"2"}');
  expect(patched.metadata.managedFields.map(({ manager }: any) => manager)).toContain('__proto__');
  for (const path of [
    '/api/v1/__proto__',
    '/apis/constructor',
    '/apis/__proto__/v1/constructor',
    `${CONFIG_MAPS}/__proto__`,
  ]) {
    expect((await inCluster.send('GET', path)).status).toBe(404);
  }
});
