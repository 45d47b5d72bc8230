import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { refOf } from '../../shared/apiserver/meta/object-ref.ts';
import { passes } from '../../shared/index.ts';
import { Snapshot } from '../../shared/release/live/snapshot.ts';
import { scratchFolder } from '../support/cli.ts';
import { fluxObject, gitRepository, kustomization, URL } from '../support/flux.ts';
import { app, checkOn, INSTALLED, outcomesOf, shop, snapshotOf } from '../support/gitops-shop.ts';
import { toolPath } from '../support/kube-apiserver.ts';
import { useRenderers } from '../support/renderers.ts';
import { configMap, Repository } from '../support/repository.ts';
import { core, NOW, World } from '../support/world.ts';

useRenderers();

describe('an artifact whose status names this repository', () => {
  const FILES = { 'kubernetes/apps/web/a.yaml': configMap('a') };
  const EDIT = { 'kubernetes/apps/web/a.yaml': configMap('a', 'b') };
  const check = (ref: object, revision: string, source = `${URL}.git`, files = {}) => {
    const metadata = {
      'org.opencontainers.image.source': source,
      'org.opencontainers.image.revision': `${revision}@sha1:0123456789`,
    };
    const artifact = fluxObject('OCIRepository', 'fleet', { url: 'oci://registry.example.test/fleet', ref });
    const web = kustomization('web', { path: './apps/web', sourceRef: { kind: 'OCIRepository', name: 'fleet' } });
    return checkOn(shop({ ...FILES, ...files }, EDIT), {
      prod: snapshotOf([{ ...artifact, status: { artifact: { metadata } } }, web]),
    });
  };

  test.each([
    [{ tag: 'latest' }, 'refs/heads/main'],
    [{ tag: 'stable' }, 'refs/tags/v1.0.0'],
    [{ semver: '1.x' }, 'v1.0.0'],
    [{ tag: 'latest' }, 'web-v1.2.3'],
    [{ tag: 'latest' }, 'v12'],
    [{ tag: 'latest' }, '0123456'],
  ])('is built from the folder that has its paths: %j', async (ref, revision) => {
    const report = await check(ref, revision);
    expect([outcomesOf(report), report.notes]).toEqual([['create ConfigMap a'], [expect.stringContaining('oci://')]]);
  });

  test.each([
    [{ tag: '1.0.0' }, 'main', '1.0.0'],
    [{ tag: 'latest' }, 'production', 'production'],
  ])('waits for a promotion: %j of %s', async (ref, revision, pin) => {
    expect(await check(ref, revision)).toMatchObject({
      objects: [],
      notes: [expect.stringContaining(`pinned to ${pin}`)],
    });
  });

  test('is not guessed for another repository, or between two folders', async () => {
    const none = ['unknown Repository git.example.test/team/fleet'];
    expect(outcomesOf(await check({}, 'main', `${URL}-old`))).toEqual(none);
    expect(outcomesOf(await check({}, 'main', URL, { 'old/apps/web/a.yaml': configMap('a') }))).toEqual(none);
  });
});

test("a chart's file for another environment is not taken for read", async () => {
  const files = {
    'chart/Chart.yaml': 'apiVersion: v2\nname: a\nversion: 1.0.0',
    'chart/templates/a.yaml': configMap('a', '{{ .Files.Get (printf "tags/%s" .Release.Name) }}'),
    'chart/tags/test': 'a',
    'chart/tags/prod': 'a',
  };
  const apps = [app('test', { path: 'chart' }), app('other', { path: 'other', targetRevision: 'v1.0.0' })];
  const check = async (file: string) =>
    outcomesOf(await checkOn(shop(files, { [file]: 'b' }), { test: snapshotOf(apps) }));
  expect(await check('chart/envs/prod.yaml')).toEqual(['create ConfigMap a', 'unknown chart/envs/prod.yaml']);
  expect(await check('chart/tags/test')).toEqual(['create ConfigMap a']);
  expect(await check('chart/tags/prod')).toEqual(['create ConfigMap a', 'unknown chart/tags/prod']);
});

