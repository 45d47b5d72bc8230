import { randomBytes } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { fieldgate } from '../../support/cli.ts';
import { configMap, Repository } from '../../support/repository.ts';
import { ADMIN_TOKEN, newCluster, useWorker } from '../../support/worker.ts';
import { chartFile, HELM_VERSIONS, HelmRelease, useKube } from './release.ts';

const kube = useKube();

const templates = (files: Record<string, string | null>) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`chart/templates/${name}.yaml`, text]));
const WEB = templates({ web: configMap('web') });
const EDIT = templates({ web: configMap('web', 'b') });
const secret = (name: string, value: string) => configMap(name, value).replace('ConfigMap', 'Secret');
const hook = (manifest: string, events: string, policy?: string) =>
  manifest.replace(
    'metadata:\n',
    `metadata:\n  annotations: {helm.sh/hook: "${events}"${policy ? `, helm.sh/hook-delete-policy: "${policy}"` : ''}}\n`,
  );
const job = (name: string, tag: number) => `apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: ${name}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:${tag}"}]}}}\n`;
const press = ({ namespace }: HelmRelease, version = 'v1') =>
  `apiVersion: ${namespace}.example.com/${version}\nkind: Press\nmetadata: {name: cider}\n`;
const crd = ({ namespace }: HelmRelease, servesOld = true) => {
  const schema = 'schema: {openAPIV3Schema: {type: object}}';
  return `apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: presses.${namespace}.example.com
spec: {group: ${namespace}.example.com, scope: Namespaced, names: {kind: Press, plural: presses}, versions: [
  {name: v1, served: true, storage: true, ${schema}}, {name: v1beta1, served: ${servesOld}, storage: false, ${schema}}]}\n`;
};
const PASSWORD = {
  gate: secret(
    'gate',
    '{{ dig "data" "key" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" .Release.Namespace "gate") }}',
  ),
  sum: configMap('sum', '{{ include (print .Template.BasePath "/gate.yaml") . | sha256sum | quote }}'),
};
const COUNTS = {
  'chart/values.yaml': 'count: 4\ncrop: apple\n',
  ...templates({ web: `${configMap('web', '"{{ .Values.count }}"')}  crop: {{ .Values.crop }}\n` }),
};

async function served(release: HelmRelease, servesOld: boolean) {
  await release.given(crd(release, servesOld));
  const versions = async () =>
    (await kube().kubectl(['api-versions'])).split('\n').filter((each) => each.includes(release.namespace));
  await expect.poll(versions, { timeout: 30_000 }).toHaveLength(servesOld ? 2 : 1);
}

