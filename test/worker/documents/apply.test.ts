import { describe, expect, it } from 'vitest';
import { app, Documents, database, newName, ownership } from '../../support/documents.ts';
import { useProbedWorker } from '../../support/probe.ts';

const { worker, probe } = useProbedWorker();
const api = new Documents(worker);

async function deployed(spec: object = { image: 'web:1', service: { port: 80 }, hosts: ['a', 'b'] }) {
  const name = newName();
  const { status, body } = await api.apply(name, 'ci', spec);
  expect(status).toBe(201);
  return { name, version: body.metadata.resourceVersion as string, document: body };
}

describe('ownership', () => {
  it('is of leaves, as pointers, with a list as one field', async () => {
    const { name, document } = await deployed({ service: { port: 80 }, hosts: [{ name: 'a' }], 'a/b~c': 1 });
    expect(document.metadata.managedFields).toEqual([
      { manager: 'ci', operation: 'Apply', time: expect.stringMatching(/Z$/), fields: expect.any(Array) },
    ]);
    expect(new Set(ownership(document).ci)).toEqual(new Set(['/spec/service/port', '/spec/hosts', '/spec/a~1b~0c']));
    expect(await api.app(name)).toEqual(document);
  });

  it('is shared for the same value, and the field stays until its last owner drops it', async () => {
    const { name } = await deployed({ image: 'web:1', replicas: 2 });
    expect(ownership((await api.apply(name, 'ops', { replicas: 2 })).body).ops).toEqual(['/spec/replicas']);
    expect((await api.apply(name, 'ci', { image: 'web:1' })).body.spec).toEqual({ image: 'web:1', replicas: 2 });
    const { body } = await api.apply(name, 'ops', {});
    expect([body.spec, ownership(body)]).toEqual([{ image: 'web:1' }, { ci: ['/spec/image'] }]);
  });

  it('refuses another value with every field and manager, and gives way to force', async () => {
    const { name, document } = await deployed();
    const theirs = { service: { port: 81 }, hosts: ['a'], replicas: 3 };
    const refusal = await api.apply(name, 'ops', theirs);
    expect(refusal).toMatchObject({ status: 409, body: { kind: 'Status', reason: 'Conflict' } });
    expect(new Set(refusal.body.details.causes.map(({ field, manager }: any) => `${field} ${manager}`))).toEqual(
      new Set(['/spec/service/port ci', '/spec/hosts ci']),
    );
    expect(await api.app(name)).toEqual(document);
    const { body } = await api.apply(name, 'ops', theirs, 'force=true');
    expect([body.spec, ownership(body).ci]).toEqual([{ image: 'web:1', ...theirs }, ['/spec/image']]);
  });

  it.each([
    ['a scalar over a map', { service: 'none' }, '/spec/service/port'],
    ['a map over a scalar', { image: { tag: '2' } }, '/spec/image'],
    ['null over a field', { image: null }, '/spec/image'],
    ['null over a map', { service: null }, '/spec/service/port'],
  ])('conflicts for %s of another manager', async (_, spec, field) => {
    const { name } = await deployed();
    expect((await api.apply(name, 'ops', spec)).body.details.causes).toMatchObject([{ field, manager: 'ci' }]);
  });

  it('ends for a field that is sent as null, or no longer sent, and an emptied map goes too', async () => {
    const { name } = await deployed();
    expect((await api.apply(name, 'ci', { image: null, hosts: ['a'] })).body.spec).toEqual({ hosts: ['a'] });
    await api.apply(name, 'ci', { image: 'web:1', hosts: ['a'] });
    const { body } = await api.apply(name, 'ops', { image: null }, 'force=true');
    expect([body.spec, ownership(body)]).toEqual([{ hosts: ['a'] }, { ci: ['/spec/hosts'] }]);
  });

  it('treats __proto__ as a key, and keeps an int64 exact', async () => {
    const spec = '{"__proto__":{"constructor":1},"id":9223372036854775807}';
    const { text } = await api.send('PATCH', `/apps/${newName()}?fieldManager=ci`, `{"kind":"App","spec":${spec}}`);
    expect(text).toContain(`"spec":${spec}`);
  });
});

