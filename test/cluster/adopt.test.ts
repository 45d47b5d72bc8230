import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { adopting, WEB } from '../support/adoption.ts';
import { FLEET, fluxObject, gitRepository, kustomization, looseDefinition } from '../support/flux.ts';
import { app } from '../support/gitops-shop.ts';
import { useRenderers } from '../support/renderers.ts';
import { core, deployment, env, IMAGE, World } from '../support/world.ts';

useRenderers();

const deployed = (object = deployment()) => new World().apply(object, 'argocd-controller');

const OVERLAYS = {
  'base/web.yaml': WEB,
  'base/kustomization.yaml': 'resources: [web.yaml]\n',
  'prod/kustomization.yaml': 'resources: [../base]\n',
  'test/kustomization.yaml': 'resources: [../base]\n',
};

const CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\nappVersion: "1.25"\n',
  'chart/values.yaml': 'replicaCount: 3\nimage: {repository: nginx, tag: ""}\nextraEnv: []\n',
  'chart/values-test.yaml': 'replicaCount: 1\n',
  'chart/templates/web.yaml': `${WEB.replace('3', '{{ .Values.replicaCount }}').replace(
    'nginx:1.25',
    '{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}',
  )}        {{ with .Values.extraEnv }}env: {{ toJson . }}{{ end }}\n`,
};

test("hot-fixes go into the overlay, and not into the base of another cluster's", async () => {
  const world = deployed().setImage('nginx:fix').scale(5, 'kubectl').setEnv('LEVEL', 'debug');
  const { edits, left } = await adopting(OVERLAYS, world, [app('web', { path: 'prod' })]);
  expect([Object.keys(edits), left]).toEqual([['prod/kustomization.yaml'], []]);
  const added = edits['prod/kustomization.yaml']!.join('\n');
  for (const part of [
    'replicas:\n+- name: web\n+  count: 5',
    'images:\n+- name: nginx\n+  newTag: fix',
    'value: debug',
  ])
    expect(added).toContain(part);
});

test('a base that is deployed as it is stays, since an overlay takes it too', async () => {
  const { 'test/kustomization.yaml': _, ...files } = OVERLAYS;
  expect(await adopting(files, deployed().setImage('nginx:fix'), [app('web', { path: 'base' })])).toEqual({
    edits: {},
    left: [`web ${IMAGE}: other releases take base/web.yaml too`],
  });
});

test('the Helm value that wins is edited, and those of the chart are overridden', async () => {
  const web = app('web', { path: 'chart', helm: { valueFiles: ['../prod.yaml'], values: 'replicaCount: 3\n' } });
  const files = { ...CHART, 'prod.yaml': 'replicaCount: 3\n', 'root/web.yaml': stringify(web) };
  const world = deployed().setImage('nginx:fix').scale(5, 'kubectl').setEnv('LEVEL', 'debug');
  expect(await adopting(files, world, [web, app('root', { path: 'root' })], ['deployment/web'])).toEqual({
    left: [],
    edits: {
      'root/web.yaml': ['-        replicaCount: 3', '+        replicaCount: 5'],
      'prod.yaml': ['+image:', '+  tag: fix', '+extraEnv:', '+- name: LEVEL', '+  value: debug'],
    },
  });
});

test("a release with a file of its own leaves the chart's values alone", async () => {
  const files = { ...CHART, 'chart/values-test.yaml': '# Nothing yet.\n' };
  const web = app('web', { path: 'chart', helm: { valueFiles: ['values-test.yaml'] } });
  expect(await adopting(files, deployed().scale(5, 'kubectl'), [web])).toEqual({
    edits: { 'chart/values-test.yaml': ['+replicaCount: 5'] },
    left: [],
  });
});

test('a value that also gives another field is not edited', async () => {
  const settings =
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: size}\ndata: {size: "{{ .Values.replicaCount }}"}\n';
  const files = { ...CHART, 'chart/templates/size.yaml': settings, 'prod.yaml': 'replicaCount: 3\n' };
  const web = app('web', { path: 'chart', helm: { valueFiles: ['../prod.yaml'] } });
  expect(await adopting(files, deployed().scale(5, 'kubectl'), [web], ['deployment/web'])).toEqual({
    edits: {},
    left: [expect.stringMatching(/^web .spec.replicas: an edit of prod.yaml would change more: ConfigMap .*size$/)],
  });
});

test("a shared HelmRelease gets its value from the overlay, and a Secret's successor goes nowhere", async () => {
  const release = fluxObject('HelmRelease', 'web', {
    chart: { spec: { chart: 'chart', sourceRef: FLEET } },
    valuesFrom: [{ kind: 'Secret', name: 'login' }],
    values: { replicaCount: 3 },
  });
  const files = {
    ...CHART,
    ...OVERLAYS,
    'base/web.yaml': stringify(release),
    'chart/values.yaml': `${CHART['chart/values.yaml']}password: none\n`,
    'chart/templates/web.yaml': CHART['chart/templates/web.yaml'].replace(
      /{{ with .*/,
      'env: [{name: PASSWORD, value: {{ .Values.password }} }]',
    ),
  };
  const world = new World()
    .create(core('Secret', 'login', { stringData: { 'values.yaml': 'password: firstword' } }), 'installer')
    .apply(deployment({ container: { env: [{ name: 'PASSWORD', value: 'firstword' }] } }), 'helm-controller')
    .scale(5, 'kubectl')
    .setEnv('PASSWORD', 'secondword');
  const declaring = [
    looseDefinition(release.apiVersion, release.kind),
    gitRepository(),
    kustomization('prod'),
    release,
  ];
  const { edits, left } = await adopting(files, world, declaring, ['deployment/web']);
  expect(Object.keys(edits)).toEqual(['prod/kustomization.yaml']);
  expect(edits['prod/kustomization.yaml']!.join()).toContain('replicaCount: 5');
  expect(left).toEqual([expect.stringMatching(/Secret/)]);
  expect(left[0]).toContain(env('PASSWORD'));
});
