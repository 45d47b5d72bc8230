import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { scratchFolder } from '../support/cli.ts';
import { findTool } from '../support/kube-apiserver.ts';
import { manifestsOf, releaseFailureOf, serveFiles, useRenderers } from '../support/renderers.ts';
import { configMap, Repository } from '../support/repository.ts';

useRenderers();

const FILES = {
  'base/kustomization.yaml': 'resources: [web.yaml, db.yaml]\n',
  'base/web.yaml': configMap('web'),
  'base/db.yaml': configMap('db'),
  'label/kustomization.yaml':
    'apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {a: b}\n',
  'prod/kustomization.yaml':
    'namePrefix: prod-\nresources: [../base]\ncomponents: [../label]\npatches: [{path: patch.yaml}]\n',
  'prod/patch.yaml': configMap('web', '${ENV}'),
  'test/kustomization.yml': 'namePrefix: test-\nresources: [../base]\n',
};
const PROD = ['prod-db prod/kustomization.yaml', 'prod-web prod/kustomization.yaml'];
const TEST = ['test-db test/kustomization.yml', 'test-web test/kustomization.yml'];

const app = (kustomization: string, more = {}) => ({
  'app/kustomization.yaml': kustomization,
  'app/web.yaml': configMap('web'),
  ...more,
});
const failure = (repository: Repository, options = {}) => releaseFailureOf(repository, { paths: ['app'], ...options });

test.each([
  [['.'], [...PROD, ...TEST]],
  [['prod'], PROD],
  [['prod/kustomization.yaml', 'prod/patch.yaml'], PROD],
  [['base'], ['db base/kustomization.yaml', 'web base/kustomization.yaml']],
])('the paths %j give overlays, and not their parts', async (paths, expected) => {
  expect((await new Repository(FILES).list({ paths })).head).toEqual(expected);
});

test("kubectl's Kustomize serves when there is no other", async () => {
  const repository = new Repository(FILES);
  const bin = scratchFolder();
  symlinkSync(findTool('kubectl'), join(bin, 'kubectl'));
  vi.stubEnv('PATH', bin);
  expect((await repository.list({ paths: ['prod'] })).head).toEqual(PROD);
});

test("Flux's variables are replaced after the build", async () => {
  const repository = new Repository({ ...FILES, '.fieldgate.yaml': 'variables: {ENV: live}\n' });
  expect((await manifestsOf(repository, { paths: ['prod'] }))[0]!.object).toMatchObject({
    metadata: { annotations: { a: 'b' } },
  });
  expect((await manifestsOf(repository, { paths: ['prod'] })).map(({ object }) => object.data)).toContainEqual({
    key: 'live',
  });
});

