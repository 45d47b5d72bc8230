// Flux's command line has its controllers' code for builds, variables and values. FIELDGATE_FLUX_ROUNDS asks for more rounds.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { discover } from '../../../action/releases/discover.ts';
import { ExpressionError, expand } from '../../../shared/tools/flux/envsubst.ts';
import { releaseValues } from '../../../shared/tools/flux/helm-values.ts';
import { readManifests } from '../../../shared/release/manifest/read-manifests.ts';
import { refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { parseYamlValue } from '../../../shared/value/yaml/read.ts';
import { FLEET, filesOf, fluxObject, gitRepository, looseDefinition, URL } from '../../support/flux.ts';
import { findTool, KubeApiServer } from '../../support/kube-apiserver.ts';
import { useRenderers } from '../../support/renderers.ts';
import { Repository } from '../../support/repository.ts';
import { core, deployment, sourcesOf, World } from '../../support/world.ts';

useRenderers();

const ROUNDS = Number(process.env.FIELDGATE_FLUX_ROUNDS ?? 25);
const REFUSED = 'refused';
const sample = <T>(arbitrary: fc.Arbitrary<T>, numRuns: number) => fc.sample(arbitrary, { seed: 17, numRuns });
const some = (model: Record<string, fc.Arbitrary<unknown>>) =>
  fc.record(model, { requiredKeys: [], noNullPrototype: true }) as fc.Arbitrary<any>;
const { constantFrom: oneOf } = fc;

function flux(args: string[], input = '', env = {}) {
  const { status, stdout } = spawnSync(findTool('flux'), args, {
    input,
    encoding: 'utf8',
    env: { KUBECONFIG: '/dev/null', ...env },
  });
  return status === 0 ? stdout : undefined;
}

test('expressions give what flux envsubst gives', () => {
  const env: Record<string, string> = { A: 'a/b.tar.gz', B: 'Bébés', E: '', N: '2' };
  const name = oneOf('A', 'A', 'B', 'E', 'N', 'U');
  const operand = oneOf(
    'a',
    'b',
    '*',
    '*.',
    '.*',
    '?',
    '[a-c]',
    '1',
    '-2',
    '20',
    'a b',
    '\\/',
    '$$',
    '$',
    '${N}',
    '${U:-x}',
    '',
  );
  const operator = oneOf(
    '',
    '^',
    '^^',
    ',',
    ',,',
    '=',
    ':=',
    ':-',
    ':+',
    ':?',
    ':',
    '#',
    '##',
    '%',
    '%%',
    '/',
    '//',
    '/#',
    '/%',
    '-',
  );
  const expression = fc.tuple(name, operator, operand, operand).map(([variable, sign, first, second]) => {
    if (/^[,^]*$/.test(sign)) return `\${${sign === '' && first === '*' ? '#' : ''}${variable}${sign}}`;
    // A cut through a letter gives bytes that are no text.
    if (sign === ':') return `\${A:${first}${/^\d/.test(second) ? `:${second}` : ''}}`;
    return `\${${variable}${sign}${first}${sign.startsWith('/') ? `/${second}` : ''}}`;
  });
  const texts = sample(
    fc.array(fc.oneof(expression, expression, oneOf('$', '$$', '$A', '}', 'x', '\\')), { minLength: 1, maxLength: 3 }),
    ROUNDS * 60,
  ).map((parts) => parts.join(''));
  const ours = (text: string) => {
    try {
      return expand(text, (variable) => env[variable] ?? '');
    } catch (error) {
      if (error instanceof ExpressionError) return REFUSED;
      throw error;
    }
  };
  const accepted = texts.filter((text) => ours(text) !== REFUSED);
  const theirs = flux(['envsubst'], accepted.join('\n'), env)?.split('\n');
  expect(accepted.map((text) => [text, ours(text)])).toEqual(accepted.map((text, index) => [text, theirs?.[index]]));
  const refused = texts.filter((text) => ours(text) === REFUSED).slice(0, ROUNDS);
  expect(refused.filter((text) => flux(['envsubst'], text, env) !== undefined)).toEqual([]);
  expect(Math.min(accepted.length, refused.length)).toBeGreaterThan(10);
});

const TEXTS = [
  '${A}',
  'x-${A}',
  '${U}',
  '${U:=4}',
  '${A} ${B}',
  '*${A}',
  'a: ${B}',
  'one\n${A}\n',
  'tab\t${B}',
  '$${A}',
  "it's ${B}",
  '#${B}',
  '${A^^}',
];
const VALUES = ['v', 'v', '3', 'true', '"7"', '', '0x10', 'a b', '[1]', 'c #d', 'two\nlines', "o'k", '\\n', 'k: v'];

const builds = fc.record({
  texts: fc.array(oneOf(...TEXTS), { minLength: 2, maxLength: 2 }),
  file: fc.option(
    some({
      namespace: oneOf('written'),
      namePrefix: oneOf('written-'),
      images: oneOf([{ name: 'nginx', newTag: 'written' }], [{ name: 'other', newName: 'x' }]),
      labels: oneOf([{ pairs: { tier: 'written' } }]),
      configMapGenerator: oneOf([{ name: 'made', literals: ['a=${A}'] }]),
      patches: oneOf([{ target: { kind: 'Deployment' }, patch: '- {op: replace, path: /spec/replicas, value: 4}' }]),
      resources: oneOf(['web.yaml', '../shared.yaml'], ['group'], []),
    }),
    { freq: 3 },
  ),
  spec: some({
    targetNamespace: oneOf('shop'),
    namePrefix: oneOf('a-'),
    nameSuffix: oneOf('-z'),
    components: oneOf(['../part'], ['../part'], ['../part', '../missing']),
    ignoreMissingComponents: oneOf(true, true, false),
    images: oneOf([{ name: 'nginx', newName: 'mirror/nginx', newTag: 'v9' }], [{ name: 'redis', newTag: '7' }]),
    patches: oneOf(
      [{ target: { kind: 'Deployment' }, patch: '- {op: replace, path: /spec/replicas, value: 5}' }],
      [
        {
          target: { kind: 'Widget', name: 'w.*' },
          patch: '{kind: Widget, metadata: {name: any}, spec: {added: "${B}"}}',
        },
      ],
    ),
    commonMetadata: oneOf({ labels: { tier: 'common' }, annotations: { pager: '${A}' } }),
    postBuild: fc.oneof(
      { weight: 5, arbitrary: fc.record({ substitute: fc.record({ A: oneOf(...VALUES), B: oneOf(...VALUES) }) }) },
      { weight: 1, arbitrary: oneOf({}, { substitute: { 'A-B': 'v' } }) },
    ),
  }),
});

test('Kustomizations render as flux build renders them', async () => {
  const rounds = sample(builds, ROUNDS).map((round, index) => ({ ...round, name: `app-${index}` }));
  const objects = rounds.map(({ name, spec }) =>
    fluxObject('Kustomization', name, { ...spec, path: `./${name}`, prune: true, sourceRef: FLEET }),
  );
  const widget = (name: string, spec: any, metadata = {}) => ({
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name, ...metadata },
    spec,
  });
  const files: Record<string, any> = {
    'shared.yaml': core('ConfigMap', 'shared'),
    'part/kustomization.yaml': {
      apiVersion: 'kustomize.config.k8s.io/v1alpha1',
      kind: 'Component',
      resources: ['claim.yaml'],
    },
    'part/claim.yaml': core('PersistentVolumeClaim', 'data'),
  };
  for (const [index, { name, texts, file }] of rounds.entries()) {
    const off = { annotations: { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' } };
    Object.assign(files, {
      [`specs/${name}.yaml`]: objects[index],
      [`${name}/web.yaml`]: [
        deployment(),
        widget('w', { text: texts[0], list: [texts[1]], 'key-${U:=k}': 1 }),
        widget('off', { texts }, off),
      ],
      [`${name}/deep/er/plain.yml`]:
        'apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: plain, annotations: {n: 1}}\nspec: {a: yes, b: 010, c: 2020-01-01}\n',
      [`${name}/left.json`]: core('ConfigMap', 'json'),
      [`${name}/group/kustomization.yaml`]: { resources: ['listed.yaml'] },
      [`${name}/group/listed.yaml`]: core('ConfigMap', 'listed'),
      [`${name}/group/parked.yaml`]: core('ConfigMap', 'parked'),
      ...(file && { [`${name}/kustomization.yaml`]: { resources: ['web.yaml'], ...file } }),
    });
  }
  const { folder } = new Repository(filesOf(files));
  // The cluster holds only the specs. What Fieldgate renders from them is held against `flux build`.
  const specs = [gitRepository(), ...objects];
  const definitions = specs.slice(0, 2).map(({ apiVersion, kind }) => looseDefinition(apiVersion, kind));
  const world = new World();
  for (const object of [...definitions, core('Namespace', 'default'), ...specs]) world.apply(object, 'flux');
  const { clusters } = await discover({ cwd: folder, paths: [], repository: URL }, sourcesOf(world.source));
  const byRef = (manifests: readonly { object: any }[]) =>
    Object.fromEntries(manifests.map(({ object }) => [refKey(refOf(object)), object]));

  let built = 0;
  for (const { name, ...round } of rounds) {
    const release = clusters[0]!.head.find(({ id }) => id.name === name)!;
    const places = ['--path', join(folder, name), '--kustomization-file', join(folder, 'specs', `${name}.yaml`)];
    const output = flux(['build', 'kustomization', name, '-n', 'default', '--dry-run', ...places]);
    const theirs = output === undefined ? REFUSED : byRef(readManifests(output).manifests);
    const isRefused =
      release.failure !== undefined || release.unchecked?.some(({ code }) => code === 'release-unrendered');
    expect
      .soft(isRefused ? REFUSED : byRef(release.manifests), JSON.stringify([round, release.failure, release.unchecked]))
      .toEqual(theirs);
    if (output) built += 1;
  }
  expect(built).toBeGreaterThan(ROUNDS / 2);
});

const tree: fc.Arbitrary<any> = some({
  a: fc.oneof(oneOf(1, 'text', null, [1, 2]), some({ b: oneOf(2, 'x', { c: true }), d: oneOf([{ e: 1 }], 'y') })),
  f: oneOf('g', { h: 1 }),
});
const valueSources = fc.record({
  inline: tree,
  entries: fc.array(
    fc.oneof(
      tree.map((values) => ({ text: JSON.stringify(values) })),
      fc.record({
        targetPath: oneOf('a.b', 'a.d[0].e', 'a.d[2]', 'f', 'new.key', 'dotted\\.key', 'a.b.c'),
        text: oneOf(
          'v',
          '5',
          '007',
          'true',
          'Null',
          '"5"',
          "'a'",
          '{x,2}',
          'p\\,q',
          'p,z=1',
          'p,q',
          '1.5',
          '-3',
          'a=b',
          '',
          'line\n',
        ),
      }),
      oneOf({ optional: true }, { optional: true }, { optional: true }, {}),
    ) as fc.Arbitrary<any>,
    { minLength: 1, maxLength: 3 },
  ),
});

test('values merge as flux debug merges them', async () => {
  const server = await KubeApiServer.start();
  onTestFinished(() => server.stop());
  const create = (items: any[]) =>
    server.kubectl(['create', '-f-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  await create([looseDefinition('helm.toolkit.fluxcd.io/v2', 'HelmRelease')]);
  await server.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  const rounds = sample(valueSources, ROUNDS).map(({ inline, entries }, index) => {
    const name = `release-${index}`;
    const valuesFrom = entries.map(({ text: _, ...entry }, key) => ({
      ...entry,
      kind: 'ConfigMap',
      name,
      valuesKey: `k${key}`,
    }));
    const data = Object.fromEntries(
      entries.flatMap(({ text }, key) => (text === undefined ? [] : [[`k${key}`, text]])),
    );
    return { name, inline, valuesFrom, data };
  });
  await create(
    rounds.flatMap(({ name, inline, valuesFrom, data }) => [
      core('ConfigMap', name, { data }),
      fluxObject('HelmRelease', name, { values: inline, valuesFrom }),
    ]),
  );

  let merged = 0;
  for (const round of rounds) {
    const { name, inline, valuesFrom, data } = round;
    const { status, stdout } = await server.run('flux', [
      'debug',
      'helmrelease',
      name,
      '-n',
      'default',
      '--show-values',
    ]);
    const held = {
      state: 'present',
      values: Object.fromEntries(Object.entries(data).map(([key, text]) => [key, { text: text as string }])),
    } as const;
    const references = valuesFrom.map((entry) => ({ entry, held, ref: refOf(core('ConfigMap', name)) }));
    const ours = await Promise.resolve()
      .then(() => releaseValues(inline, references).values)
      .catch(() => REFUSED);
    expect.soft(ours, JSON.stringify(round)).toEqual(status === 0 ? parseYamlValue(stdout) : REFUSED);
    if (status === 0) merged += 1;
  }
  expect(merged).toBeGreaterThan(ROUNDS / 3);
});
