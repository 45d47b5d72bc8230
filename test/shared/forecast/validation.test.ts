import { describe, expect, it } from 'vitest';
import { passes } from '../../../shared/index.ts';
import { plan } from '../../../shared/plan.ts';
import { readManifests } from '../../../shared/release/manifest/read-manifests.ts';
import { renderingOf } from '../../../shared/release/rendering.ts';
import { core, deployment, manifestsOf, NOW, releasesOf, World } from '../../support/world.ts';

const secret = (rest: object) => core('Secret', 's', rest);
const TLS = 'kubernetes.io/tls';

/** Against a mirror that leaves Secrets out. */
function planned(release: object, options: object = { deployer: 'flux' }, world = new World()) {
  const { source } = world;
  const read = source.read.bind(source);
  const skipped = { state: 'skipped', reason: 'Secrets are not synced' };
  source.read = async (refs) => (await read(refs)).map((found, at) => (refs[at].kind === 'Secret' ? skipped : found));
  return plan({ now: NOW, changedOnly: true, ...releasesOf({ options, base: [], ...release }) }, source);
}
const entryOf = async (head, base: any = [], options?: object, world?: World) =>
  (await planned({ manifests: manifestsOf(head), base: manifestsOf(base) }, options, world)).objects[0];

describe('a Secret that is not synced', () => {
  it.each([
    ['a number for text', { stringData: { port: 987654 } }],
    ['text that is not base64', { data: { key: 'hunter2 987654!' } }],
    ['a bad key', { stringData: { 'a b': '987654' } }],
    ['a bad label', { metadata: { labels: { a: 'b c' } }, stringData: { a: '987654' } }],
    [
      'a login that is not JSON',
      { type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': '987654' } },
    ],
    ['a Namespace that is missing', { metadata: { namespace: 'nowhere' }, stringData: { a: '987654' } }],
  ])('is invalid with %s, under any deployer, and its values are not quoted', async (_, fields) => {
    for (const deployer of ['ssa', 'kubectl', 'kubectl-client', 'helm', 'argocd', 'flux']) {
      const entry = await entryOf(secret(fields), [], { deployer });
      expect(entry.outcome).toBe('invalid');
      expect(JSON.stringify(entry)).not.toMatch(/987654|OTg3NjU0/);
    }
  });

  it('stays unchecked if it is valid', async () => {
    const made = secret({ metadata: { namespace: 'new' }, stringData: { port: '5432' } });
    const report = await planned(
      { manifests: manifestsOf(made) },
      { deployer: 'helm', namespace: 'new', createNamespace: true },
    );
    expect(report).toMatchObject({ objects: [{ outcome: 'skipped' }], unchecked: [{ code: 'object-skipped' }] });
  });

  it('is unknown if it lacks what the live one may have, unless the base lacked that too', async () => {
    const partial = (labels = {}) => secret({ type: TLS, metadata: { labels }, stringData: { 'tls.crt': 'a' } });
    expect(await entryOf(partial())).toMatchObject({ outcome: 'unknown', reason: expect.stringContaining('tls.key') });
    expect(await entryOf(partial({ a: 'b' }), partial())).toMatchObject({ outcome: 'skipped' });
  });

  it('is not refused for a value that is not known', async () => {
    const object = secret({ type: TLS, data: { 'tls.crt': '${CERT}', 'tls.key': 'YQ==' } });
    const unknownValues = [{ at: ['data', 'tls.crt'], reason: 'it comes from a Secret' }];
    expect(await entryOf({ object, unknownValues })).toMatchObject({ outcome: 'skipped' });
    expect(await entryOf({ object })).toMatchObject({ outcome: 'invalid' });
  });
});

it('calls an object that the data does not cover invalid only if no live object could make it fit', async () => {
  const outcome = async (head) =>
    (await entryOf(head, [], { deployer: 'ssa' }, Object.assign(new World(), { complete: false }))).outcome;
  expect(await outcome(deployment({ replicas: -1 }))).toBe('invalid');
  expect(await outcome(deployment({ replica: 1 }))).toBe('invalid');
  expect(await outcome({ ...deployment(), spec: { replicas: 2 } })).toBe('unknown');
});

describe('a file that is encrypted with SOPS', () => {
  const sealed = (type = 'str') => `ENC[AES256_GCM,data:eA==,iv:eA==,tag:eA==,type:${type}]`;
  const reportOn = (object) =>
    planned(renderingOf([readManifests(JSON.stringify({ ...object, sops: { mac: sealed() } }), { file: 's.yaml' })]));

  it.each([
    ['data', secret({ type: TLS, data: { 'tls.crt': sealed(), 'tls.key': sealed() } })],
    ['a login', secret({ type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': sealed() } })],
    [
      'a generated login',
      secret({ type: 'kubernetes.io/dockerconfigjson', data: { '.dockerconfigjson': btoa(`a: ${sealed()}`) } }),
    ],
    ['a type and labels', secret({ type: sealed(), metadata: { labels: { a: sealed() } } })],
    ['a name', secret({ metadata: { name: sealed() } })],
    ['a namespace', secret({ metadata: { namespace: sealed() } })],
    ['everything', { apiVersion: sealed(), kind: sealed(), metadata: { name: sealed() } }],
    ['values for a chart', { password: sealed() }],
    [
      'fields of a workload',
      deployment({ replicas: sealed('int'), container: { env: [{ name: sealed(), value: sealed() }] } }),
    ],
    ['an image', deployment({ image: sealed() })],
  ])('passes, unchecked, with %s encrypted', async (_, object) => {
    const report = await reportOn(object);
    expect(report).toMatchObject({ objects: [], unchecked: [{ code: 'encrypted' }] });
  });

  it.each([
    ['a number for text', secret({ stringData: { port: sealed('int') } }), 'invalid'],
    ['a bad key', secret({ stringData: { 'a b': sealed() } }), 'invalid'],
    ['a bad name', core('Secret', 'My_Secret', { stringData: { a: sealed() } }), 'invalid'],
    ['a missing Namespace', secret({ metadata: { namespace: 'nowhere' }, stringData: { a: sealed() } }), 'invalid'],
    ['a wrong version', secret({ apiVersion: 'v2', stringData: { a: sealed() } }), 'invalid'],
    ['a missing key', secret({ type: TLS, stringData: { 'tls.crt': sealed() } }), 'unknown'],
    ['a bad count', deployment({ replicas: -1, container: { env: [{ name: 'A', value: sealed() }] } }), 'invalid'],
  ])('blocks with %s', async (_, object, outcome) => {
    const report = await reportOn(object);
    expect([report.objects, passes(report)]).toMatchObject([[{ outcome, file: 's.yaml' }], false]);
    expect(JSON.stringify(report)).not.toContain('ENC[');
  });
});

describe('a hook with generateName', () => {
  const job = (annotations, restartPolicy?: string, generateName = 'migrate-') => ({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { generateName, annotations },
    spec: { template: { spec: { ...(restartPolicy && { restartPolicy }), containers: [{ name: 'c', image: 'x' }] } } },
  });
  const PRE_SYNC = { 'argocd.argoproj.io/hook': 'PreSync' };
  const UPGRADE = { 'helm.sh/hook': 'pre-upgrade', 'helm.sh/hook-delete-policy': 'hook-failed' };
  const application = { deployer: 'argocd', namespace: 'default', argocd: { tracking: { instance: 'app' } } };
  const placed = (object) => ({ object, helm: { role: 'pre-hook', stage: 0 } });
  const outcome = async (head, options, world?) => (await entryOf(head, [], options, world)).outcome;

  it.each([
    ['an Application', PRE_SYNC, application, (object) => object],
    ['a target of Argo CD', PRE_SYNC, { deployer: 'argocd' }, (object) => object],
    ['a chart', UPGRADE, { deployer: 'helm', serverSide: false }, placed],
    ["a chart's output", UPGRADE, { deployer: 'helm' }, (object) => object],
  ])('is validated in %s, whatever the live data covers', async (_, marks, options, manifest) => {
    for (const complete of [true, false]) {
      const world = Object.assign(new World(), { complete });
      expect(await outcome(manifest(job(marks)), options, world)).toBe('invalid');
      expect(await outcome(manifest(job(marks, 'Never')), options, world)).toBe('skipped');
    }
  });

  it('is left alone if no deployment runs it', async () => {
    expect(await outcome(job({ 'argocd.argoproj.io/hook': 'Skip' }), application)).toBe('skipped');
    expect(await outcome(job({ 'helm.sh/hook': 'test' }), { deployer: 'helm' })).toBe('skipped');
  });

  it("is refused if Argo CD's suffix makes the Job's name too long", async () => {
    expect(await outcome(job(PRE_SYNC, 'Never', 'a'.repeat(37)), application)).toBe('skipped');
    expect(await outcome(job(PRE_SYNC, 'Never', 'a'.repeat(38)), application)).toBe('invalid');
  });

  it('has no commit in its name if the Application has several sources', async () => {
    const several = { ...application, argocd: { ...application.argocd, hasSources: true } };
    expect(await outcome(job(PRE_SYNC, 'Never', 'a'.repeat(44)), several)).toBe('skipped');
    expect(await outcome(job(PRE_SYNC, 'Never', 'a'.repeat(45)), several)).toBe('invalid');
  });

  it.each([
    [true, 'hook-failed'],
    [false, 'before-hook-creation'],
    [false, 'hook-succeeded'],
  ])('is refused by Helm with serverSide %s and %s', async (serverSide, policy) => {
    const hook = placed(job({ ...UPGRADE, 'helm.sh/hook-delete-policy': policy }, 'Never'));
    expect((await entryOf(hook, [], { deployer: 'helm', serverSide })).reason).toContain('name may not be empty');
  });
});
