import { describe, expect, test } from 'vitest';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import { FLEET, fluxObject, gitRepository, kustomization, looseDefinition, URL } from '../../support/flux.ts';
import { serveFiles } from '../../support/renderers.ts';
import { core, deployment } from '../../support/world.ts';
import { effectsOf, Fleet, outcomesOf, useFleets } from './fleet.ts';

useFleets();

const map = (data: any, name = 'web', metadata = {}) => core('ConfigMap', name, { data, metadata });
const claim = core('PersistentVolumeClaim', 'data', {
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});
const web = (spec = {}, data: any = { level: '1' }) => ({
  'cluster/web.yaml': kustomization('web', spec),
  'web/map.yaml': map(data),
});
const generator = (copy: object[]) =>
  fluxObject('ArtifactGenerator', 'all', {
    sources: [{ alias: 'repo', ...FLEET }],
    artifacts: [{ name: 'made', copy }],
  });
const EDIT = { 'web/map.yaml': map({ level: '2' }) };
const UPDATED = ['update ConfigMap web "2"'];

/** The same cluster, in which one kind cannot be read. */
function without(kind: string, answer: any, stillLists = false) {
  return (source: LiveSource): LiveSource =>
    Object.assign(Object.create(null), {
      definitions: (kinds: any) => source.definitions(kinds),
      age: () => source.age(),
      list: async (wanted: any) => (wanted.kind === kind && !stillLists ? [] : source.list(wanted)),
      read: async (refs: any[]) =>
        (await source.read(refs)).map((found, index) => (refs[index].kind === kind ? answer : found)),
    });
}

test('what Flux has built is what Fieldgate renders', async () => {
  const spec = {
    namePrefix: 'shop-',
    commonMetadata: { labels: { team: 'retail' }, annotations: { pager: 'day' } },
    components: ['../storage'],
    images: [{ name: 'nginx', newTag: '1.27' }],
    patches: [{ target: { kind: 'Deployment' }, patch: '- {op: replace, path: /spec/replicas, value: 5}' }],
    postBuild: { substitute: { LEVEL: 'inline' }, substituteFrom: [{ kind: 'ConfigMap', name: 'vars' }] },
  };
  const fleet = await new Fleet({
    ...web(spec, { level: '${LEVEL}', zone: '${ZONE}', size: '${SIZE:=small}' }),
    'web/deployment.yaml': deployment(),
    'cluster/vars.yaml': map({ LEVEL: 'map', ZONE: 'north' }, 'vars'),
    'storage/kustomization.yaml': {
      apiVersion: 'kustomize.config.k8s.io/v1alpha1',
      kind: 'Component',
      resources: ['claim.yaml'],
    },
    'storage/claim.yaml': claim,
  }).deploy();
  expect(outcomesOf(await fleet.checkAll())).toEqual([
    'unchanged ConfigMap shop-web',
    'unchanged ConfigMap vars',
    'unchanged Deployment shop-web',
    'unchanged Kustomization web',
    'unchanged PersistentVolumeClaim shop-data',
  ]);
});

