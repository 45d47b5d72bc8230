import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { argoObject } from '../../support/argocd.ts';
import { filesOf, URL } from '../../support/flux.ts';
import { app, checkOn, outcomesOf, shop, snapshotOf } from '../../support/gitops-shop.ts';
import { configMap } from '../../support/repository.ts';

const FILES = { 'apps/web/a.yaml': configMap('a') };
const EDIT = { 'apps/web/a.yaml': configMap('a', 'b') };
const WEB = app('web', { path: 'apps/web' });
const MIRROR = 'https://mirror.example/team/fleet';
const on = (...objects: any[]) => ({ prod: snapshotOf(objects) });

describe('a check that finds no release', () => {
  const mirrored = on(app('web', { path: 'apps/web', repoURL: 'https://ada:password@mirror.example/team/fleet.git' }));

  test('invents no object, and names what the cluster deploys', async () => {
    const report = await checkOn(shop(FILES, EDIT), mirrored);
    expect(outcomesOf(report)).toEqual(['unknown Repository git.example.test/team/fleet']);
    expect(report.objects[0]!.reason).toMatch(/They deploy mirror.example\/team\/fleet\. .*"repositories"/);
  });

  test('lets the change pass that names the other address, which then counts', async () => {
    const config = { '.fieldgate.yaml': `repositories: [${MIRROR}]` };
    expect(outcomesOf(await checkOn(shop(FILES, config), mirrored))).toEqual([]);
    expect(outcomesOf(await checkOn(shop(FILES, { ...config, ...EDIT }), mirrored))).toHaveLength(1);
    expect(outcomesOf(await checkOn(shop({ ...FILES, ...config }, EDIT), mirrored))).toEqual(['create ConfigMap a']);
  });

  test.each(['https://ada:hun/ter@mirror.example/fleet.git', 'https://mirror.example/fleet.git?token=hunter'])(
    'shows no login of %s',
    async (repoURL) => {
      const { objects } = await checkOn(shop(FILES, EDIT), on(app('web', { path: 'apps/web', repoURL })));
      expect(objects[0]!.reason).toContain('They deploy mirror.example/fleet. ');
    },
  );

  test('checks no lone manifest beside a target that the change adds', async () => {
    const change = { ...EDIT, '.fieldgate.yaml': 'targets: [{paths: [new]}]', 'new/b.yaml': configMap('b') };
    const report = await checkOn(shop(FILES, change), on(), { cluster: 'prod' });
    expect(outcomesOf(report)).toEqual(['create ConfigMap b', 'unknown ConfigMap a']);
  });

  test('says so of a Worker without a mirror', async () => {
    expect((await checkOn(shop(FILES, EDIT), {})).objects).toMatchObject([
      { outcome: 'unknown', reason: expect.stringContaining('run fieldgate sync') },
    ]);
  });

  test('checks lone manifests only for a named deployer', async () => {
    const report = await checkOn(shop(FILES, EDIT), on(), { cluster: 'prod', deployer: 'kubectl' });
    expect(outcomesOf(report)).toEqual(['create ConfigMap a']);
  });
});

describe('releases that may be out of sight', () => {
  test.each([
    ['a listing of some namespaces', { prod: snapshotOf([WEB], false) }, {}, {}, 'prod'],
    ['a configured cluster with no mirror', on(WEB), { '.fieldgate.yaml': 'clusters: [prod, edge]' }, {}, 'edge'],
    ['clusters that the token cannot see', on(WEB), {}, { hidesSome: true }, '*'],
  ])('block behind %s, unless only prose changes', async (_, mirrors, files, options, name) => {
    const check = async (change) => outcomesOf(await checkOn(shop({ ...FILES, ...files }, change), mirrors, options));
    expect(await check(EDIT)).toContain(`unknown Cluster ${name}`);
    expect(await check({ 'README.md': 'text' })).toEqual([]);
  });

  test('are found in the hub of the chosen cluster, and its other clusters stay out', async () => {
    const hub = snapshotOf(['prod', 'test'].map((name) => app(name, { path: 'apps/web' }, { name })));
    const { objects } = await checkOn(shop(FILES, EDIT), { hub, ...on(), test: snapshotOf([]) }, { cluster: 'prod' });
    expect(objects).toMatchObject([{ cluster: 'prod', name: 'a' }]);
  });
});

