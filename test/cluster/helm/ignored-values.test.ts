import { expect, test } from 'vitest';
import type { Files } from '../../support/origin.ts';
import { useRenderers } from '../../support/renderers.ts';
import { configMap, Repository } from '../../support/repository.ts';
import { World } from '../../support/world.ts';

useRenderers();

const chart = (name: string, version: string, more = '') =>
  `apiVersion: v2\nname: ${name}\nversion: ${version}\n${more}`;
const reads = (text: string) => ({ 'shop/templates/web.yaml': configMap('web', `"v{{ ${text} }}"`) });
const subchartReads = (text: string) => ({
  'shop/charts/db/Chart.yaml': chart('db', '1.0.0'),
  'shop/charts/db/templates/db.yaml': configMap('db', `"v{{ ${text} }}"`),
});

async function warningsOf(values: object, before: Files, after: Files) {
  const dependencies =
    'shop/charts/db/Chart.yaml' in before ? 'dependencies: [{name: db, version: 1.0.0, alias: store}]' : '';
  const repository = new Repository({
    '.fieldgate.yaml': 'targets: [{paths: [shop], deployer: helm, release: shop, helm: {values: [prod.yaml]}}]',
    'prod.yaml': JSON.stringify(values),
    'shop/Chart.yaml': chart('shop', '1.0.0', dependencies),
    ...before,
  }).commit({ 'shop/Chart.yaml': chart('shop', '2.0.0', dependencies), ...after });
  const { objects } = await repository.check(new World());
  expect(objects.map(({ kind }) => kind)).toContain('ConfigMap');
  return objects.flatMap(({ warnings }) => warnings).filter(({ code }) => code === 'value-ignored');
}

test.each<[string, object, Files, Files, string]>([
  ['is renamed', { replicas: 5 }, reads('.Values.replicas'), reads('.Values.replicaCount'), 'replicas'],
  [
    'is renamed within `with`',
    { web: { size: 5, tier: 'a' } },
    reads('with .Values.web }}{{ .size }}{{ .tier }}{{ end'),
    reads('with .Values.web }}{{ .count }}{{ .tier }}{{ end'),
    'web.size',
  ],
  [
    'is left only in the defaults, beside a random value',
    { size: 5 },
    reads('.Values.size'),
    { ...reads('randAlpha 12'), 'shop/values.yaml': 'size: 1' },
    'size',
  ],
  [
    "is an aliased subchart's",
    { store: { size: 5 } },
    subchartReads('.Values.size'),
    subchartReads('.Values.disk'),
    'store.size',
  ],
  [
    'was a global',
    { global: { zone: 'a' } },
    subchartReads('.Values.global.zone'),
    subchartReads('.Values.zone'),
    'global',
  ],
])('a value that %s is named', async (_, values, before, after, name) => {
  expect(await warningsOf(values, before, after)).toMatchObject([
    { certain: false, message: expect.stringContaining(`shop 2.0.0 no longer reads ${name}, which`) },
  ]);
});

test.each<[string, object, Files, Files]>([
  ['is written with its whole map', { web: { size: 5 } }, reads('.Values.web.size'), reads('toYaml .Values.web')],
  ['is looked up by name', { size: 5 }, reads('.Values.size'), reads('get .Values (print "si" "ze")')],
  [
    'moves to a subchart as a global',
    { global: { zone: 'a' } },
    { ...reads('.Values.global.zone'), ...subchartReads('1') },
    { ...reads('1'), ...subchartReads('.Values.global.zone') },
  ],
  ['was never read', { typo: 5 }, reads('.Values.size'), reads('.Values.count')],
  [
    'only repeated the default',
    { psp: false },
    { ...reads('.Values.psp'), 'shop/values.yaml': 'psp: false' },
    { ...reads('1'), 'shop/values.yaml': '' },
  ],
  [
    'is renamed with the chart',
    { size: 5 },
    reads('.Values.size'),
    { ...reads('.Values.count'), 'prod.yaml': 'count: 5' },
  ],
])('a value that %s gives no warning', async (_, values, before, after) => {
  expect(await warningsOf(values, before, after)).toEqual([]);
});