describe('a request', () => {
  it.each([
    ['application/apply-patch+yaml', 'kind: Database\nmetadata: {name: NAME}\nspec: {size: 5}'],
    ['application/apply-patch+json', JSON.stringify(database('NAME', { size: 5 }))],
    ['application/json', JSON.stringify(database('NAME', { size: 5 }))],
  ])('is read as %s', async (type, text) => {
    const name = newName();
    const path = `/databases/${name}?fieldManager=ci`;
    const answer = await api.ok('PATCH', path, text.replace('NAME', name), { 'content-type': type });
    expect(answer).toMatchObject(database(name, { size: 5 }));
  });

  it.each([
    [400, 'fieldManager', '/apps/x', app('x', {})],
    [400, 'dryrun', '/apps/x?fieldManager=m&dryrun=All', app('x', {})],
    [400, 'metadata.name', '/apps/x?fieldManager=m', app('y', {})],
    [400, 'kind', '/apps/x?fieldManager=m', database('x', {})],
    [422, 'sepc', '/apps/x?fieldManager=m', { kind: 'App', sepc: {} }],
    [405, 'apps and databases', '/apps/x?fieldManager=m', { kind: 'Queue', spec: {} }],
    [405, 'apps and databases', '/queues/x?fieldManager=m', { kind: 'Queue', spec: {} }],
    [405, 'apps and databases', '/stacks/x?fieldManager=m', { kind: 'Stack', spec: {} }],
  ])('gets a %i that names %s for %s', async (status, cause, path, body) => {
    expect(await api.send('PATCH', path, body)).toMatchObject({ status, text: expect.stringContaining(cause) });
    expect((await api.send('GET', '/apps/x')).status).toBe(404);
  });

  it('writes nothing if it changes nothing', async () => {
    const { name, document } = await deployed({ image: 'web:1' });
    expect(await api.apply(name, 'ci', { image: 'web:1' })).toMatchObject({ status: 200, body: document });
  });

  it('answers a dry run with the merged document and a plan, and writes nothing', async () => {
    const { name, document } = await deployed({ image: 'web:1', debug: true });
    const { body } = await api.apply(name, 'ci', { image: 'web:2', replicas: 2 }, 'dryRun=All');
    expect(body.spec).toEqual({ image: 'web:2', replicas: 2 });
    expect(new Set(body.plan)).toEqual(
      new Set([
        { field: '/spec/debug', type: 'remove', from: true },
        { field: '/spec/image', type: 'change', from: 'web:1', to: 'web:2' },
        { field: '/spec/replicas', type: 'add', to: 2 },
      ]),
    );
    expect((await api.apply(name, 'ops', { image: 'web:2' }, 'dryRun=All')).status).toBe(409);
    expect(await api.app(name)).toEqual(document);
  });

  it('lists and deletes', async () => {
    const { name, document } = await deployed();
    expect((await api.ok('GET', '/apps')).items).toContainEqual(document);
    await api.ok('DELETE', `/apps/${name}`);
    expect((await api.ok('GET', '/apps')).items).not.toContainEqual(document);
    for (const method of ['GET', 'DELETE']) expect((await api.send(method, `/apps/${name}`)).status).toBe(404);
  });
});

describe('resourceVersion', () => {
  it('is a precondition in the query and in metadata', async () => {
    const { name, version } = await deployed();
    const inBody = (resourceVersion: string) =>
      api.send('PATCH', `/apps/${name}?fieldManager=ops`, {
        kind: 'App',
        metadata: { name, resourceVersion },
        spec: { b: 1 },
      });
    const { body } = await api.apply(name, 'ops', { a: 1 }, `resourceVersion=${version}`);
    expect((await api.apply(name, 'ops', { a: 2 }, `resourceVersion=${version}`)).status).toBe(409);
    expect((await inBody(version)).status).toBe(409);
    expect((await inBody(body.metadata.resourceVersion)).status).toBe(200);
  });

  it('never holds again after a deletion', async () => {
    const { name, version } = await deployed();
    await api.ok('DELETE', `/apps/${name}`);
    expect((await api.apply(name, 'ci', { a: 1 }, `resourceVersion=${version}`)).status).toBe(409);
    await api.apply(name, 'ci', { a: 1 });
    expect((await api.apply(name, 'ci', { a: 2 }, `resourceVersion=${version}`)).status).toBe(409);
  });

  it('lets exactly one of 50 concurrent applies win', async () => {
    const { name, version } = await deployed();
    const answers = await Promise.all(
      Array.from({ length: 50 }, (_, n) =>
        api.apply(name, `m${n}`, { env: { [`K${n}`]: 'v' } }, `resourceVersion=${version}`),
      ),
    );
    expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, ...Array(49).fill(409)]);
    expect(await api.app(name)).toEqual(answers.find(({ status }) => status === 200)!.body);
  });
});

it('makes the same calls for an apply however many documents there are', async () => {
  const { name } = await deployed();
  const before = await probe.calls(() => api.apply(name, 'ci', { image: 'web:2' }));
  await Promise.all(Array.from({ length: 100 }, () => deployed()));
  expect(await probe.calls(() => api.apply(name, 'ci', { image: 'web:3' }))).toEqual(before);
  expect(before['RESOURCE.document']).toBe(1);
});

it('streams changes, and resumes from an event', async () => {
  const name = newName();
  const { metadata } = await api.ok('GET', '/apps');
  const watch = await api.watch(`/watch?resourceVersion=${metadata.resourceVersion}`);
  await api.apply(name, 'ci', { a: 1 });
  await api.apply(name, 'ci', { a: 2 });
  await api.ok('DELETE', `/apps/${name}`);
  const all = ['ADDED', 'MODIFIED', 'DELETED'].map((type) => `${type} ${name}`);
  await expect.poll(watch.seen, { timeout: 20_000 }).toEqual(all);
  const resumed = await api.watch(`/watch?resourceVersion=${watch.events[0].resourceVersion}`);
  await expect.poll(resumed.seen, { timeout: 20_000 }).toEqual(all.slice(1));
  await Promise.all([watch.stop(), resumed.stop()]);
});