describe("another tool's file in a chart", () => {
  const OWN = '{{ .Values.name }}{{ index .Values "my-key" }}';
  const check = async (file: string, text: string, template = OWN, before = 'db-password: {}') => {
    const files = {
      'chart/Chart.yaml': 'apiVersion: v2\nname: a\nversion: 1.0.0',
      'chart/charts/cache/Chart.yaml': 'apiVersion: v2\nname: cache\nversion: 1.0.0',
      'chart/charts/cache/templates/_a.tpl': '{{ define "lib.all" }}{{ .Values.any }}{{ end }}',
      'chart/templates/a.yaml': `${configMap('a')}\n# db-password ${template}`,
      'chart/values-test.yaml': 'name: test',
      [file]: before,
    };
    const apps = [app('test', { path: 'chart', helm: { valueFiles: ['values-test.yaml'] } })];
    return outcomesOf(await checkOn(shop(files, { [file]: text }), { test: snapshotOf(apps) }));
  };
  const NOTES = 'db-password: { description: For the database }';

  test.each(['chart/secrets.yaml', 'chart/meta/owners.yaml'])('passes if no key of %s is read', async (file) => {
    expect(await check(file, NOTES)).toEqual(['create ConfigMap a']);
  });

  test.each([
    ['has a key that a template reads', 'name: prod'],
    ['has a key that is read by index', 'my-key: prod'],
    ["has a subchart's key", 'cache: { size: 1 }'],
    ['has global values', 'global: { size: 1 }'],
    ['had a key that is read', NOTES, OWN, 'name: prod'],
    ['is broken', 'a: ['],
    ['may be read with all values', NOTES, '{{ toJson .Values }}'],
    ['may be read through a map', NOTES, '{{ dig "a" "b" .Values.AsMap }}'],
    ["may be read by a library's template", NOTES, '{{ include "lib.all" . }}'],
    ['may be opened', NOTES, '{{ .Files.Get (printf "%s.yaml" .Release.Name) }}'],
  ])('is unknown if it %s', async (_, text, template?: string, before?: string) => {
    expect(await check('chart/secrets.yaml', text, template, before)).toContain('unknown chart/secrets.yaml');
  });
});

test("a file in a Kustomization's path is read only if its build takes it, and passes if Flux ignores it", async () => {
  const files = {
    'apps/web/kustomization.yaml': 'resources: [a.yaml]',
    'apps/web/a.yaml': configMap('a'),
    '.sourceignore': 'draft.yaml',
  };
  for (const path of ['apps', 'apps/web']) {
    const prod = snapshotOf([gitRepository(), kustomization('web', { path })]);
    const check = async (file: string) => outcomesOf(await checkOn(shop(files, { [file]: configMap('b') }), { prod }));
    expect(await check('apps/web/a.yaml')).toContain('create ConfigMap b');
    expect(await check('apps/web/b.yaml')).toEqual(['unknown ConfigMap b']);
    expect(await check('apps/web/draft.yaml')).toEqual([]);
  }
});

const hotFixed = [...new World().apply(core('ConfigMap', 'a', { data: { key: 'hot' } }), 'oncall').objects.values()];
const OVERLAY = { 'base/kustomization.yaml': 'resources: [a.yaml]', 'base/a.yaml': configMap('a') };
const EDIT = { 'base/a.yaml': configMap('a', 'b') };
/** It reads the same files and loses nothing, so that no file is left over when the other release is out of sight. */
const harmless = [app('test', { path: 'base' })];

/** Each overwrites the hot-fix in the cluster `prod`. */
function blockedChanges() {
  const far = new Repository({
    'Chart.yaml': 'apiVersion: v2\nname: a\nversion: 1.0.0',
    'templates/a.yaml': configMap('a', '{{ .Values.key }}'),
  });
  const sources = [
    { repoURL: `file://${far.folder}`, targetRevision: 'main', path: '.', helm: { valueFiles: ['$own/prod.yaml'] } },
    { repoURL: URL, targetRevision: 'main', ref: 'own' },
  ];
  const remote = app('web', {});
  Object.assign(remote.spec, { source: undefined, sources });
  const config = { '.fieldgate.yaml': 'clusters: [prod, test]' };
  const changes = [
    { prod: [app('web', { path: 'base' })], test: harmless },
    { prod: [gitRepository(), kustomization('base')], test: harmless },
    { prod: [], test: [...harmless, app('web', { path: 'base' }, { name: 'prod' })] },
  ].map((clusters) => ({ clusters, repository: shop({ ...OVERLAY, ...config }, EDIT), far }));
  const repository = shop({ 'prod.yaml': 'key: a', ...config }, { 'prod.yaml': 'key: b' });
  return [...changes, { clusters: { prod: [JSON.parse(JSON.stringify(remote))], test: [] }, repository, far }];
}

