import { expect, test } from 'vitest';
import type { Report } from '../../../shared/release/report/report.ts';
import { FLEET, fluxObject, kustomization } from '../../support/flux.ts';
import { core, deployment, widget, widgetDefinition } from '../../support/world.ts';
import { readiness } from './controllers.ts';
import { effectsOf, Fleet, outcomesOf, useFleets } from './fleet.ts';

useFleets();

const TEMPLATE = `apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  level: {{ .Values.level | quote }}
  host: {{ .Values.host | quote }}
`;
const CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
  'chart/values.yaml': 'level: a\nhost: none\n',
  'chart/templates/map.yaml': TEMPLATE,
};
const release = (spec = {}, chart = {}) => ({
  'cluster/web.yaml': fluxObject('HelmRelease', 'web', {
    chart: { spec: { chart: 'chart', sourceRef: FLEET, ...chart } },
    ...spec,
  }),
});
const WEB = core('ConfigMap', 'web');
const setStatus = ({ cluster }: Fleet, status: object) =>
  cluster.setStatus(fluxObject('HelmRelease', 'web', {}), status, 'helm-controller');

test('what Helm has installed is what Fieldgate renders', async () => {
  const valuesFrom = [
    { kind: 'ConfigMap', name: 'values' },
    { kind: 'ConfigMap', name: 'values', valuesKey: 'host', targetPath: 'host' },
  ];
  const facts = ['Release.Name', 'Release.Namespace', 'Chart.Version', 'Values.zone', 'Values.size'];
  const spec = { releaseName: 'shop', valuesFrom, values: { level: 'inline' } };
  const fleet = await new Fleet({
    ...CHART,
    ...release(spec, { reconcileStrategy: 'Revision', valuesFiles: ['prod.yaml'] }),
    'chart/templates/map.yaml': TEMPLATE + facts.map((fact) => `  ${fact}: {{ .${fact} | quote }}\n`).join(''),
    'prod.yaml': 'zone: file\nsize: file\n',
    'cluster/values.yaml': core('ConfigMap', 'values', {
      data: { 'values.yaml': 'level: map\nzone: map', host: 'key' },
    }),
  }).deploy();
  expect(outcomesOf(await fleet.checkAll())).toEqual([
    'unchanged ConfigMap values',
    'unchanged ConfigMap web',
    'unchanged HelmRelease web',
  ]);
});

test('only a new chart, new values or a new release upgrade', async () => {
  const fleet = await new Fleet({ ...CHART, ...release(), 'cluster/keep.yaml': core('ConfigMap', 'keep') }).deploy();
  await fleet.cluster.patch(WEB, { data: { host: 'hot-fix' } }, 'kubectl-edit');
  expect(effectsOf(await fleet.check(release({ timeout: '9m', upgrade: { crds: 'CreateReplace' } })))).toEqual([]);

  const template = { 'chart/templates/map.yaml': `${TEMPLATE}  more: x\n` };
  const held = await fleet.check(template);
  expect([effectsOf(held), held.notes]).toEqual([[], [expect.stringContaining('but not its version')]]);
  expect(effectsOf(await fleet.check({ ...template, ...release({ values: { level: 'b' } }) }))).toEqual([
    'update ConfigMap web "none" "b"',
  ]);

  const renamed = (await fleet.check(release({ releaseName: 'other' }))).objects.find(
    ({ name, kind }) => kind === 'ConfigMap' && name === 'web',
  );
  expect(renamed?.warnings.map(({ code }) => code)).toContain('recreated');
  expect(effectsOf(await fleet.check({ 'cluster/web.yaml': null }))).toEqual(['delete ConfigMap web']);
});

test('with the strategy Revision, any commit upgrades, and so undoes a hot-fix', async () => {
  const settings = { test: { enable: true }, upgrade: { preserveValues: true } };
  const fleet = await new Fleet({ ...CHART, ...release(settings, { reconcileStrategy: 'Revision' }) }).deploy();
  const prose = { 'README.md': 'text' };
  expect((await fleet.check(prose)).objects).toEqual([]);
  await fleet.cluster.patch(WEB, { data: { host: 'hot-fix' } }, 'kubectl-edit');
  const { objects, unchecked } = await fleet.check(prose);
  expect(objects).toMatchObject([{ name: 'web', overwrites: [{ path: '.data.host', live: 'hot-fix' }] }]);
  expect(unchecked.filter(({ code }) => code === 'setting-unmodelled')).toHaveLength(2);
});

test("values files replace the chart's, and with the strategy Revision any edit is deployed", async () => {
  const chart = { reconcileStrategy: 'Revision', valuesFiles: ['prod.yaml'] };
  const fleet = await new Fleet({ ...CHART, ...release({}, chart), 'prod.yaml': 'level: p\nhost: p\n' }).deploy();
  expect(effectsOf(await fleet.check({ 'prod.yaml': 'level: q\nhost: p\n' }))).toEqual(['update ConfigMap web "q"']);
});

