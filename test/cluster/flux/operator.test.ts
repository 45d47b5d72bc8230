import { describe, expect, test } from 'vitest';
import { filesOf, gitRepository, kustomization, looseDefinition, URL } from '../../support/flux.ts';
import { useRenderers } from '../../support/renderers.ts';
import { Repository } from '../../support/repository.ts';
import { core, World } from '../../support/world.ts';
import { effectsOf } from './fleet.ts';

useRenderers();

const GROUP = 'fluxcd.controlplane.io';
const operated = (kind: string, name: string, spec: any, metadata = {}) => ({
  apiVersion: `${GROUP}/v1`,
  kind,
  metadata: { name, namespace: 'default', ...metadata },
  spec,
});
const set = (spec: any, metadata = {}) => operated('ResourceSet', 'all', spec, metadata);
const provider = (name: string, spec: any) =>
  operated('ResourceSetInputProvider', name, spec, { labels: { for: 'all' } });
const map = (name: string, data: any = {}, metadata = {}) =>
  core('ConfigMap', name, { data, metadata: { namespace: 'default', ...metadata } });
const labelled = (object: any, group: string, name: string) => ({
  ...object,
  metadata: {
    ...object.metadata,
    labels: { ...object.metadata.labels, [`${group}/name`]: name, [`${group}/namespace`]: 'default' },
  },
});
const fromRoot = (object: any) => labelled(object, 'kustomize.toolkit.fluxcd.io', 'cluster');

function cluster(root = kustomization('cluster', { targetNamespace: undefined }), manager = 'flux') {
  const world = new World();
  for (const example of [root, gitRepository(), set({}), provider('', {}), operated('FluxInstance', '', {})])
    world.apply(looseDefinition(example.apiVersion, example.kind));
  return world.apply(gitRepository({ ref: { name: 'refs/heads/main' } }), manager).apply(root, manager);
}

/** `made` is what the operator has made of `before`. */
function check(before: any[], after: any[], made: any[] = [], world = cluster()) {
  for (const object of before) world.apply(fromRoot(object), 'kustomize-controller');
  for (const object of made) world.apply(labelled(object, `resourceset.${GROUP}`, 'all'), 'flux-operator');
  const files = (objects: any[]) => filesOf({ 'cluster/all.yaml': [map('other'), ...objects] });
  return new Repository(files(before))
    .commit(files(after))
    .check(world.apply(fromRoot(map('other')), 'kustomize-controller'), { repository: URL });
}
const effects = async (...change: Parameters<typeof check>) =>
  effectsOf(await check(...change)).filter(
    (effect) => !/^(?:create|update|delete) (?:ResourceSet|FluxInstance)/.test(effect),
  );

