import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Api, CONFIG_MAPS, core, MERGE_PATCH, SECRETS } from '../../support/api.ts';
import { scratchFolder } from '../../support/cli.ts';
import { ADMIN_TOKEN, startWorker, useWorker } from '../../support/worker.ts';

const PATIENT = { timeout: 30_000, interval: 200 };
const worker = useWorker();
const admin = new Api(worker);

const statusOf = async (caller: Api) => (await caller.send('GET', '/whoami')).status;

describe('a token', () => {
  it('is shown once, and works until it is revoked', async () => {
    const { token, ...record } = await admin.ok('POST', '/tokens', { name: 'ci', abilities: ['write'] });
    expect(await admin.as(token).ok('GET', '/whoami')).toEqual({
      name: 'token:ci',
      grants: [{ abilities: ['read', 'write'], clusters: ['*'], objects: ['*'], exclude: [] }],
    });
    expect((await admin.ok('GET', '/tokens')).tokens).toContainEqual(record);
    expect((await admin.send('POST', '/tokens', { name: 'ci', abilities: ['admin'] })).status).toBe(409);
    expect(await admin.ok('DELETE', '/tokens/ci')).toEqual(record);
    expect(await statusOf(admin.as(token))).toBe(401);
    expect((await admin.send('DELETE', '/tokens/ci')).status).toBe(404);
  });

  it('works until it expires', async () => {
    const caller = await admin.granted({ abilities: ['read'], expiresAt: new Date(Date.now() + 5000).toISOString() });
    expect(await statusOf(caller)).toBe(200);
    await expect.poll(async () => (await caller.send('GET', '/whoami')).body.message, PATIENT).toContain('expired at');
  });

  it('sees nothing more of a watch once it is revoked', async () => {
    const cluster = admin.in();
    await cluster.ok('POST', CONFIG_MAPS, core('ConfigMap', 'default', 'before'));
    const { seen, ended } = await (await cluster.granted({ name: 'watcher', abilities: ['read'] })).watch(CONFIG_MAPS);
    await admin.ok('DELETE', '/tokens/watcher');
    await cluster.ok('POST', CONFIG_MAPS, core('ConfigMap', 'default', 'after'));
    await ended;
    expect(seen()).toEqual(['ADDED before', 'ERROR 401']);
  });

  it.each([
    [{ abilities: [] }, 'abilities: expected at least one'],
    [{ abilities: ['root'] }, 'abilities.0: expected'],
    [{ name: 'a b' }, 'name: expected up to 100'],
    [{ cluster: 'prod' }, 'cluster: is not a known field'],
    [{ clusters: [] }, 'clusters: expected at least one'],
    [{ objects: ['shop/web'] }, 'objects.0: expected KIND'],
    [{ exclude: ['configmaps'] }, 'so write ConfigMap'],
    [{ exclude: ['deploy.apps:shop/*'] }, 'so write Deployment'],
    [{ exclude: ['apps:web'] }, 'so write App'],
    [{ expiresAt: 'tomorrow' }, 'expiresAt: expected a time'],
    [{ expiresAt: '2020-01-01T00:00:00Z' }, 'must be in the future'],
  ])('is not made with %j', async (request, message) => {
    const answer = await admin.send('POST', '/tokens', { name: 'bad', abilities: ['read'], ...request });
    expect([answer.status, answer.body.message]).toEqual([400, expect.stringContaining(message)]);
  });
});

it.each<[string, () => string]>([
  ['no token', () => ''],
  ['an empty token', () => 'Bearer '],
  ['another scheme', () => `Basic ${ADMIN_TOKEN}`],
  ['the start of the admin token', () => `Bearer ${ADMIN_TOKEN.slice(0, -1)}`],
  ['the admin token and more', () => `Bearer ${ADMIN_TOKEN}x`],
  ['a token that was never made', () => `Bearer fieldgate_${'a'.repeat(43)}`],
])('refuses %s', async (_, authorization) => {
  const { status, headers } = await admin.send('GET', '/whoami', undefined, { authorization: authorization() });
  expect([status, headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
});

describe('the admin token', () => {
  async function start(data: string, token: string) {
    const started = await startWorker({ data, settings: { FIELDGATE_ADMIN_TOKEN: token } });
    onTestFinished(() => started.stop());
    return { api: new Api(started, token), stop: () => started.stop() };
  }

  it('can be rotated, keeping Secret digests and the other tokens, none of which is stored', async () => {
    const data = scratchFolder();
    const secret = { stringData: { password: 'hunter2' } };
    const first = await start(data, 'first-admin-token');
    const stored = await first.api.in('prod').ok('POST', SECRETS, core('Secret', 'default', 'db', secret));
    const { token } = await first.api.granted({ abilities: ['read'] });
    await first.stop();

    const files = readdirSync(data, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const bytes = Buffer.concat(files.map(({ parentPath, name }) => readFileSync(join(parentPath, name))));
    expect(['prod', token!, 'first-admin-token'].map((text) => bytes.includes(text))).toEqual([true, false, false]);

    const { api } = await start(data, 'second-admin-token');
    expect([await statusOf(api.as('first-admin-token')), await statusOf(api.as(token))]).toEqual([401, 200]);
    const patch = (body: object) => api.in('prod').ok('PATCH', `${SECRETS}/db`, body, MERGE_PATCH);
    expect(await patch(secret)).toEqual(stored);
    expect((await patch({ stringData: { password: 'other' } })).data).not.toEqual(stored.data);
  });

  it('must be set for any token to work', async () => {
    const data = scratchFolder();
    const first = await start(data, 'first-admin-token');
    const { token } = await first.api.granted({ abilities: ['admin'] });
    await first.stop();
    const { api } = await start(data, '');
    for (const tried of [token, 'first-admin-token', 'undefined', null]) {
      const { status, body } = await api.as(tried).send('GET', '/whoami');
      expect([status, body.message]).toEqual([401, expect.stringContaining('FIELDGATE_ADMIN_TOKEN')]);
    }
  });
});