test("a null takes the chart's default away, in the base too", async () => {
  const fleet = await new Fleet({ ...CHART, ...release() }).deploy();
  const { objects } = await fleet.check(release({ values: { host: null } }));
  expect(objects.find(({ kind }) => kind === 'ConfigMap')?.changes).toMatchObject([
    { path: '.data.host', from: 'none' },
  ]);
  const deployed = await new Fleet({ ...CHART, ...release({ values: { host: null } }) }).deploy();
  expect(effectsOf(await deployed.check(release()))).toEqual(['update ConfigMap web "none"']);
});

test('what Flux would refuse or destroy does not pass unseen', async () => {
  const fleet = await new Fleet({ ...CHART, ...release() }, [
    kustomization('cluster', { targetNamespace: undefined }),
  ]).deploy();
  const refused = ['invalid HelmRelease web'];
  const list = { ...release({}, { valuesFiles: ['list.yaml'] }), 'list.yaml': '- a\n' };
  expect(effectsOf(await fleet.check(list))).toEqual(refused);
  const stored = release({ storageNamespace: 'records' });
  expect(effectsOf(await fleet.check(stored))).toEqual(refused);
  const namespace = { 'cluster/records.yaml': core('Namespace', 'records') };
  expect(effectsOf(await fleet.check({ ...stored, ...namespace }))).not.toContain(refused[0]);

  const renamed = release({ releaseName: 'web' });
  renamed['cluster/web.yaml'].metadata.name = 'shop';
  const { objects } = await fleet.check(renamed);
  expect(objects.flatMap(({ warnings }) => warnings.map(({ code }) => code))).toContain('recreated');
});

test("without its chart and an inventory, a removed release's objects come from Helm's record", async () => {
  const bucket = fluxObject('Bucket', 'charts', { bucketName: 'charts', endpoint: 'storage.example.test' });
  const files = {
    ...CHART,
    ...release({}, { sourceRef: { kind: 'Bucket', name: 'charts' } }),
    'cluster/keep.yaml': core('ConfigMap', 'keep'),
  };
  const fleet = await new Fleet(files, [bucket]).deploy({ uploaded: { charts: '.' } });
  await setStatus(fleet, {});
  expect(effectsOf(await fleet.check({ 'cluster/web.yaml': null }))).toEqual(['delete ConfigMap web']);
});

test('settings for an installation matter only to a release that is stuck before one', async () => {
  const fleet = await new Fleet({ ...CHART, ...release() }).deploy();
  await fleet.cluster.patch(WEB, { data: { host: 'hot-fix' } }, 'kubectl-edit');
  const effectsWith = async (status: any) => {
    await setStatus(fleet, status);
    return effectsOf(await fleet.check(release({ install: { remediation: { retries: 3 } } })));
  };
  expect(await effectsWith({})).toEqual([]);
  expect(await effectsWith(readiness('False'))).toEqual(['update ConfigMap web "none"']);
});

test('a release that a ResourceSet generates follows its values to a new name', async () => {
  const generated = (name: string) => release({ valuesFrom: [{ kind: 'ConfigMap', name }] })['cluster/web.yaml'];
  const files = (name: string) => ({
    'cluster/set.yaml': [
      fluxObject('ResourceSet', 'all', { resources: [generated(name)] }),
      core('ConfigMap', name, { data: { 'values.yaml': `level: ${name}` } }),
    ],
  });
  const fleet = await new Fleet({ ...CHART, ...files('old') }, [generated('old')]).deploy();
  const report = await fleet.check(files('new'));
  expect(effectsOf(report)).toContain('update ConfigMap web "new"');
  expect(report.unchecked).toEqual([]);
});

test("a Secret's values keep their effect, and stay out of the report", async () => {
  const valuesFrom = [{ kind: 'Secret', name: 'values' }];
  const secret = core('Secret', 'values', {
    stringData: { 'values.yaml': 'host: hidden.example\nextra: hidden.example' },
  });
  const deployed = {
    ...CHART,
    ...release({ valuesFrom }),
    'chart/templates/map.yaml': `${TEMPLATE}  {{ with .Values.extra }}extra: {{ . }}{{ end }}\n`,
    'cluster/keep.yaml': core('ConfigMap', 'keep'),
  };
  const fleet = await new Fleet(deployed, [secret]).deploy();
  expect((await fleet.cluster.get(WEB)).data).toEqual({ level: 'a', host: 'hidden.example', extra: 'hidden.example' });
  const check = async (files: any) => {
    const report = await fleet.check(files);
    expect(JSON.stringify(report)).not.toContain('hidden.example');
    return [
      ...effectsOf(report),
      ...report.unchecked.map(({ code }) => code).filter((code) => code === 'values-unread'),
    ];
  };
  expect(await check(release({ valuesFrom, values: { level: 'b' } }))).toEqual([
    'update ConfigMap web "b"',
    'values-unread',
  ]);
  expect(await check(release({ valuesFrom, values: { host: 'mine' } }))).toEqual([
    'update ConfigMap web',
    'values-unread',
  ]);
  expect(await check({ 'cluster/web.yaml': null })).toEqual(['delete ConfigMap web']);
  expect(await check(release({ valuesFrom: [{ kind: 'Secret', name: 'missing' }] }))).toEqual([
    'invalid HelmRelease web',
  ]);
});