describe('a ResourceSet', () => {
  const teams = (names: string[], metadata = {}) =>
    set({ inputs: names.map((team) => ({ team })), resources: [core('Namespace', '<< inputs.team >>')] }, metadata);
  const namespaces = (annotations = {}) => [
    core('Namespace', 'red'),
    core('Namespace', 'blue', { metadata: { annotations } }),
  ];

  test("prunes what it no longer generates, under the operator's switches alone", async () => {
    const dropped = (annotations: any) => effects([teams(['red', 'blue'])], [teams(['red'])], namespaces(annotations));
    expect(await dropped({ 'kustomize.toolkit.fluxcd.io/prune': 'disabled' })).toEqual(['delete Namespace blue']);
    expect(await dropped({ [`${GROUP}/prune`]: 'disabled' })).toEqual([]);
  });

  test('takes its objects along, unless it is paused', async () => {
    expect(await effects([teams(['red'])], [], namespaces())).toEqual(['delete Namespace red']);
    expect(
      await effects([teams(['red'], { annotations: { [`${GROUP}/reconcile`]: 'disabled' } })], [], namespaces()),
    ).toEqual([]);
  });

  test.each([
    ['<< inputs.count | quote >>', '3'],
    ['<< inputs.team | slugify >>', 'red-and-blue_team'],
    ['<< get inputs "tier" | default inputs.provider.name >>', 'all'],
    ['{{ kept }} {<< len inputs.list >>}', '{{ kept }} {2}'],
    ['<< range inputs.list >><< . >><< inputs.count >><< end >>', 'a3b3'],
  ])('fills in %s', async (text, value) => {
    const withText = (key: string) =>
      set({ inputs: [{ team: 'Red & Blue_Team!', count: 3, list: ['a', 'b'] }], resources: [map('web', { key })] });
    expect(await effects([withText('old')], [withText(text)], [map('web', { key: 'old' })])).toEqual([
      `update ConfigMap web ${JSON.stringify(value)}`,
    ]);
  });

  test.each([
    ['a missing key', { inputs: [{}], resources: [map('<< inputs.team >>')] }, 'invalid', 'no input gives'],
    [
      'a number where a text must be',
      { inputs: [{ n: 3 }], resources: [map('web', { key: '<< inputs.n >>' })] },
      'invalid',
      'expected string',
    ],
    [
      'an object in two steps',
      { steps: ['a', 'b'].map((name) => ({ name, resources: [map('web')] })) },
      'invalid',
      'two of its steps',
    ],
    [
      'a provider that is not there',
      { inputsFrom: [{ name: 'none' }], resources: [map('web')] },
      'invalid',
      'does not exist',
    ],
    ['an account without rights', { serviceAccountName: 'nobody', resources: [map('web')] }, 'invalid', 'nobody'],
    ['a made-up id', { inputs: [{}], resources: [map('web-<< inputs.id >>')] }, 'unknown', 'makes up the id'],
  ])('does not pass with %s', async (_, spec, outcome, reason) => {
    const binding = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRoleBinding',
      metadata: { name: 'cluster-admin' },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
    };
    expect((await check([], [set(spec)], [], cluster().apply(binding))).objects).toContainEqual(
      expect.objectContaining({ outcome, reason: expect.stringContaining(reason) }),
    );
  });

  test('permutes its inputs, and leaves out repeated and disabled objects', async () => {
    const resourcesTemplate = [
      map('<< inputs.all.app >>-<< inputs.my_zone.zone >>'),
      map('shared'),
      map('off', {}, { annotations: { [`${GROUP}/reconcile`]: 'disabled' } }),
    ]
      .map((object) => JSON.stringify(object))
      .join('\n---\n');
    const spec = {
      inputStrategy: { name: 'Permute' },
      inputs: [{ app: 'a' }, { app: 'b' }],
      inputsFrom: [{ selector: { matchLabels: { for: 'all' } } }],
      steps: [{ name: 'one', resourcesTemplate }],
    };
    const made = await effects(
      [],
      [set(spec), provider('my-zone', { type: 'Static', defaultValues: { zone: 'north' } })],
    );
    expect(made.sort()).toEqual(['create ConfigMap a-north', 'create ConfigMap b-north', 'create ConfigMap shared']);
  });

  test("takes another service's inputs from the provider's status, and reports an edit to it", async () => {
    const previews = set({ inputsFrom: [{ name: 'pulls' }], resources: [map('pr-<< inputs.id >>')] });
    const pulls = (limit: number) => provider('pulls', { type: 'GitHubPullRequest', filter: { limit } });
    const world = cluster().apply(
      { ...provider('pulls', {}), status: { exportedInputs: [{ id: '7' }] } },
      'flux-operator',
    );
    const { objects, unchecked } = await check([previews, pulls(5)], [previews, pulls(1)], [map('pr-7')], world);
    expect(objects).toContainEqual(expect.objectContaining({ name: 'pr-7', outcome: 'unchanged' }));
    expect(unchecked.map(({ code }) => code)).toEqual(['generator-not-run']);
  });

  test('follows an edit to a ConfigMap that it copies, and only defines the copy of a Secret', async () => {
    const copy = { annotations: { [`${GROUP}/copyFrom`]: 'default/info' } };
    const copying = set({
      resources: [map('copy', undefined, copy), { ...map('copy', undefined, copy), kind: 'Secret' }],
    });
    const info = (zone: string) => map('info', { zone });
    const report = await check([copying, info('a')], [copying, info('b')], [map('copy', { zone: 'a' }, copy)]);
    expect(effectsOf(report).sort()).toEqual(['update ConfigMap copy "b"', 'update ConfigMap info "b"']);
    expect(report.unchecked).toMatchObject([{ message: expect.stringContaining('Secret default/copy') }]);
  });

  test('leads on to the releases that it generates', async () => {
    const repository = new Repository(filesOf({ 'cluster/all.yaml': map('other'), 'shop/map.yaml': map('shop') }));
    repository.commit(
      filesOf({
        'cluster/set.yaml': set({ inputs: [{ app: 'shop' }], resources: [kustomization('<< inputs.app >>')] }),
      }),
    );
    expect(effectsOf(await repository.check(cluster(), { repository: URL }))).toContain('create ConfigMap shop');
  });

  test("shows nothing that it makes of a Secret's value", async () => {
    const root = kustomization('cluster', {
      targetNamespace: undefined,
      postBuild: { substituteFrom: [{ kind: 'Secret', name: 'vars' }] },
    });
    const world = cluster(root).apply(core('Secret', 'vars', { stringData: { WORD: 'hunter2hunter2' } }));
    const withWord = (word: string) =>
      set({
        inputs: [{ word }],
        inputsFrom: [],
        resources: [map('web', { plain: '<< inputs.word >>', coded: '<< inputs.word | b64enc >>' })],
      });
    const data = { plain: 'hunter2hunter2', coded: btoa('hunter2hunter2') };
    world.apply(fromRoot(withWord(data.plain)), 'kustomize-controller');
    world.apply(labelled(map('web', data), `resourceset.${GROUP}`, 'all'), 'flux-operator');
    const files = (word: string) => filesOf({ 'cluster/all.yaml': withWord(word) });
    const report = await new Repository(files('${WORD}')).commit(files('open')).check(world, { repository: URL });
    expect(report.objects).toContainEqual(expect.objectContaining({ name: 'web', outcome: 'update', overwrites: [] }));
    for (const text of Object.values(data)) expect(JSON.stringify(report)).not.toContain(text);
  });
});

