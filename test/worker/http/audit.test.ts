import { expect, it } from 'vitest';
import { APPLY, Api, CONFIG_MAPS, core, JSON_PATCH, MERGE_PATCH } from '../../support/api.ts';
import { ADMIN_TOKEN, useWorker } from '../../support/worker.ts';

const worker = useWorker();
const admin = new Api(worker);
const VALUE = 'a-value-that-stays-out';
const WEB = `${CONFIG_MAPS}/web`;
const configMap = (value: unknown = VALUE) => core('ConfigMap', 'default', 'web', { data: { key: value } });

/** The lines that `work` causes. Lines arrive in order, so a refusal made afterwards marks their end. */
async function linesOf(work: () => Promise<unknown>) {
  const settle = async () => {
    const path = `/end-${worker.logs.length}`;
    await admin.as(null).send('GET', path);
    await expect.poll(() => worker.logs.at(-1), { timeout: 30_000 }).toContain(path);
  };
  await settle();
  const start = worker.logs.length;
  await work();
  await settle();
  return worker.logs.slice(start, -1).map((line) => JSON.parse(line));
}

it('logs who wrote what, and neither reads nor dry runs', async () => {
  const caller = await admin.in('prod').granted({ name: 'deployer', abilities: ['write'] });
  const lines = await linesOf(async () => {
    await caller.ok('PATCH', `${WEB}?fieldManager=m`, configMap(), APPLY);
    await caller.ok('PATCH', `${WEB}?fieldManager=m&dryRun=All`, configMap(), APPLY);
    await caller.ok('GET', WEB);
    await caller.ok('POST', '/plan', configMap());
  });
  expect(lines).toEqual([
    {
      time: expect.stringMatching(/^\d{4}-.*Z$/),
      event: 'write',
      caller: 'token:deployer',
      address: '127.0.0.1',
      method: 'PATCH',
      path: `/clusters/prod${WEB}`,
      status: 201,
      verb: 'apply',
      object: 'ConfigMap default/web',
      manager: 'm',
      outcome: 'created',
    },
  ]);
});

it('logs syncs, and changes to access', async () => {
  const lines = await linesOf(async () => {
    await admin.in('mirror').ok('POST', '/sync', { items: [configMap()] });
    await admin.granted({ name: 'made', abilities: ['read', 'sync'] });
    await admin.ok('DELETE', '/tokens/made');
    await admin.ok('PUT', '/trust-rules/ci', { repositoryId: '42', abilities: ['read'] });
  });
  expect(lines).toMatchObject([
    { event: 'write', caller: 'admin', path: '/clusters/mirror/sync', stored: 1 },
    { event: 'write', token: 'made', abilities: 'read,sync' },
    { event: 'write', method: 'DELETE', path: '/tokens/made' },
    { event: 'write', path: '/trust-rules/ci', repositoryId: '42' },
  ]);
});

it('logs each refusal with its reason, and no value or token', async () => {
  const api = admin.in();
  await api.ok('PATCH', `${WEB}?fieldManager=m`, configMap(), APPLY);
  const reader = await api.granted({ name: 'reader', abilities: ['read'] });
  const lines = await linesOf(async () => {
    await api.as(VALUE).send('GET', `${WEB}?labelSelector=${VALUE}`);
    await reader.send('PUT', WEB, configMap());
    await api.send('PUT', WEB, `{"data": ${VALUE}`);
    await api.send('PATCH', `${WEB}?fieldManager=m`, `data: [${VALUE}`, APPLY);
    await api.send('PATCH', `${WEB}?fieldManager=other`, configMap(`${VALUE}2`), APPLY);
    await api.send('PATCH', WEB, { metadata: { labels: { key: `${VALUE}!` } } }, MERGE_PATCH);
    await api.send('PATCH', WEB, [{ op: 'test', path: '/data/key', value: `${VALUE}2` }], JSON_PATCH);
    await api.send('PATCH', `${WEB}?force=true`, configMap(), MERGE_PATCH);
    await api.send('PATCH', `${WEB}?fieldManager=m`, configMap([VALUE]), APPLY);
    await api.send('PATCH', `${WEB}?fieldManager=m&dryRun=All`, configMap([VALUE]), APPLY);
  });
  expect(lines.map(({ event, caller, status }) => `${event} ${caller} ${status}`)).toEqual([
    'refusal anonymous 401',
    'refusal token:reader 403',
    ...[400, 400, 409, 422, 422, 422, 500, 500].map((status) => `refusal admin ${status}`),
  ]);
  expect(lines[1]).toMatchObject({ reason: 'Forbidden', object: 'ConfigMap default/web' });
  const printed = worker.logs.join('\n');
  expect([VALUE, ADMIN_TOKEN, 'fieldgate_'].filter((text) => printed.includes(text))).toEqual([]);
});

it('keeps a hostile name to one short line', async () => {
  const name = `a\n{"event":"forged"}\n${'x'.repeat(100_000)}`;
  const lines = await linesOf(() => admin.in().send('POST', CONFIG_MAPS, core('ConfigMap', 'default', name)));
  expect(lines).toMatchObject([{ event: 'refusal' }]);
  expect(JSON.stringify(lines).length).toBeLessThan(2000);
});
