import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { parseConfig } from '../../../action/config/parse-config.ts';
import { runsCommands } from '../../../action/github/workflow.ts';
import { scratchFolder } from '../../support/cli.ts';
import { app, checkOn, outcomesOf, shop, snapshotOf } from '../../support/gitops-shop.ts';
import { configMap } from '../../support/repository.ts';
import { core, World } from '../../support/world.ts';

afterEach(() => void vi.unstubAllEnvs());

const PLUGIN = { path: 'apps/web', plugin: { name: 'stamp' } };
const STAMP = 'sed "s/TAG/$(cat ../../shared/tag.yaml)/" web.tpl';
const FILES = {
  'apps/web/web.tpl': configMap('web', 'TAG'),
  'shared/tag.yaml': 'one',
  'other/db.yaml': configMap('db'),
};
const config = (renderer: object, more = {}) => ({ '.fieldgate.yaml': { renderers: [renderer], ...more } });
const stamp = config({ plugin: 'stamp', command: STAMP });
const check = (base: object, change: object, live: object[] = [app('web', PLUGIN)], options = {}) =>
  checkOn(shop({ ...FILES, ...base }, change), { prod: snapshotOf(live) }, options);
const dataOf = ({ objects }) => objects.flatMap(({ changes }) => changes.map(({ to }) => to));
const EDIT = { 'apps/web/web.tpl': configMap('web', 'new-TAG') };

describe("a plug-in's command", () => {
  test("gets Argo CD's variables, and none of the job's", async () => {
    vi.stubEnv('GITHUB_TOKEN', 'sesame');
    const plugin = {
      name: 'stamp',
      env: [{ name: 'WHO', value: '$ARGOCD_APP_NAME-$$' }],
      parameters: [
        { name: 'a-b', string: 's' },
        { name: 'list', array: ['x', 'y'] },
        { name: 'map', map: { 'k.1': 'v' } },
      ],
    };
    const names =
      'ARGOCD_ENV_WHO ARGOCD_APP_SOURCE_PATH PARAM_A_B PARAM_LIST_1 PARAM_MAP_K_1 GITHUB_TOKEN KUBE_VERSION';
    const command = `sed "s|TAG|x${names.replace(/\w+/g, '[$$$&]').replaceAll(' ', '')}|" web.tpl`;
    const report = await check(config({ plugin: 'stamp', command }), EDIT, [app('web', { ...PLUGIN, plugin })]);
    expect(JSON.stringify(dataOf(report))).toMatch(/new-x\[web-\$\]\[apps\/web\]\[s\]\[y\]\[v\]\[\]\[1\.\d+\.\d+\]/);
  });

  test('runs for a file outside its folder, which it accounts for only if it opens it', async () => {
    const read = await check(stamp, { 'shared/tag.yaml': 'two', 'other/db.yaml': configMap('db', 'b') });
    expect(outcomesOf(read)).toEqual(['create ConfigMap web', 'unknown ConfigMap db']);
    expect(JSON.stringify(dataOf(read))).toContain('two');
    expect(outcomesOf(await check(stamp, { 'src/main.go': 'package main' }))).toEqual([]);
  });

  test('with inputs, sees no other file', async () => {
    const narrowed = (inputs: string[]) =>
      config({ plugin: 'stamp', command: `cat ../../shared/tag.yaml >&2 && ${STAMP}`, inputs });
    expect(outcomesOf(await check(narrowed(['shared']), { 'shared/tag.yaml': 'two' }))).toEqual([
      'create ConfigMap web',
    ]);
    expect((await check(narrowed([]), EDIT)).objects).toMatchObject([
      { outcome: 'unknown', reason: expect.stringContaining('sh failed with status 1') },
    ]);
    expect((await check(narrowed([]), { 'src/main.go': '' }, undefined, { commands: false })).objects).toEqual([]);
  });

  test('is found by its paths where Argo CD discovers the plug-in, and may be a script of the repository', async () => {
    const base = {
      ...config({ paths: ['apps/*'], command: ['../../render.sh'] }),
      'render.sh': '#!/bin/sh\ncat web.tpl\n',
    };
    expect(outcomesOf(await check(base, EDIT, [app('web', { path: 'apps/web' })]))).toEqual(['create ConfigMap web']);
  });

  test('is not run if only the change gives it, nor where commands are off', async () => {
    const marker = join(scratchFolder(), 'ran');
    const touching = config({ plugin: 'stamp', command: ['touch', marker] });
    const [given] = (await check({}, { ...EDIT, ...touching })).objects;
    expect([given!.outcome, given!.cause]).toEqual(['unknown', undefined]);
    for (const change of [EDIT, { 'shared/tag.yaml': 'two' }]) {
      const { objects } = await check(touching, change, undefined, { commands: false });
      expect(objects).toMatchObject([{ kind: 'Application', outcome: 'unknown', cause: 'not-run-here' }]);
    }
    expect(existsSync(marker)).toBe(false);
  });

  test('that fails quotes no value of its files', async () => {
    const base = config({ plugin: 'stamp', command: 'test ! -f secret.yaml || { cat secret.yaml >&2; exit 3; }' });
    const { objects } = await check(base, { 'apps/web/secret.yaml': 'password: hunter2\n' });
    expect(objects).toMatchObject([{ outcome: 'unknown', reason: 'sh failed with status 3: password: ***' }]);
  });

  test("leaves a vault's placeholders as they are deployed, and shows none of their live values", async () => {
    const objects = (level: string, password: string, encoded = password) => [
      core('ConfigMap', 'web', { metadata: { namespace: 'default' }, data: { level, password } }),
      core('Secret', 'web', { metadata: { namespace: 'default' }, data: { password: encoded } }),
    ];
    const world = new World();
    for (const object of objects('1', 'hunter2', btoa('hunter2'))) world.applyClientSide(object, 'argocd-controller');
    const files = (level: string) => ({ 'apps/web/web.tpl': objects(level, '<path:kv/web#password>') });
    const base = { ...config({ plugin: 'stamp', command: ['cat', 'web.tpl'] }), ...files('1') };
    const report = await check(base, files('2'), [app('web', PLUGIN), ...world.objects.values()]);
    expect(report.objects.filter(({ outcome }) => !['update', 'unchanged'].includes(outcome))).toEqual([]);
    expect(dataOf(report)).toContain('2');
    expect(JSON.stringify(report)).not.toMatch(/hunter2|<path:/);
  });
});