describe('a FluxInstance', () => {
  const sync = { name: 'fleet', kind: 'GitRepository', url: URL, ref: 'refs/heads/main', path: 'cluster' };
  const instance = (spec: any) => operated('FluxInstance', 'flux', { sync, ...spec });
  async function reportOn(spec: any) {
    const world = cluster(kustomization('fleet', { path: 'cluster', targetNamespace: undefined }), 'flux-operator');
    for (const object of [instance({}), map('web')])
      world.apply(labelled(object, 'kustomize.toolkit.fluxcd.io', 'fleet'), 'kustomize-controller');
    const files = (each: any) =>
      filesOf({
        'cluster/web.yaml': map('web'),
        'elsewhere/web.yaml': map('web'),
        'cluster/flux/instance.yaml': instance(each),
      });
    return new Repository(files({})).commit(files(spec)).check(world, { repository: URL });
  }

  test.each([
    ['its sync', { sync: { ...sync, path: 'cluster/flux' } }],
    [
      'a patch',
      {
        kustomize: {
          patches: [
            { target: { kind: 'Kustomization' }, patch: '- {op: replace, path: /spec/path, value: cluster/flux}' },
          ],
        },
      },
    ],
  ])('moves the root Kustomization by %s', async (_, spec) => {
    expect(effectsOf(await reportOn(spec))).toContain('delete ConfigMap web');
  });

  test('says that its controllers are not rendered', async () => {
    const report = await reportOn({ components: ['source-controller'] });
    expect(effectsOf(report)).toEqual([expect.stringMatching(/^update FluxInstance/)]);
    expect(report.unchecked.map(({ code }) => code)).toEqual(['setting-unmodelled']);
  });

  test('does not pass if its new path would prune it', async () => {
    const report = await reportOn({ sync: { ...sync, path: 'elsewhere' } });
    expect(effectsOf(report)).toContain('unknown Kustomization fleet');
  });

  test('does not pass without its sync', async () => {
    expect(effectsOf(await reportOn({ sync: undefined }))).toContain('unknown FluxInstance flux');
  });
});
