import { expect, it } from 'vitest';
import { Lookups } from '../../../../shared/tools/helm/lookups.ts';
import { reusableValues } from '../../../../shared/tools/helm/stand-ins.ts';
import { LAST_APPLIED, SECRET } from '../../../../shared/apiserver/meta/object-ref.ts';
import { core, World } from '../../../support/world.ts';

const FIRST = { round: 'first', guessesPresent: () => false } as const;
const GATE = { ...SECRET, namespace: 'default', name: 'gate' };
const data = { code: btoa('hunter22') };
const world = () => new World().applyClientSide(core('Secret', 'gate', { data }));

it('reuses a value only if the last revision shows it outside its Secrets', () => {
  const config = {
    on: true,
    size: 3,
    tag: 'v1.25',
    mode: 'replication',
    db: { user: 'admin', pin: 73_914 },
    keys: ['unused'],
  };
  const release = { config, chart: { templates: [{ data: btoa('{{ if eq .Values.mode "replication" }}') }] } };
  const objects = [
    core('ConfigMap', 'admin', { data: { image: 'web:v1.25' } }),
    core('Secret', 'db', { data: { url: btoa('admin@db') } }),
  ];
  const { first, second, withheld } = reusableValues(release, objects);
  expect(withheld).toEqual(['db.user', 'db.pin', 'keys[0]']);
  expect(first).toMatchObject({
    on: true,
    size: 3,
    tag: 'v1.25',
    mode: 'replication',
    db: { pin: expect.any(Number) },
  });
  expect(JSON.stringify([first, second])).not.toMatch(/admin|73914|unused/);
  expect(first.db).not.toEqual(second.db);
});

it("shows a chart neither a Secret's value nor a copy of it", async () => {
  const { source } = world();
  expect(JSON.stringify(await source.list(SECRET))).toContain(LAST_APPLIED);
  const lookups = new Lookups(source, () => []);
  const seen = [await lookups.get(GATE, FIRST), await lookups.list(GATE, FIRST)];
  expect(seen).toMatchObject([{ data: { code: expect.any(String) } }, [{ metadata: { name: 'gate' } }]]);
  expect(JSON.stringify(seen)).not.toContain(data.code);
});

it('puts a value back into a Secret, and into nothing else', async () => {
  const lookups = new Lookups(world().source, () => []);
  const { data: given } = (await lookups.get(GATE, FIRST)) as any;
  const restored = (kind: string, content: object) =>
    lookups.restore({ object: core(kind, 'gate', content) }, 'default').object.data;
  expect(restored('Secret', { data: given })).toEqual(data);
  expect(restored('Secret', { stringData: { code: atob(given.code) } })).toEqual(data);
  expect(restored('ConfigMap', { data: given })).toEqual(given);
});