describe('a change re-checks what depends on it, and no more', () => {
  test.each([
    ['base/web.yaml', configMap('web', 'b'), [...PROD, ...TEST]],
    ['prod/patch.yaml', configMap('web', 'b'), PROD],
    ['label/kustomization.yaml', FILES['label/kustomization.yaml'].replace('a: b', 'a: c'), PROD],
    ['prod/README.md', 'Hello', []],
  ])('%s', async (path, text, expected) => {
    expect(await new Repository(FILES).commit({ [path]: text }).changes()).toEqual({
      head: expected,
      base: expected,
      untouched: [],
    });
  });

  test('a base outside the named paths', async () => {
    const repository = new Repository(FILES).commit({ 'base/web.yaml': configMap('web', 'b') });
    expect((await repository.changes({ paths: ['test'] })).head).toEqual(TEST);
  });

  test("a generator's file, which renames its ConfigMap", async () => {
    const repository = new Repository(
      app('configMapGenerator: [{name: env, envs: [app.env]}]', { 'app/app.env': 'A=1\n' }),
    );
    const { head, base } = await repository.commit({ 'app/app.env': 'A=2\n' }).changes();
    expect([...head, ...base]).toEqual([expect.stringMatching(/^env-/), expect.stringMatching(/^env-/)]);
    expect(head).not.toEqual(base);
  });

  test('an overlay that is deleted', async () => {
    const repository = new Repository(FILES).commit({ 'test/kustomization.yml': null });
    expect(await repository.changes()).toEqual({ head: [], base: TEST, untouched: [] });
  });

  test('a base that its only overlay drops is not then deployed on its own', async () => {
    const repository = new Repository(
      app('resources: [web.yaml, ../db]', {
        'db/kustomization.yaml': 'resources: [db.yaml]',
        'db/db.yaml': configMap('db'),
      }),
    );
    const web = 'web app/kustomization.yaml';
    expect(await repository.commit(app('resources: [web.yaml]')).changes()).toEqual({
      head: [web],
      base: ['db app/kustomization.yaml', web],
      untouched: [],
    });
  });

  test('a folder that becomes an overlay', async () => {
    const repository = new Repository({ 'app/web.yaml': configMap('web'), 'app/db.yaml': configMap('db') });
    expect(await repository.commit(app('resources: [web.yaml]')).changes()).toEqual({
      head: ['web app/kustomization.yaml'],
      base: ['db app/db.yaml', 'web app/web.yaml'],
      untouched: [],
    });
    expect((await repository.load({ base: 'main', changedOnly: true })).rest.skippedFiles).toEqual([
      { file: 'app/db.yaml', reason: 'the kustomization above it does not list it' },
    ]);
  });
});

describe('a failed build names its file', () => {
  const secret = (body: string) => ({
    'app/secret.yaml': `apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n${body}\n`,
  });

  test.each([
    [app('resources: [gone.yaml]'), /^app\/kustomization.yaml: kustomize failed: .*app\/gone.yaml/],
    [app('resources: []\nnamespace: a'), /^app\/kustomization.yaml: the render is empty/],
    [app('resources:\n- a\n b: c'), /^app\/kustomization.yaml:\d: not valid YAML/],
    [app('resources: [secret.yaml]', secret('stringData:\n  a: hunter2: b')), /^app\/secret.yaml:5: not valid YAML/],
    [
      app('resources: [secret.yaml]', { 'app/secret.yaml': 'apiVersion: v1\nkind: Secret\nstringData: {a: hunter2}' }),
      /kustomize failed/,
    ],
    [app('secretGenerator: [{name: a, literals: [hunter2]}]'), /kustomize failed/],
    [app('secretGenerator: [{name: a, literals: [a=hunter2, a=x]}]'), /kustomize failed/],
    [
      app('resources: [web.yaml]\npatches:\n- patch: |\n    kind: Secret\n    stringData: {a: hunter2\n'),
      /kustomize failed/,
    ],
  ])('and quotes no Secret (%#)', async (files, message) => {
    const text = await failure(new Repository(files));
    expect(text).toMatch(message);
    expect(text).not.toMatch(/hunter2|fieldgate-render/);
  });
});