describe.each(HELM_VERSIONS)('Helm %i', (version) => {
  const fresh = () => new HelmRelease(kube(), version);

  test("a chart sees the cluster's version, APIs and objects, and the next revision", async () => {
    const release = await fresh().install(WEB);
    await served(release, true);
    await release.given(configMap('site', 'south'));
    const { minor } = (await kube().request('GET', '/version')).body;
    const seen = [
      '.Capabilities.KubeVersion.Version',
      `.Capabilities.APIVersions.Has "${release.namespace}.example.com/v1/Press"`,
      '.Capabilities.APIVersions.Has "policy/v1beta1"',
      '(lookup "v1" "ConfigMap" .Release.Namespace "site").data.key',
      'len (lookup "v1" "ConfigMap" .Release.Namespace "").items',
      'len (lookup "v1" "ConfigMap" .Release.Namespace "none")',
      '.Release.IsInstall',
      '.Release.IsUpgrade',
      '.Release.Revision',
    ];
    const { objects } = await release.agrees({
      'chart/Chart.yaml': chartFile('shop', '1.0.0', `kubeVersion: "~1.${minor as string}.0-0"`),
      ...templates({ web: configMap('web', `"${seen.map((each) => `{{ ${each} }}`).join(' ')}"`) }),
    });
    const live = await kube().kubectl([
      'get',
      'configmap',
      'web',
      '-n',
      release.namespace,
      '-o',
      'jsonpath={.data.key}',
    ]);
    expect(live).toMatch(/ true false south 2 0 false true 2$/);
    expect(objects[0]!.changes).toMatchObject([{ to: live }]);
    await release.fails(
      { 'chart/Chart.yaml': chartFile('shop', '1.0.0', 'kubeVersion: ">=1.99.0"') },
      /requires kubeVersion/,
    );
  });

  test('a password that lookup keeps is no change, nor is its checksum', async () => {
    const release = await fresh().install({ ...WEB, ...templates(PASSWORD) });
    // The installation rendered the random password twice, so the first upgrade settles the checksum.
    await release.upgrade();
    expect((await release.agrees(EDIT)).happened).toEqual(['update ConfigMap web']);
  });

  test("no Secret's value and no secret value of the last revision comes into a report", async () => {
    const [stored, set] = [randomBytes(8).toString('hex'), `x${randomBytes(8).toString('hex')}`];
    const release = await fresh().install(
      { ...WEB, ...templates({ own: secret('own', '{{ .Values.code | b64enc }}') }) },
      '--set',
      `code=${set}`,
    );
    await release.given(secret('gate', btoa(stored)));
    const found = '((lookup "v1" "Secret" .Release.Namespace "gate").data.key | b64dec)';
    const spelled = [found, '.Values.code'].map((value, index) =>
      configMap(`m${index}-{{ ${value} }}`, `"{{ ${value} | b64enc }} {{ ${value} | upper }}"`),
    );
    for (const leak of [spelled.join('---\n'), `{{ fail (print ${found} .Values.code) }}`]) {
      const { text, status } = await release.forecast(templates({ leak }));
      expect(status).toBe(1);
      for (const value of [stored, set])
        for (const form of [value, value.toUpperCase(), btoa(value)]) expect(text).not.toContain(form);
    }
  });

  test('an upgrade without values reuses those of the installation', async () => {
    const own = templates({ own: secret('own', '{{ .Values.code | b64enc }}') });
    const release = await fresh().install({ ...COUNTS, ...own }, '--set', 'count=9,code=hunter22');
    const { objects, happened } = await release.agrees({ 'chart/values.yaml': 'count: 5\ncrop: pear\n' });
    expect(happened).toEqual(['update ConfigMap web']);
    expect(objects.flatMap(({ changes }) => changes)).toMatchObject([{ path: '.data.crop', to: 'pear' }]);
  });

  test('what leaves the release is deleted, though the chart still has it', async () => {
    const release = fresh();
    const maps = { early: configMap('early'), late: configMap('late'), other: configMap('other') };
    await release.install({
      ...WEB,
      ...templates({ ...maps, crd: crd(release), job: job('run-{{ .Release.Revision }}', 1) }),
    });
    const { happened } = await release.agrees({
      'chart/crds/crd.yaml': crd(release),
      ...templates({
        crd: null,
        early: hook(maps.early, 'pre-upgrade'),
        late: hook(maps.late, 'post-upgrade'),
        other: hook(maps.other, 'pre-install'),
        job: job('run-{{ .Release.Revision }}', 2),
      }),
    });
    expect(happened).toEqual([
      'create Job run-2',
      'delete ConfigMap early',
      'delete ConfigMap other',
      `delete CustomResourceDefinition presses.${release.namespace}.example.com`,
      'delete Job run-1',
      'update ConfigMap late',
    ]);
  });

  test('hooks of the event come and go by their policies', async () => {
    const release = await fresh().install({
      ...WEB,
      ...templates({
        again: hook(configMap('again'), 'pre-install,pre-upgrade'),
        gone: hook(configMap('gone'), 'post-install'),
      }),
    });
    const { happened, objects } = await release.agrees(
      templates({
        gone: null,
        brief: hook(configMap('brief-{{ randAlpha 5 | lower }}'), 'pre-upgrade', 'hook-succeeded'),
        stays: hook(configMap('stays'), 'post-upgrade'),
        never: hook(configMap('Not_Valid'), 'pre-install'),
      }),
    );
    expect(happened).toEqual(['create ConfigMap stays', 'update ConfigMap again']);
    expect(objects.flatMap(({ warnings }) => warnings)).toEqual([]);
    await release.fails(
      templates({ never: hook(configMap('Not_Valid'), 'pre-upgrade') }),
      /Invalid value: "Not_Valid"/,
    );
  });

  test('a hook that is left over fails the upgrade, as does one that becomes a member', async () => {
    const release = await fresh().install({ ...WEB, ...templates({ once: hook(configMap('once'), 'pre-install') }) });
    await release.fails(templates({ once: configMap('once') }), /invalid ownership metadata/);
    await release.given(job('prune', 1).replace('a:1', 'a:0'));
    await kube().kubectl([
      'patch',
      'job',
      'prune',
      '-n',
      release.namespace,
      '--type=json',
      '-p',
      '[{"op": "replace", "path": "/metadata/managedFields/0/manager", "value": "helm"}]',
    ]);
    await release.fails(
      templates({ once: null, prune: hook(job('prune', 2), 'pre-upgrade', 'hook-succeeded') }),
      /immutable|already exists/,
    );
  });

  test('an installation writes crds/ first, and an upgrade not at all', async () => {
    const release = await fresh().prepare({});
    const guarded = `{{ if .Capabilities.APIVersions.Has "${release.namespace}.example.com/v1" }}\n${configMap('has')}{{ end }}`;
    // Without --wait, Helm 4 may read the APIs before the server has established the CRD.
    const { happened } = await release.agrees(
      { 'chart/crds/crd.yaml': crd(release), ...templates({ guarded }) },
      '--wait',
    );
    expect(happened).toEqual([
      'create ConfigMap has',
      `create CustomResourceDefinition presses.${release.namespace}.example.com`,
    ]);

    const other = await fresh().install(WEB);
    await other.fails(
      { 'chart/crds/crd.yaml': crd(other), ...templates({ press: press(other) }) },
      /no matches for kind "Press"/,
    );
    await other.fails(templates({ crd: crd(other) }), /no matches for kind "Press"/);
    await other.fails(templates({ crd: hook(crd(other), 'pre-upgrade') }), /no matches for kind "Press"/);
  });

  test('an installation needs its namespace, even if the chart has it', async () => {
    const release = fresh();
    release.repository = new Repository({ '.fieldgate.yaml': release.target(), 'chart/Chart.yaml': chartFile() });
    const namespace = 'apiVersion: v1\nkind: Namespace\nmetadata: {name: {{ .Release.Namespace }} }\n';
    await release.fails(templates({ namespace }), /namespaces "\w+" not found/);
  });

  test('a release that is stuck is refused', async () => {
    const release = await fresh().install(WEB);
    const path = `/api/v1/namespaces/${release.namespace}/secrets/sh.helm.release.v1.shop.v1`;
    const { data } = (await kube().request('GET', path)).body as any;
    const stored = JSON.parse(gunzipSync(Buffer.from(atob(data.release), 'base64')).toString());
    stored.info.status = 'pending-upgrade';
    const stringData = { release: gzipSync(JSON.stringify(stored)).toString('base64') };
    const body = { metadata: { labels: { status: stored.info.status } }, stringData };
    await kube().request('PATCH', path, { body, contentType: 'application/merge-patch+json' });
    await release.fails(EDIT, /another operation/);
  });

  test('an installation meets a CRD that exists', async () => {
    const release = await fresh().prepare({});
    await served(release, true);
    const labelled = crd(release).replace('metadata:\n', 'metadata:\n  labels: {a: b}\n');
    release.repository.write({ '.fieldgate.yaml': release.target(`paths: [chart], server-side: ${version === 4}`) });
    release.repository.commit().git('branch', '--force', 'main');
    await release.agrees({ 'chart/crds/crd.yaml': labelled, ...WEB });
  });

  test('a last manifest in a version that is no longer served fails the upgrade', async () => {
    const release = await fresh().prepare({});
    await served(release, true);
    release.repository.commit(templates({ press: press(release, 'v1beta1') }));
    await release.upgrade();
    await served(release, false);
    await release.fails(templates({ press: press(release) }), /current release manifest/);
  });

  test('so does a record that would be too large', async () => {
    const release = await fresh().install(WEB);
    await release.agrees({ ...EDIT, 'chart/photos': randomBytes(700_000).toString('hex').slice(0, 900_000) });
    await release.fails({ 'chart/photos': randomBytes(900_000).toString('base64') }, /Too long/);
  });

  test('client-side, the server drops an unknown field', async () => {
    const release = await fresh().install(WEB, ...(version === 4 ? ['--server-side=false'] : []));
    const { objects } = await release.agrees(templates({ web: `${configMap('web', 'b')}ripeness: early\n` }));
    expect(objects[0]!.warnings).toMatchObject([{ code: 'unknown-field' }]);
  });
});

