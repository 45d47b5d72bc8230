import fc from 'fast-check';
import { expect, test } from 'vitest';
import { memoryTree } from '../../action/system/files/memory-tree.ts';
import { BuildQueue } from '../../action/render/kustomize/build-queue.ts';
import { joinable } from '../../action/render/kustomize/joint-build.ts';
import { readOverlay } from '../../action/render/kustomize/overlay.ts';
import { renderOverlay } from '../../action/render/kustomize/render-overlay.ts';
import { renderState } from '../../action/render/renderer.ts';
import { Trust } from '../../action/render/trust.ts';
import { filesOf } from '../support/flux.ts';
import { useRenderers } from '../support/renderers.ts';
import { core, deployment } from '../support/world.ts';

useRenderers();

const HOW = { loadsAnyFile: true, enablesHelm: false, mayBeEmpty: true };
const COMMON = {
  'common/kustomization.yaml': {
    apiVersion: 'kustomize.config.k8s.io/v1alpha1',
    kind: 'Component',
    commonAnnotations: { team: 'retail' },
  },
  'odd: name.yaml': core('Secret', 'odd'),
  'patch.yaml': deployment({ replicas: 7 }),
};

/** Builds each app through one queue, and expects what Kustomize gives for it alone. Tells which were not joined. */
async function builtAlone(apps: Record<string, any>[]) {
  const files = apps.flatMap(({ objects = [], ...kustomization }, index) => [
    [`apps/${index}/kustomization.yaml`, { resources: ['all.yaml'], ...kustomization }],
    [`apps/${index}/all.yaml`, objects],
  ]);
  const texts = Object.entries(filesOf({ ...COMMON, ...Object.fromEntries(files) }));
  const tree = memoryTree('/fleet', new Map(texts.map(([path, text]) => [path, Buffer.from(text!)])));
  const context = { ...renderState(new Trust()), tree };
  const builds = await Promise.all(
    apps.map(async (_, index) => {
      const overlay = await readOverlay(tree, `/fleet/apps/${index}/kustomization.yaml`, (written) => ({
        buildMetadata: ['originAnnotations'],
        ...written,
      }));
      const [expected] = await Promise.allSettled([renderOverlay(overlay, HOW, context)]);
      return { expected: expected!, member: await joinable(tree, overlay) };
    }),
  );
  const queue = new BuildQueue();
  const joined = await Promise.all(
    builds.map(async ({ member }) => member && context.turns.take(() => queue.build(member, context))),
  );
  for (const [index, value] of joined.entries())
    if (value) expect({ status: 'fulfilled', value }).toEqual(builds[index]!.expected);
  return joined.flatMap((value, index) => (value ? [] : index));
}

const reading = (name: string, settings: string) =>
  deployment({ metadata: { name }, container: { envFrom: [{ configMapRef: { name: settings } }] } });
const generating = (name: string) => ({ configMapGenerator: [{ name, literals: ['level=info'] }] });
const binding = (name: string, account: string, namespace: string) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRoleBinding',
  metadata: { name },
  roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
  subjects: [{ kind: 'ServiceAccount', name: account, namespace }],
});
const renaming = (kind: string, from: string, to: string) => ({
  target: { kind, name: from },
  patch: JSON.stringify([{ op: 'replace', path: '/metadata/name', value: to }]),
});
const copying = (from: string, to: string) => ({
  source: { kind: 'Deployment', fieldPath: from },
  targets: [{ select: { kind: 'Deployment' }, fieldPaths: [to], options: { create: true } }],
});
const PLAIN = { objects: [reading('plain', 'none')] };

test('apps that keep to themselves are built by one process', async () => {
  const sealed = core('Secret', 'key', { data: { key: 'ENC[AES256_GCM,data:eA==]' }, sops: { mac: 'ENC[x]' } });
  const patches = [{ path: '../../patch.yaml', target: { kind: 'Deployment' } }];
  expect(
    await builtAlone([
      { objects: [reading('shop', 'shop-settings')], ...generating('shop-settings'), components: ['../../common'] },
      { objects: [reading('blog', 'blog-settings'), sealed], namespace: 'press', patches },
      { objects: [] },
    ]),
  ).toEqual([]);
});