test('a removed child takes its own children along, claims first, unless it is marked to stay', async () => {
  const annotations = { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' };
  const fleet = await new Fleet({
    'cluster/apps.yaml': kustomization('apps'),
    'cluster/keep.yaml': map({}, 'keep'),
    'apps/all.yaml': [kustomization('web'), kustomization('db', {}, { annotations })],
    'web/all.yaml': [map({}), claim],
    'db/map.yaml': map({}, 'db'),
  }).deploy();
  expect(effectsOf(await fleet.check({ 'cluster/apps.yaml': null }))).toEqual([
    'delete PersistentVolumeClaim data',
    'delete ConfigMap web',
  ]);
  const orphaned = await fleet.check({
    'apps/all.yaml': [kustomization('web', { suspend: true }), kustomization('db', {}, { annotations })],
    'web/all.yaml': map({}),
  });
  expect(effectsOf(orphaned)).toEqual([]);
  expect(orphaned.notes).toEqual([expect.stringContaining('Kustomization default/web is suspended')]);
});

test('the end of a suspension deploys what has piled up', async () => {
  const fleet = await new Fleet({ ...web(), 'web/old.yaml': map({}, 'old') }).deploy();
  fleet.repository.git('checkout', '--quiet', 'main');
  fleet.repository.commit({
    'web/old.yaml': null,
    'cluster/web.yaml': JSON.stringify(kustomization('web', { suspend: true })),
  });
  await fleet.cluster.patch(kustomization('web'), { spec: { suspend: true } }, 'kustomize-controller');
  expect(effectsOf(await fleet.check({ 'cluster/web.yaml': kustomization('web') }))).toEqual(['delete ConfigMap old']);
});

test('a source that cannot be read hides no change', async () => {
  const fleet = await new Fleet(web()).deploy();
  for (const cause of ['stale', 'forbidden']) {
    const through = without('GitRepository', { state: 'unknown', cause, reason: cause }, cause === 'stale');
    expect(effectsOf(await fleet.check(EDIT, through))).toEqual(['unknown Kustomization web']);
  }
});

test('a move to a tag is rendered from that tag', async () => {
  const stable = (ref: any) => ({ 'cluster/stable.yaml': gitRepository({ ref }, 'stable') });
  const fleet = new Fleet({ ...web({ sourceRef: { ...FLEET, name: 'stable' } }), ...stable({ tag: 'v1' }) });
  fleet.repository.git('tag', 'v1');
  fleet.repository.commit({ 'web/map.yaml': JSON.stringify(map({ level: '2' })) }).git('tag', 'v2');
  fleet.repository.git('tag', 'v1.4.0');
  fleet.repository.git('reset', '--quiet', '--hard', 'main');
  await fleet.deploy();
  expect(effectsOf(await fleet.check(stable({ tag: 'v2' })))).toEqual(UPDATED);
  fleet.repository.git('config', `url.${fleet.repository.folder}.insteadOf`, URL);
  expect(effectsOf(await fleet.check(stable({ semver: '>=1.0.0, <2' })))).toEqual(UPDATED);
  expect(await fleet.check(EDIT)).toMatchObject({ objects: [], notes: [expect.stringContaining('pinned to v1')] });
});

test('.sourceignore decides what a plain folder holds', async () => {
  const fleet = await new Fleet({
    ...web(),
    'web/values.yaml': 'no: manifest\n',
    'web/extra.yaml': map({}, 'extra'),
    '.sourceignore': 'values.yaml\n',
  }).deploy();
  expect(effectsOf(await fleet.check({ 'web/.sourceignore': '/extra.*\n' }))).toEqual(['delete ConfigMap extra']);
  expect(effectsOf(await fleet.check({ '.sourceignore': null }))).toEqual(['invalid Kustomization web']);
});

test('an artifact that is made from this repository is followed to its files', async () => {
  const copy = [{ from: '@repo/web/**', to: '@artifact/app/', exclude: ['*.draft.yaml'] }];
  const fleet = await new Fleet({
    ...web({ path: 'app', sourceRef: { kind: 'ExternalArtifact', name: 'made' } }),
    'web/next.draft.yaml': map({}, 'draft'),
    'cluster/made.yaml': generator(copy),
    'cluster/pushed.yaml': [
      fluxObject('OCIRepository', 'pushed', { url: 'oci://registry.example/db' }),
      kustomization('db', { path: '.', sourceRef: { kind: 'OCIRepository', name: 'pushed' } }),
    ],
    'db/map.yaml': map({}, 'db'),
    '.fieldgate.yaml': 'artifacts: [{url: "oci://registry.example/db", path: db}]\n',
  }).deploy({ uploaded: { pushed: 'db' } });
  const report = await fleet.check({ ...EDIT, 'db/map.yaml': map({ a: 'b' }, 'db') });
  expect(effectsOf(report).sort()).toEqual(['update ConfigMap db "b"', ...UPDATED]);
  expect(report.objects.map(({ file = '' }) => file).sort()).toEqual(['db/map.yaml', 'web/map.yaml']);
});

test.each([
  ['@repo/web', '@artifact/app', 'app/web'],
  ['@repo/web/', '@artifact/app/', 'app/web'],
  ['@repo/web/map.yaml', '@artifact/app/', 'app'],
  ['@repo/web/map.yaml', '@artifact/app/renamed.yaml', 'app'],
])('a generator copies %s to %s so that it is found in %s', async (from, to, path) => {
  const fleet = await new Fleet({
    ...web({ path, sourceRef: { kind: 'ExternalArtifact', name: 'made' } }),
    'cluster/made.yaml': generator([{ from, to }]),
  }).deploy();
  expect(effectsOf(await fleet.check(EDIT))).toEqual(UPDATED);
});

test.each(['web/z.yaml', 'outside/map.yaml'])('a folder without a kustomization is reached by %s', async (file) => {
  const fleet = await new Fleet({
    ...web(),
    'web/z.yaml': map({}, 'web-z'),
    'web/sub/kustomization.yaml': { resources: ['../../outside/map.yaml'] },
    'outside/map.yaml': map({}, 'outside'),
  }).deploy();
  const name = file.startsWith('web') ? 'web-z' : 'outside';
  expect(effectsOf(await fleet.check({ [file]: map({ a: 'b' }, name) }))).toEqual([`update ConfigMap ${name} "b"`]);
});

test('a file that becomes a manifest by being copied reaches its release', async () => {
  const copy = [
    { from: '@repo/web/map.yaml', to: '@artifact/app/' },
    { from: '@repo/extra.txt', to: '@artifact/app/z.yaml' },
  ];
  const fleet = await new Fleet({
    ...web({ path: 'app', sourceRef: { kind: 'ExternalArtifact', name: 'made' } }),
    'extra.txt': map({}, 'extra'),
    'cluster/made.yaml': generator(copy),
  }).deploy();
  expect(effectsOf(await fleet.check({ 'extra.txt': map({ a: 'b' }, 'extra') }))).toEqual([
    'update ConfigMap extra "b"',
  ]);
});

test('a kind can come from another release, but not from one that waits for its user', async () => {
  const fleet = await new Fleet(web()).deploy();
  const files = (spec: any) => ({
    'cluster/more.yaml': [kustomization('objects'), kustomization('kinds', spec)],
    'kinds/crd.yaml': looseDefinition('example.com/v1', 'Widget'),
    'objects/w.yaml': { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' } },
  });
  expect(effectsOf(await fleet.check(files({})))).toContain('create Widget w');
  expect(effectsOf(await fleet.check(files({ dependsOn: [{ name: 'objects' }] })))).toContain('invalid Widget w');
});

test('a sparse checkout hides the other folders', async () => {
  const fleet = await new Fleet({ ...web(), 'cluster/fleet.yaml': gitRepository() }).deploy();
  const sparse = (...sparseCheckout: string[]) => ({ 'cluster/fleet.yaml': gitRepository({ sparseCheckout }) });
  expect(effectsOf(await fleet.check({ ...EDIT, ...sparse('cluster', './web/') }))).toEqual(UPDATED);
  expect(effectsOf(await fleet.check(sparse('cluster')))).toEqual(['invalid Kustomization web']);
});

test('suspending a source blocks nothing', async () => {
  const fleet = await new Fleet({ ...web(), 'cluster/fleet.yaml': gitRepository() }).deploy();
  expect(effectsOf(await fleet.check({ ...EDIT, 'cluster/fleet.yaml': gitRepository({ suspend: true }) }))).toEqual(
    UPDATED,
  );
});

test('a renamed child may lose its objects for a while, unless it leaves them behind', async () => {
  const notesOf = async (spec: any) =>
    (await (await new Fleet(web(spec)).deploy()).check({ 'cluster/web.yaml': kustomization('shop', { path: 'web' }) }))
      .notes ?? [];
  expect(await notesOf({})).toEqual([expect.stringContaining('takes over 1 object from Kustomization default/web')]);
  expect(await notesOf({ deletionPolicy: 'Orphan' })).toEqual([]);
});

test("a renamed child's objects may be made again", async () => {
  const fleet = await new Fleet(web()).deploy();
  const { objects } = await fleet.check({ 'cluster/web.yaml': kustomization('shop', { path: 'web' }) });
  expect(objects.find(({ kind }) => kind === 'ConfigMap')?.warnings).toMatchObject([
    { code: 'recreated', certain: false },
  ]);
});

test('releases that wait for one another are reported', async () => {
  const files = (...dependsOn: any[]) => ({
    ...web({ dependsOn }),
    'cluster/db.yaml': kustomization('db', { dependsOn: [{ name: 'web' }] }),
    'db/map.yaml': map({}, 'db'),
  });
  const { unchecked } = await (await new Fleet(files()).deploy()).check(files({ name: 'db' }));
  expect(unchecked.map(({ code }) => code)).toEqual(['release-waits', 'release-waits']);
});

test("the controller's flags for tenants hold", async () => {
  const lockedDown = (...args: string[]) =>
    new Fleet(web(), [
      deployment({ metadata: { name: 'kustomize-controller', namespace: 'flux-system' }, container: { args } }),
    ]).deploy();
  const reasons = async (fleet: Fleet, files: any) =>
    (await fleet.check(files)).objects.filter(({ outcome }) => outcome === 'invalid').map(({ reason }) => reason);

  const tenant = {
    'cluster/team.yaml': kustomization('team', { path: 'team', sourceRef: { ...FLEET, namespace: 'other' } }),
  };
  const remote = { 'web/kustomization.yaml': `resources: ["${(await serveFiles({})).url}/base.yaml"]\n` };
  const fleet = await lockedDown('--no-cross-namespace-refs=true', '--no-remote-bases');
  expect(await reasons(fleet, EDIT)).toEqual([]);
  expect(await reasons(fleet, tenant)).toEqual([expect.stringContaining('--no-cross-namespace-refs')]);
  expect(await reasons(fleet, remote)).toEqual([expect.stringContaining('--no-remote-bases')]);
  expect(await reasons(await lockedDown('--default-service-account=guest'), EDIT)).toEqual([
    expect.stringContaining('system:serviceaccount:default:guest'),
  ]);
});

describe('a variable from a Secret', () => {
  const postBuild = { substituteFrom: [{ kind: 'Secret', name: 'vars' }] };
  const data = { host: 'web.${DOMAIN}', level: 'a' };
  const check = async (fleet: Fleet, files: any, through?: (source: LiveSource) => LiveSource) => {
    const report = await fleet.check(files, through);
    expect(JSON.stringify(report)).not.toMatch(/hidden\.example|other\.example/);
    return effectsOf(report);
  };

  test('keeps its live value, and is never shown', async () => {
    const named = { 'web/named.yaml': map({}, 'for-${DOMAIN}') };
    const fleet = new Fleet({ ...web({ postBuild }, data) }, [
      core('Secret', 'vars', { stringData: { DOMAIN: 'hidden.example' } }),
    ]);
    await fleet.deploy();
    const unsynced = without('Secret', { state: 'skipped', reason: 'not synced' });
    for (const through of [undefined, unsynced]) {
      expect(await check(fleet, { 'web/map.yaml': map({ ...data, level: 'b' }) }, through)).toEqual([
        'update ConfigMap web "b"',
      ]);
    }
    expect(await check(fleet, { 'web/map.yaml': map({ ...data, host: 'www.${DOMAIN}' }) })).toEqual([
      'update ConfigMap web',
    ]);
    expect(await check(fleet, { 'web/map.yaml': map({ ...data, host: 'plain' }) })).toEqual([
      'update ConfigMap web "plain"',
    ]);
    expect(await check(fleet, { 'web/map.yaml': null, ...named })).toEqual([
      'unknown ConfigMap for-${DOMAIN}',
      'delete ConfigMap web',
    ]);
  });

  test('changes once the change encrypts another value for it', async () => {
    const sealed = (DOMAIN: string, OTHER: string) => ({
      'cluster/vars.yaml': core('Secret', 'vars', {
        stringData: { DOMAIN: `ENC[AES256_GCM,data:${DOMAIN}]`, OTHER: `ENC[AES256_GCM,data:${OTHER}]` },
        sops: { mac: DOMAIN + OTHER },
      }),
    });
    const fleet = new Fleet({ ...web({ postBuild }, data), ...sealed('a', 'a') }, [
      kustomization('cluster', { decryption: { provider: 'sops' } }),
    ]);
    await fleet.deploy({ decrypted: { vars: { DOMAIN: 'hidden.example', OTHER: 'x' } } });
    expect(await check(fleet, sealed('a', 'b'))).toEqual([]);
    expect(await check(fleet, sealed('b', 'a'))).toEqual(['update ConfigMap web']);
  });

  test('is used and hidden where git has it in the clear', async () => {
    const plain = (DOMAIN: string) => ({ 'cluster/vars.yaml': core('Secret', 'vars', { stringData: { DOMAIN } }) });
    const fleet = await new Fleet({ ...web({ postBuild }, data), ...plain('hidden.example') }).deploy();
    expect((await check(fleet, plain('other.example'))).sort()).toEqual([
      'update ConfigMap web "(hidden)"',
      'update Secret vars "(hidden)"',
    ]);
  });
});