describe('through a mirror', () => {
  const worker = useWorker();

  function mirrored(release: HelmRelease, ...flags: string[]) {
    const cluster = newCluster();
    const source = ['--server', worker.url, '--cluster', cluster];
    const { env, namespace } = release;
    env.FIELDGATE_TOKEN = ADMIN_TOKEN;
    release.source = async () => {
      const scope = [
        '--namespace',
        namespace,
        '--kind',
        ['configmaps', 'jobs', ...(flags.length > 0 ? ['secrets'] : [])].join(),
      ];
      const sync = await fieldgate(['sync', '--kubeconfig', kube().kubeconfig, ...scope, ...flags, ...source], { env });
      expect(sync.status, sync.stderr).toBe(0);
      return source;
    };
    return cluster;
  }

  test("a record's facts are enough, and are all that the Worker gets", async () => {
    const run = (tag: number) => templates({ job: job('run-{{ .Release.Revision }}', tag) });
    const release = await new HelmRelease(kube(), 4).install({
      ...WEB,
      ...templates({ gate: PASSWORD.gate }),
      ...run(1),
    });
    const cluster = mirrored(release, '--secrets');
    expect((await release.agrees(run(2))).happened).toEqual(['create Job run-2', 'delete Job run-1']);
    const { body } = await worker.request('GET', `/clusters/${cluster}/objects?group=&kind=Secret`);
    const record = body.items.find(({ type }: any) => type === 'helm.sh/release.v1');
    expect(record.data).toBeUndefined();
    expect(JSON.parse(record.metadata.annotations['fieldgate/helm-release'])).toMatchObject({
      chart: 'shop-1.0.0',
      serverSide: true,
      hasValues: false,
    });
  });

  test('values that are reused are not known there', async () => {
    const release = await new HelmRelease(kube(), 4).install(COUNTS, '--set', 'count=9');
    mirrored(release, '--secrets');
    const { objects, unchecked } = await release.forecast({ 'chart/values.yaml': 'count: 5\ncrop: pear\n' });
    expect(objects).toMatchObject([{ outcome: 'unknown', reason: expect.stringContaining('helm.values') }]);
    expect(unchecked).toMatchObject([{ code: 'helm-record' }]);
  });

  test('without Secrets, an upgrade is known by its objects, and the report says what was not', async () => {
    const upgraded = templates({
      grafts: `{{ if .Release.IsUpgrade }}\n${configMap('grafts')}{{ end }}`,
      stray: configMap('stray'),
    });
    const release = await new HelmRelease(kube(), 4).install({ ...WEB, ...templates(PASSWORD), ...upgraded });
    await release.upgrade();
    release.repository.commit(templates({ stray: null })).git('branch', '--force', 'main');
    mirrored(release);
    const { happened, unchecked } = await release.agrees(EDIT);
    expect(happened).toEqual(['delete ConfigMap stray', 'update ConfigMap web']);
    expect(unchecked.map(({ code }) => code)).toEqual(expect.arrayContaining(['helm-record', 'helm-lookup']));
  });
});