describe('untrusted content', () => {
  test('cannot read a file outside the repository', async () => {
    const outside = join(scratchFolder(), 'private.yaml');
    writeFileSync(outside, configMap('private'));
    const upwards = `${'../'.repeat(20)}${outside.slice(1)}`;
    const asFlux = { deployer: 'flux' };
    for (const path of [outside, upwards, '../.git/config']) {
      expect(
        await failure(new Repository(app(`configMapGenerator: [{name: a, files: ["${path}"]}]`)), asFlux),
      ).toContain('is outside the repository');
    }
    expect(await failure(new Repository(app('resources: [link.yaml]'), { 'app/link.yaml': outside }))).toContain(
      'a symbolic link leads out',
    );
    const disguised = app(`resources: [../db.yaml]\nconfigMapGenerator: [{name: a, files: ["a={\\n/${upwards}"]}]`, {
      'db.yaml': configMap('db'),
    });
    const refusal = await releaseFailureOf(new Repository(disguised), { paths: ['app'], deployer: 'flux' });
    expect(refusal).toMatch(/kustomize failed: .*is not in or below/);
  });

  test('reaches a file above its folder only under Flux, which allows that', async () => {
    const repository = new Repository(app('resources: [../db.yaml]', { 'db.yaml': configMap('db') }));
    expect(await failure(repository)).toContain('is not in or below');
    expect((await repository.list({ paths: ['app'], deployer: 'flux' })).head).toEqual(['db app/kustomization.yaml']);
  });

  test('runs no plug-in', async () => {
    const mark = join(scratchFolder(), 'ran');
    const annotations = { 'config.kubernetes.io/function': `exec: {path: /usr/bin/touch, args: [${mark}]}` };
    const plugin = JSON.stringify({ apiVersion: 'example.com/v1', kind: 'Run', metadata: { name: 'a', annotations } });
    expect(await failure(new Repository(app('generators: [run.yaml]', { 'app/run.yaml': plugin })))).toContain(
      'external plugins disabled',
    );
    expect(existsSync(mark)).toBe(false);
  });

  test('sees no token, and not the checkout', async () => {
    const repository = new Repository(app('resources: [web.yaml]'));
    const bin = scratchFolder();
    const spy = `#!/bin/sh\n{ env; echo "$@"; } > ${bin}/seen\nexec ${findTool('kustomize')} "$@"\n`;
    writeFileSync(join(bin, 'kustomize'), spy, { mode: 0o755 });
    vi.stubEnv('PATH', `${bin}:${process.env.PATH}`);
    vi.stubEnv('FIELDGATE_TOKEN', 'hunter2');
    await repository.load({ paths: ['app'] });
    const seen = readFileSync(join(bin, 'seen'), 'utf8');
    const [, sandbox = ''] = /^build (.*fieldgate-render-\w+)/m.exec(seen)!;
    expect(seen).not.toContain('hunter2');
    expect(seen).toContain(`HOME=${sandbox}`);
    expect(existsSync(sandbox)).toBe(false);
  });

  test("fetches only what the base commit's configuration allows", async () => {
    const { url, requests } = await serveFiles({ '/ours/db.yaml': configMap('db') });
    const allowing = (prefix: string) => ({ '.fieldgate.yaml': `remote-sources: [${url}${prefix}]\n` });
    const remote = app(`resources: [${url}/ours/db.yaml]`);
    const change = { base: 'main', changedOnly: true };
    expect(await failure(new Repository({}).commit({ ...remote, ...allowing('/ours') }), change)).toContain(
      'is not allowed',
    );
    expect(await failure(new Repository(allowing('/our')).commit(remote), change)).toContain('is not allowed');
    expect(
      await failure(new Repository({ ...allowing('/a'), ...app(`resources: [${url}/a/../ours/db.yaml]`) })),
    ).toContain('is not allowed');
    expect(requests).toEqual([]);
    expect((await new Repository(allowing('/ours')).commit(remote).changes()).head).toEqual([
      'db app/kustomization.yaml',
    ]);
  });

  test('cannot hide a URL in other fields', async () => {
    const { url, requests } = await serveFiles({});
    const patcher = (path: string) =>
      `apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: a}\npath: ${path}\n`;
    const built = {
      'app/settings/kustomization.yaml': `resources: [a.yaml]\npatches: [{target: {name: a}, patch: '[{"op": "replace", "path": "/path", "value": "${url}/a"}]'}]`,
      'app/settings/a.yaml': patcher('web.yaml'),
    };
    for (const files of [
      app(`Resources: [${url}/a]`),
      app(`resources: [web.yaml]\npatches: [{path: ${url}/a}]`),
      app(`configMapGenerator: [{name: a, files: [a=${url}/a]}]`),
      app('transformers: [a.yaml]', { 'app/a.yaml': patcher(`${url}/a`) }),
      app('transformers: [settings]', built),
    ]) {
      expect(await failure(new Repository(files))).toContain('is not allowed');
    }
    expect(requests).toEqual([]);
  });
});