test("a target's folders are each rendered by their command", async () => {
  const targets = [{ paths: ['apps'], clusters: ['prod'], deployer: 'kubectl', prune: true }];
  const base = {
    ...config({ paths: ['apps/*'], command: STAMP }, { targets }),
    'apps/api/web.tpl': configMap('api', 'fixed'),
  };
  const outcomes = async (change: object) => outcomesOf(await check(base, change, []));
  expect(await outcomes(EDIT)).toEqual(['create ConfigMap web']);
  expect(await outcomes({ 'shared/tag.yaml': 'two' })).toContain('create ConfigMap web');
  expect(await outcomes({ 'src/main.go': '' })).toEqual([]);
  expect(await outcomes({ 'apps/new/web.tpl': configMap('new') })).toEqual(['create ConfigMap new']);
  expect(await outcomes({ 'apps/web/web.tpl': '' })).toEqual(['unknown Target apps']);
});

test.each([
  ['pull_request', 'team/shop', true],
  ['pull_request', 'stranger/shop', false],
  ['pull_request_target', 'stranger/shop', false],
  ['recheck', 'team/shop', false],
  ['workflow_run', undefined, false],
  ['push', undefined, true],
])('on %s from %s, commands run: %s', (eventName, full_name, runs) => {
  const event = full_name ? { pull_request: { head: { repo: { full_name } } } } : {};
  expect(runsCommands({ eventName, event, owner: 'team', repo: 'shop' } as any)).toBe(runs);
});

test.each([
  ['{command: [a]}', 'renderers[0] needs plugin or paths'],
  ['{plugin: a}', 'renderers[0].command is required'],
  ['{plugin: a, command: []}', 'renderers[0].command'],
])('the renderer %s is refused', (renderer, problem) => {
  expect(() => parseConfig(`renderers: [${renderer}]`, 'file')).toThrow(problem);
});

test('an Application on a rendered branch gets the folder that becomes its path', async () => {
  const branches = [{ branch: 'env/prod', from: 'other', path: 'out/db' }];
  const base = { '.fieldgate.yaml': { 'rendered-branches': branches } };
  const on = (targetRevision: string, path: string) => [
    app('db', { targetRevision, path }),
    app('web', { path: 'apps/web' }),
  ];
  const change = { 'other/db.yaml': configMap('db', 'b') };
  const report = await check(base, change, on('env/prod', './out/db/'));
  expect(outcomesOf(report)).toEqual(['create ConfigMap db']);
  expect(report.notes!.join()).toContain('the rendered branch env/prod');
  expect(report.notes!.join()).not.toContain('promotion');
  for (const live of [on('env/test', 'out/db'), on('env/prod', 'out/db2')])
    expect(outcomesOf(await check(base, change, live))).toEqual(['unknown ConfigMap db']);
});