const cluster = fc.constantFrom('prod', 'test');
const loss = fc.oneof(
  fc.record({ mirror: cluster }),
  fc.record({
    cluster,
    kind: fc.constantFrom('Application', 'Kustomization', 'GitRepository', 'ConfigMap', 'CustomResourceDefinition'),
  }),
  fc.record({ cluster, namespace: fc.constantFrom('argocd', 'default') }),
  fc.record({ cluster, scope: fc.constantFrom('argocd', 'default') }),
  fc.record({ tools: fc.constant(true) }),
  fc.record({ fetch: fc.constant(true) }),
  fc.record({ files: fc.constant(true) }),
);

/** A dump without some kinds or namespaces, as a token with a narrower scope may read it. */
function narrowed(objects: any[], losses: any[]) {
  const isLost = (ref) => losses.some(({ kind, namespace }) => kind === ref.kind || namespace === ref.namespace);
  const kept = [...INSTALLED, ...objects].filter((object) => !isLost(refOf(object)));
  const complete = !losses.some(({ kind, namespace }) => kind ?? namespace);
  const dump = new Snapshot(kept, { complete, takenAt: NOW, now: NOW });
  const scopes = losses.flatMap(({ scope }) => scope ?? []);
  const isHidden = ({ namespace, name }) => scopes.includes(namespace) || (scopes.length > 0 && name === '-');
  const forbidden = { state: 'unknown', cause: 'forbidden', reason: 'out of scope' } as const;
  return {
    definitions: (kinds) => dump.definitions(kinds),
    read: async (refs) => (await dump.read(refs)).map((found, at) => (isHidden(refs[at]) ? forbidden : found)),
    list: async (kind) => (await dump.list(kind)).filter((object) => !isHidden(refOf(object))),
    age: () => dump.age(),
  };
}

test('a change that blocks never passes, whatever is taken away from the check', async () => {
  const changes = blockedChanges();
  const onlyGit = scratchFolder();
  symlinkSync(execFileSync('which', ['git']).toString().trim(), join(onlyGit, 'git'));
  const run = async ({ clusters, repository, far }, losses: any[]) => {
    const has = (key: string) => losses.some((each) => each[key]);
    const mirrors = Object.entries({ ...clusters, prod: [...clusters.prod, ...hotFixed] })
      .filter(([name]) => !losses.some(({ mirror }) => mirror === name))
      .map(([name, objects]: any) => [
        name,
        narrowed(
          objects,
          losses.filter((each) => each.cluster === name),
        ),
      ]);
    repository.git('sparse-checkout', ...(has('files') ? ['set', '--no-cone', '/none'] : ['disable']));
    if (has('fetch')) far.git('branch', '--move', 'main', 'gone');
    vi.stubEnv('PATH', has('tools') ? onlyGit : PATH);
    try {
      return await checkOn(repository, Object.fromEntries(mirrors));
    } finally {
      vi.stubEnv('PATH', PATH);
      if (has('fetch')) far.git('branch', '--move', 'gone', 'main');
    }
  };
  const PATH = toolPath();
  for (const change of changes) expect((await run(change, [])).summary).toMatchObject({ overwrites: 1, unknown: 0 });
  await fc.assert(
    fc.asyncProperty(fc.nat(changes.length - 1), fc.array(loss, { minLength: 1, maxLength: 2 }), async (at, losses) => {
      expect(passes(await run(changes[at]!, losses))).toBe(false);
    }),
    { seed: Number(process.env.FIELDGATE_SEED ?? 1), numRuns: Number(process.env.FIELDGATE_RUNS ?? 100) },
  );
});