describe('a changed file that no render reads', () => {
  const check = async (file: string, text: string | null, base = {}, ...live: any[]) =>
    outcomesOf(await checkOn(shop({ ...FILES, ...base }, { [file]: text }), on(WEB, ...live)));

  test.each([
    ['apps/api/b.yaml', configMap('b'), 'ConfigMap b'],
    ['apps/web/deep/b.yaml', configMap('b'), 'ConfigMap b'],
    ['apps/api/b.yaml', 'apiVersion: v1\nkind: [', 'apps/api/b.yaml'],
    ['apps/api/kustomization.yaml', 'resources: []', 'Kustomization api'],
    ['parts/tls/kustomization.yaml', 'kind: Component', 'Kustomization tls'],
    ['charts/api/Chart.yaml', 'name: api', 'Chart api'],
    ['envs/values-prod.yaml', 'size: 1', 'envs/values-prod.yaml'],
    ['.helm/values-prod.yaml', 'size: 1', '.helm/values-prod.yaml'],
    ['lib/web.libsonnet', '{}', 'lib/web.libsonnet'],
  ])('%s is unknown, also when it is deleted, unless it is excluded', async (file, text, entry) => {
    expect(await check(file, text)).toEqual([`unknown ${entry}`]);
    expect(await check(file, null, { [file]: text })).toEqual([`unknown ${entry}`]);
    expect(await check(file, text, { '.fieldgate.yaml': `exclude: [${file}]` })).toEqual([]);
  });

  test.each([
    ['docs/web.png', 'x'],
    ['mkdocs.yml', 'site_name: shop'],
    ['.github/workflows/ci.yml', 'on: push'],
    ['.github/workflows/values.yml', 'on: push'],
    ['requirements.txt', 'mkdocs'],
    ['catalog-info.yaml', 'apiVersion: backstage.io/v1alpha1\nkind: Component\nmetadata: {name: shop}'],
    ['src/main.go', 'package main'],
  ])('%s passes', async (file, text) => {
    expect(await check(file, text)).toEqual([]);
  });

  test("is unknown if it is a generator's text", async () => {
    const overlay = { 'api/kustomization.yaml': 'configMapGenerator: [{name: a, files: [hosts.txt]}]' };
    expect(await check('api/hosts.txt', 'a', overlay)).toEqual(['unknown Kustomization api']);
  });

  test.each(['{}', 'targets: [{paths: [own]}]'])(
    'is unknown from a subfolder with the configuration %s',
    async (config) => {
      const files = { ...FILES, 'team/.fieldgate.yaml': config, 'team/own/c.yaml': configMap('c') };
      const repository = shop(files, { 'apps/api/b.yaml': configMap('b') });
      const report = await checkOn(repository, on(WEB), { cwd: join(repository.folder, 'team'), cluster: 'prod' });
      expect(outcomesOf(report)).toEqual(['unknown ConfigMap b']);
    },
  );

  test("is unknown at the top, beside a release's values", async () => {
    const chart = { 'chart/Chart.yaml': 'name: web', 'test.yaml': 'a: b' };
    const test = app('test', { path: 'chart', helm: { valueFiles: ['../test.yaml'] } });
    expect(await check('prod.yaml', 'a: c', chart, test)).toEqual(['unknown prod.yaml']);
    expect(await check('renovate.json', '{"a": 1}', chart, test)).toEqual([]);
  });

  test("passes if a release's own settings leave it out", async () => {
    const filtering = app('all', { path: 'all', directory: { recurse: true, exclude: 'drafts/*' } });
    expect(await check('all/drafts/b.yaml', configMap('b'), { 'all/.keep': '' }, filtering)).toEqual([]);
    const directories = [{ path: 'sites/*' }, { path: 'sites/draft-*', exclude: true }];
    const set = argoObject('ApplicationSet', 'sites', {
      generators: [{ git: { repoURL: URL, directories } }],
      template: {},
    });
    expect(await check('sites/draft-one/b.yaml', configMap('b'), {}, set)).toEqual([]);
  });

  test("is unknown if it is another environment's values", async () => {
    const chart = { 'chart/Chart.yaml': 'name: web', 'chart/test.yaml': 'a: b', 'envs/test/web.yaml': 'a: b' };
    const test = app('test', { path: 'chart', helm: { valueFiles: ['test.yaml', '/envs/test/web.yaml'] } });
    for (const file of ['chart/values-prod.yaml', 'chart/prod.yaml', 'envs/prod/web.yaml'])
      expect(await check(file, 'a: c', chart, test)).toContain(`unknown ${file}`);
    const reading = { ...chart, 'chart/templates/a.yaml': '{{ .Files.Get "values-prod.yaml" }}' };
    expect(await check('chart/values-prod.yaml', 'a: c', reading, test)).not.toContain(
      'unknown chart/values-prod.yaml',
    );
  });
});