const controller = (version: string, ...args: string[]) =>
  deployment({
    metadata: { name: 'helm-controller', namespace: 'flux-system' },
    image: `fluxcd/helm-controller:${version}`,
    container: { args },
  });
const reasonsOf = ({ objects }: Report) =>
  objects.flatMap(({ outcome, reason }) => (outcome === 'invalid' ? reason : []));
const upgrade = (files: Record<string, any>) => ({
  'chart/Chart.yaml': CHART['chart/Chart.yaml'].replace('1.0.0', '1.0.1'),
  ...files,
});

test('a failed upgrade is tried again after any edit', async () => {
  const fleet = await new Fleet({ ...CHART, ...release() }).deploy();
  await fleet.cluster.patch(WEB, { data: { host: 'hot-fix' } }, 'kubectl-edit');
  const { status } = await fleet.cluster.get(fluxObject('HelmRelease', 'web', {}));
  await setStatus(fleet, { ...status, ...readiness('False'), upgradeFailures: 1 });
  expect(effectsOf(await fleet.check(release({ timeout: '9m' })))).toEqual(['update ConfigMap web "none"']);
  expect(effectsOf(await fleet.check({ 'cluster/other.yaml': core('ConfigMap', 'other') }))).toEqual([
    'create ConfigMap other',
  ]);
});

test('the post-renderer refuses a repeated key or object, and gets hooks by the version', async () => {
  const fleet = await new Fleet({ ...CHART, ...release() }, [controller('v1.6.3')]).deploy();
  const withTemplate = (text: string) => fleet.check(upgrade({ 'chart/templates/more.yaml': text }));
  const hook = TEMPLATE.replace('web', 'web, annotations: {helm.sh/hook: test}');
  expect(reasonsOf(await withTemplate(`${TEMPLATE.replace('web', 'more')}  host: again\n`))).toEqual([
    expect.stringContaining('repeats the key "host"'),
  ]);
  expect(reasonsOf(await withTemplate(TEMPLATE))).toEqual([expect.stringContaining('has it twice')]);
  expect(reasonsOf(await withTemplate(hook))).toEqual([expect.stringContaining('as a hook too')]);

  const patch = JSON.stringify([{ op: 'add', path: '/data/patched', value: 'yes' }]);
  const patched = upgrade({
    ...release({ postRenderers: [{ kustomize: { patches: [{ target: { kind: 'ConfigMap' }, patch }] } }] }),
    'chart/templates/more.yaml': TEMPLATE.replace('web', 'hook, annotations: {helm.sh/hook: pre-upgrade}'),
  });
  const hookOf = async () => JSON.stringify((await fleet.check(patched)).objects.find(({ name }) => name === 'hook'));
  expect(await hookOf()).toContain('patched');
  await fleet.cluster.apply(controller('v1.6.3', '--feature-gates=UseHelm3Defaults=true'), 'flux');
  expect(await hookOf()).not.toMatch(/patched|helm.toolkit/);
  expect(reasonsOf(await withTemplate(hook))).toEqual([]);
});

test('a block text that ends a template has the line breaks that Helm gives it before a post-renderer', async () => {
  const endings = ['|\n    x', '|\n    x\n', '|+\n    x', '>\n    x\n    y', '|\n    x\n  ', '|\n    x\n  b: c'];
  const templates = endings.map((ending, index) => [
    `chart/templates/text-${index}.yaml`,
    `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: text-${index}}\ndata:\n  a: ${ending}`,
  ]);
  const fleet = await new Fleet({ ...CHART, ...release(), ...Object.fromEntries(templates) }).deploy();
  expect((await fleet.cluster.get(core('ConfigMap', 'text-0'))).data).toEqual({ a: 'x' });
  expect(effectsOf(await fleet.check(release({ values: { level: 'b' } })))).toEqual(['update ConfigMap web "b"']);
});

test('a chart lacks the templates and subcharts that its source leaves out', async () => {
  const fleet = await new Fleet({ ...CHART, ...release() }).deploy();
  const files = upgrade({
    '.sourceignore': 'hidden.yaml\nchart/charts/part\n',
    'chart/templates/shown.yaml': core('ConfigMap', 'shown'),
    'chart/templates/hidden.yaml': core('ConfigMap', 'hidden'),
    'chart/charts/part/Chart.yaml': 'apiVersion: v2\nname: part\nversion: 1.0.0\n',
    'chart/charts/part/templates/map.yaml': core('ConfigMap', 'part'),
  });
  expect(effectsOf(await fleet.check(files))).toEqual(['create ConfigMap shown']);
});

test('an upgrade creates the CRDs that are new in the crds folder, and nothing else from there', async () => {
  const fleet = await new Fleet({ ...CHART, ...release() }).deploy();
  const files = upgrade({
    'chart/crds/all.yaml': [widgetDefinition(), core('ConfigMap', 'stray')],
    'chart/templates/widget.yaml': widget({}),
  });
  expect(effectsOf(await fleet.check(files)).sort()).toEqual([
    'create CustomResourceDefinition widgets.example.com',
    'create Widget w',
  ]);
});
