import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { MASK } from '../../../shared/release/secret/mask.ts';
import { Documents, newName } from '../../support/documents.ts';
import { useWorker } from '../../support/worker.ts';

const worker = useWorker();
const admin = new Documents(worker);
const VALUE = 'zq7-env-value-x9k';
const IMAGE = 'zq7-open-image-x9k';

async function withEnv() {
  const name = newName();
  await admin.apply(name, 'ci', { image: IMAGE, env: { KEY: VALUE } });
  return { name, writer: await admin.holding({ abilities: ['write'] }) };
}

it('needs "write", within the scope of the token', async () => {
  const [mine, theirs] = [newName(), newName()];
  await admin.apply(theirs, 'ci', { a: 1 });
  const reader = await admin.holding({ abilities: ['read'] });
  const scoped = await admin.holding({ abilities: ['write'], objects: [`app:${mine}`] });
  expect((await reader.apply(mine, 'ci', { a: 1 })).status).toBe(403);
  expect((await reader.apply(mine, 'ci', { a: 1 }, 'dryRun=All')).status).toBe(201);
  expect((await scoped.apply(mine, 'ci', { a: 1 })).status).toBe(201);
  expect((await scoped.apply(theirs, 'ci', { a: 2 })).status).toBe(403);
  expect((await scoped.send('PATCH', `/databases/${mine}?fieldManager=ci`, { spec: { a: 1 } })).status).toBe(403);
  for (const name of [theirs, 'absent']) expect((await scoped.send('GET', `/apps/${name}`)).status).toBe(403);
  expect((await scoped.ok('GET', '/apps')).items).toMatchObject([{ metadata: { name: mine } }]);
  const watch = await scoped.watch('/watch?timeoutSeconds=1');
  await watch.ended;
  expect(watch.seen()).toEqual([`ADDED ${mine}`]);
});

it('shows values under spec.env only to a token with "secrets"', async () => {
  const { name, writer } = await withEnv();
  const holder = await admin.holding({ abilities: ['read', 'secrets'] });
  expect((await holder.app(name)).spec.env).toEqual({ KEY: VALUE });
  expect((await writer.app(name)).spec.env).toEqual({ KEY: MASK });

  const watch = await writer.watch('/watch?timeoutSeconds=1');
  const answers = [
    await writer.apply(name, 'ops', { env: { KEY: 'other' } }),
    await writer.apply(name, 'ci', { env: { KEY: 'other' } }, 'dryRun=All'),
    await writer.apply(name, 'ci', { env: null }, 'dryRun=All'),
    await admin.apply(name, 'ops', { env: { KEY: `${VALUE}2` } }, 'force=true').then(() => writer.send('GET', '/apps')),
    await writer.send('GET', '/drift?fieldManager=ci'),
    await writer.send('GET', `/history?group=&kind=App&namespace=&name=${name}`),
    await writer.send('GET', '/export'),
    await writer.send('DELETE', `/apps/${name}`),
  ];
  await watch.ended;
  expect(answers.map(({ status }) => status)).toEqual([409, 200, 200, 200, 200, 200, 200, 200]);
  for (const text of [...answers.map((answer) => answer.text), JSON.stringify(watch.events)]) {
    expect(text).toContain('KEY');
    expect(text).not.toContain(VALUE);
  }
});

it.each([
  ['leaves out', {}],
  ['sends back as the mask', { env: { KEY: MASK } }],
])('keeps a value that a caller without "secrets" %s', async (_, env) => {
  const { name, writer } = await withEnv();
  expect((await writer.apply(name, 'ci', { image: 'web:2', ...env })).status).toBe(200);
  expect((await admin.app(name)).spec).toEqual({ image: 'web:2', env: { KEY: VALUE } });
});

it('removes a value that a caller with "secrets" leaves out, and shares one that is the same', async () => {
  const { name } = await withEnv();
  expect((await admin.apply(name, 'ops', { env: { KEY: VALUE } })).status).toBe(200);
  await admin.apply(name, 'ops', {});
  expect((await admin.apply(name, 'ci', { image: 'web:2' })).body.spec).toEqual({ image: 'web:2' });
});

it('answers a right guess as it does a wrong one, without "secrets"', async () => {
  const { name, writer } = await withEnv();
  for (const manager of ['ci', 'ops']) {
    const guess = async (KEY: string) => {
      const { status, body } = await writer.apply(name, manager, { env: { KEY } }, 'dryRun=All');
      return { status, plan: body.plan, details: body.details };
    };
    expect(await guess(VALUE)).toEqual(await guess('wrong'));
  }
});

it('stores values encrypted, and opens them after a restart with another admin token', async () => {
  const { name } = await withEnv();
  const holder = await admin.holding({ abilities: ['read', 'secrets'] });
  await worker.restart({ FIELDGATE_ADMIN_TOKEN: 'another-admin-token-0123456789abcdef' });
  expect((await holder.app(name)).spec.env).toEqual({ KEY: VALUE });
  const files = readdirSync(worker.data, { recursive: true, encoding: 'utf8' }).map((file) => join(worker.data, file));
  const stored = files.flatMap((file) => (statSync(file).isFile() ? readFileSync(file, 'latin1') : [])).join();
  expect([stored.includes(IMAGE), stored.includes(VALUE), worker.logs.join().includes(VALUE)]).toEqual([
    true,
    false,
    false,
  ]);
  await worker.restart({});
});