describe('a release that follows another revision', () => {
  const at = (targetRevision: string, path = 'apps/web') => on(app('web', { path, targetRevision }));

  test('is forecast if the next tag brings it the change', async () => {
    const report = await checkOn(shop(FILES, EDIT), at('1.x'));
    expect([outcomesOf(report), report.notes]).toEqual([
      ['create ConfigMap a'],
      expect.arrayContaining([expect.stringContaining('the tags 1.x')]),
    ]);
  });

  test.each(['production', 'v1.0.0'])('waits for a promotion if it is pinned to %s', async (pin) => {
    expect(await checkOn(shop(FILES, EDIT), at(pin))).toMatchObject({
      objects: [],
      notes: [expect.stringContaining(`Application argocd/web, pinned to ${pin}`)],
    });
  });

  test('is not forecast from the change, if that moves it to another range', async () => {
    const web = (targetRevision: string) => app('web', { path: 'apps/web', targetRevision });
    const repository = shop({ ...FILES, 'root/web.yaml': web('2.x') }, { 'root/web.yaml': web('1.x') });
    repository.git('config', `url.${repository.folder}.insteadOf`, URL);
    const report = await checkOn(repository, on(app('root', { path: 'root' }), web('2.x')));
    expect(outcomesOf(report)).toContain('unknown Application web');
    expect(outcomesOf(report)).not.toContain('create ConfigMap a');
  });

  test('is forecast for either of two ranges', async () => {
    expect(outcomesOf(await checkOn(shop(FILES, EDIT), at('1.x||2.x')))).toEqual(['create ConfigMap a']);
  });

  test('is not taken to wait if the branch of the change is not known', async () => {
    const repository = shop(FILES, EDIT);
    repository.git('branch', '--move', 'main', 'trunk');
    await expect(checkOn(repository, at('trunk'), { base: 'HEAD~1' })).rejects.toThrow('give --base a branch');
    expect(outcomesOf(await checkOn(repository, at('trunk'), { base: 'trunk' }))).toEqual(['create ConfigMap a']);
  });

  test('waits at HEAD only if the default branch is known to be another', async () => {
    const repository = shop(FILES, EDIT);
    repository.git('branch', 'develop', 'main');
    const check = async () => outcomesOf(await checkOn(repository, at('HEAD'), { base: 'develop' }));
    expect(await check()).toEqual(['create ConfigMap a']);
    repository.git('update-ref', 'refs/remotes/origin/main', 'main');
    repository.git('remote', 'set-head', 'origin', 'main');
    expect(await check()).toEqual([]);
  });

  test('waits with the releases that the change adds below it, but with no other file', async () => {
    const added = { 'root/api.yaml': app('api', { path: 'apps/api', targetRevision: 'production' }) };
    const change = { ...added, 'apps/api/b.yaml': configMap('b'), 'stray.yaml': configMap('c') };
    const report = await checkOn(shop({ 'root/.keep': '' }, change), at('production', 'root'));
    expect(outcomesOf(report)).toEqual(['unknown ConfigMap c']);
  });
});

describe('a live release renders what git would hold', () => {
  test('without ignored files', async () => {
    const repository = shop({ ...FILES, '.gitignore': 'local.yaml\n' }, EDIT);
    repository.write({ 'apps/web/local.yaml': configMap('local') });
    expect(outcomesOf(await checkOn(repository, on(WEB)))).toEqual(['create ConfigMap a']);
  });

  test('with those that a sparse checkout leaves out', async () => {
    const repository = shop({ ...FILES, 'docs/a.md': '' }, EDIT);
    repository.git('sparse-checkout', 'set', 'docs');
    expect(outcomesOf(await checkOn(repository, on(WEB)))).toEqual(['create ConfigMap a']);
  });
});

test('an Application that is named with -f is said not to be followed', async () => {
  const repository = shop(FILES, {}).write(filesOf({ 'web.yaml': WEB }));
  const { unchecked } = await checkOn(repository, on(), { paths: ['web.yaml'], cluster: 'prod' });
  expect(unchecked).toContainEqual({
    code: 'release-unrendered',
    message: expect.stringContaining('Application argocd/web is checked as an object'),
  });
});