test.each<[string, any[], number[]]>([
  ["names another's generated object", [{ objects: [reading('shop', 'settings')] }, generating('settings')], [0]],
  [
    "names another's renamed object",
    [
      { objects: [reading('shop', 'old')] },
      { objects: [core('ConfigMap', 'old')], patches: [renaming('ConfigMap', 'old', 'new')] },
    ],
    [0],
  ],
  [
    'names an object that another keeps out of its output',
    [
      { objects: [reading('shop', 'settings')] },
      { ...generating('settings'), commonAnnotations: { 'config.kubernetes.io/local-config': 'true' } },
    ],
    [1],
  ],
  ...['config.kubernetes.io~1local-config', 'config.kubernetes.\\x69o~1local-config'].map(
    (key): [string, any[], number[]] => [
      `names an object that another hides by a patch of ${key}`,
      [
        { objects: [reading('shop', 'settings')] },
        {
          ...generating('settings'),
          patches: [
            {
              target: { kind: 'ConfigMap' },
              patch: `- {op: add, path: "/metadata/annotations/${key}", value: "true"}`,
            },
          ],
        },
      ],
      [1],
    ],
  ),
  [
    'goes up and back down to its own file',
    [{ configMapGenerator: [{ name: 'a', files: ['../../apps/0/all.yaml'] }], objects: [core('Secret', 'a')] }],
    [],
  ],
  [
    "binds an account in the namespace that another's objects came from",
    [
      {
        objects: [core('ServiceAccount', 'old'), binding('viewer', 'old', 'press')],
        namespace: 'press',
        patches: [renaming('ServiceAccount', 'old', 'new')],
      },
      { objects: [core('ServiceAccount', 'other', { metadata: { namespace: 'press' } })], namespace: 'shop' },
    ],
    [0],
  ],
  ['has a prefix', [{ objects: [reading('shop', 'settings')], namePrefix: 'a-' }], [0]],
  [
    'has an order of its own',
    [{ objects: [reading('b', 'x'), core('Secret', 'a')], sortOptions: { order: 'fifo' } }],
    [0],
  ],
  [
    'asks for a label',
    [{ objects: [core('Secret', 'a')], buildMetadata: ['originAnnotations', 'managedByLabel'] }],
    [0],
  ],
  [
    'defines the same object as another',
    [{ objects: [core('Secret', 'a')] }, { objects: [core('Secret', 'a')] }],
    [0, 1, 2, 3],
  ],
  ['is broken', [{ resources: ['missing.yaml'] }], [0, 1, 2]],
  ['has a file whose name must be quoted', [{ resources: ['../../odd: name.yaml'] }], [0, 1, 2]],
  [
    'copies its annotations',
    [
      {
        objects: [reading('shop', 'x')],
        replacements: [copying('metadata.annotations', 'spec.template.metadata.annotations')],
      },
    ],
    [0, 1, 2],
  ],
])('an app that %s gets its own answer', async (_what, apps, alone) => {
  expect(await builtAlone([...apps, PLAIN, { objects: [core('Service', 'last')] }])).toEqual(alone);
});

test('random apps with few names between them get their own answers', async () => {
  const name = fc.constantFrom(...'abcdefghijkl'.split(''));
  const namespace = fc.constantFrom('press', 'shop');
  const placed = (kind: string) =>
    fc
      .tuple(name, fc.option(namespace, { freq: 2, nil: undefined }))
      .map(([each, space]) => core(kind, each, { metadata: { namespace: space } }));
  const object = fc.oneof(
    placed('ConfigMap'),
    placed('ServiceAccount'),
    fc.tuple(name, name).map((names) => reading(...names)),
    fc
      .tuple(name, name)
      .map(([own, account]) =>
        deployment({ metadata: { name: own }, template: { spec: { serviceAccountName: account } } }),
      ),
    fc.tuple(name, name, namespace).map((parts) => binding(...parts)),
  );
  const app = fc.record(
    {
      objects: fc.array(object, { minLength: 1, maxLength: 3 }),
      namespace,
      components: fc.constant(['../../common']),
      configMapGenerator: name.map((each) => generating(each).configMapGenerator),
      patches: fc
        .tuple(fc.constantFrom('ConfigMap', 'ServiceAccount'), name)
        .map(([kind, to]) => [renaming(kind, '[a-f]', to)]),
    },
    { requiredKeys: ['objects'] },
  );
  const runs = fc.sample(fc.array(app, { minLength: 3, maxLength: 3 }), { seed: 20, numRuns: 80 });
  let joined = 0;
  for (const apps of runs) joined += apps.length - (await builtAlone(apps)).length;
  expect(joined).toBeGreaterThan(runs.length / 4);
});
