import { expect, it } from 'vitest';
import { app, Documents, database, newName, stack } from '../../support/documents.ts';
import { useWorker } from '../../support/worker.ts';

const api = new Documents(useWorker());
const outcomes = (results: any[]) => results.map(({ kind, outcome }) => `${kind} ${outcome}`);
const exists = async (path: string) => (await api.send('GET', path)).status === 200;

async function shop() {
  const name = newName();
  const put = (apps: unknown[], databases: unknown[] = [], query = '', caller = api) =>
    caller.send('PUT', `/stacks/${name}?${query}`, stack(name, apps, databases));
  const { status, body } = await put([app(name, { image: 'web:1' })], [database(name, { size: 1 })]);
  expect([status, outcomes(body.results)]).toEqual([201, ['App created', 'Database created']]);
  return { name, put };
}

it('applies its members, and removes those that it no longer lists', async () => {
  const { name, put } = await shop();
  const next = [app(name, { image: 'web:2' })];
  expect(outcomes((await put(next, [], 'dryRun=All')).body.plan)).toEqual(['App configured', 'Database deleted']);
  expect(await exists(`/databases/${name}`)).toBe(true);
  expect(outcomes((await put(next)).body.results)).toEqual(['App configured', 'Database deleted']);
  expect([(await api.app(name)).spec, await exists(`/databases/${name}`)]).toEqual([{ image: 'web:2' }, false]);
  await api.ok('DELETE', `/stacks/${name}`);
  expect([await exists(`/apps/${name}`), await exists(`/stacks/${name}`)]).toEqual([false, false]);
});

it('is the only way to change a member', async () => {
  const { name } = await shop();
  const other = newName();
  for (const answer of [
    await api.apply(name, 'ci', { replicas: 2 }, 'force=true'),
    await api.apply(name, `stack:${name}`, { replicas: 2 }),
    await api.send('DELETE', `/apps/${name}`),
    await api.send('PUT', `/stacks/${other}?force=true`, stack(other, [app(name, { image: 'web:1' })])),
  ]) {
    expect(answer).toMatchObject({ status: 409, body: { message: expect.stringContaining(`stack "${name}"`) } });
  }
});

it('changes no member if one is refused, and adopts a document by force', async () => {
  const { name, put } = await shop();
  const loose = newName();
  await api.apply(loose, 'ci', { image: 'job:1' });
  const apps = [app(name, { image: 'web:2' }), app(loose, { image: 'job:2' })];
  expect((await put(apps)).body.details.causes).toMatchObject([{ field: '/spec/image', manager: 'ci' }]);
  expect([(await api.app(name)).spec, await exists(`/databases/${name}`)]).toEqual([{ image: 'web:1' }, true]);
  await put(apps, [], 'force=true');
  expect(await api.app(loose)).toMatchObject({ metadata: { stack: name }, spec: { image: 'job:2' } });
});

it('needs access to each member that it writes or removes', async () => {
  const { name, put } = await shop();
  const caller = await api.holding({ abilities: ['write'], objects: [`stack:${name}`, `app:${name}`] });
  expect((await put([app(name, {})], [], '', caller)).status).toBe(403);
  expect((await put([app(name, {})], [database(name, {})], '', caller)).status).toBe(403);
  expect((await api.app(name)).spec).toEqual({ image: 'web:1' });
});

it('refuses a body that it does not understand, since that would remove members', async () => {
  const { name } = await shop();
  for (const body of [{ kind: 'Stack' }, { spec: { aps: [] } }, { spec: { apps: [{ spec: {} }] } }]) {
    expect([400, 422]).toContain((await api.send('PUT', `/stacks/${name}`, body)).status);
  }
  expect(await exists(`/apps/${name}`)).toBe(true);
});

it('gives a document to one of the stacks that race for it', async () => {
  const member = app(newName(), { image: 'web:1' });
  const names = Array.from({ length: 10 }, newName);
  const answers = await Promise.all(
    names.map((name) => api.send('PUT', `/stacks/${name}`, stack(name, [member, app(name, {})]))),
  );
  const winners = names.filter((_, index) => answers[index]!.status === 201);
  expect(winners).toEqual([(await api.app(member.metadata.name)).metadata.stack]);
  for (const name of names) expect(await exists(`/apps/${name}`)).toBe(winners.includes(name));
});
