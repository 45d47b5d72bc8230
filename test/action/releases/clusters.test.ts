import { describe, expect, test } from 'vitest';
import { configMap, Repository } from '../../support/repository.ts';

const CONFIG = `
deployer: argocd
exclude: [docs]
targets:
  - {paths: [apps/special.yaml], clusters: [eu], namespace: special}
  - {paths: [apps], clusters: [eu, us]}
  - {paths: ['staging/**/*.yaml'], clusters: [staging], deployer: flux, variables: {SIZE: '3'}}
`;
const FILES = {
  '.fieldgate.yaml': CONFIG,
  'apps/web.yaml': configMap('web'),
  'apps/special.yaml': configMap('special'),
  'staging/a/try.yaml': configMap('try', '${SIZE}'),
  'stray/old.yaml': configMap('old'),
};
const server = 'https://fieldgate.example';
const change = { server, base: 'main', changedOnly: true };

test('a Worker serves every cluster, and for each the first target counts', async () => {
  const { clusters } = await new Repository(FILES).load({ server });
  const targets = clusters.flatMap(({ cluster, head }) =>
    head.map(({ options, manifests }) => [
      cluster,
      options.deployer,
      options.namespace,
      manifests.map(({ file }) => file),
    ]),
  );
  expect(targets).toEqual([
    ['eu', 'argocd', 'special', ['apps/special.yaml']],
    ['eu', 'argocd', undefined, ['apps/web.yaml']],
    ['staging', 'flux', undefined, ['staging/a/try.yaml']],
    ['us', 'argocd', undefined, ['apps/special.yaml', 'apps/web.yaml']],
  ]);
});

test('a named cluster gets only its own manifests, with its variables and the flags', async () => {
  const { clusters } = await new Repository(FILES).load({ cluster: 'staging', namespace: 'mine' });
  expect(clusters).toMatchObject([
    {
      cluster: 'staging',
      head: [{ options: { deployer: 'flux', namespace: 'mine' }, manifests: [{ object: { data: { key: 3 } } }] }],
    },
  ]);
});

test('named paths narrow the targets, and bring what no target has to the named cluster', async () => {
  const { head } = await new Repository(FILES).list({ cluster: 'eu', paths: ['apps/web.yaml', 'staging', 'stray'] });
  expect(head).toEqual(['eu: old stray/old.yaml', 'eu: web apps/web.yaml']);
});

test('a file or a kubeconfig takes the name of the only cluster in question', async () => {
  expect((await new Repository(FILES).list({ paths: ['staging'] })).head).toEqual(['staging: try staging/a/try.yaml']);
});

test.each([
  [{}, 'the manifests go to the clusters eu, staging, us: say with --cluster which one is read'],
  [{ ...change, cluster: 'ue' }, 'the configuration has no cluster "ue", only eu, us, staging'],
  [{ ...change, cluster: 'ue', paths: ['apps'] }, 'the configuration has no cluster "ue"'],
  [{ cluster: 'eu', paths: ['staging'] }, 'found no manifests in staging for the cluster eu'],
])('refuses %j', async (options, message) => {
  await expect(new Repository(FILES).commit({ 'apps/web.yaml': configMap('web', 'b') }).load(options)).rejects.toThrow(
    message,
  );
});

test('a Worker needs the name of a cluster from somewhere', async () => {
  await expect(new Repository({ 'a.yaml': configMap('a') }).load({ server, paths: ['.'] })).rejects.toThrow(
    'give --cluster',
  );
});

describe('a changed manifest that no rule maps to a cluster', () => {
  const unmapped = async (files: Record<string, string | null>, cluster?: string) => {
    const input = await new Repository(FILES).commit(files).load({ ...change, cluster });
    expect(input.clusters).toEqual([]);
    return input.rest.objects.map(({ outcome, kind, name, file }) => `${outcome} ${kind} ${name} ${file}`);
  };

  test.each([undefined, 'eu'])('is unknown, with the cluster %s', async (cluster) => {
    expect(await unmapped({ 'stray/old.yaml': configMap('old', 'b') }, cluster)).toEqual([
      'unknown ConfigMap old stray/old.yaml',
    ]);
  });

  test('is unknown when it is deleted', async () => {
    expect(await unmapped({ 'stray/old.yaml': null })).toEqual(['unknown ConfigMap old stray/old.yaml']);
  });

  test('is not rendered', async () => {
    const files = {
      'shop/Chart.yaml': 'name: shop\n',
      'shop/templates/a.yaml': '{{ a }}',
      'site/kustomization.yaml': '{}',
    };
    expect(await unmapped(files)).toEqual([
      'unknown Chart shop shop/Chart.yaml',
      'unknown Kustomization site site/kustomization.yaml',
    ]);
  });

  test('can be excluded, but not by the change itself', async () => {
    expect(await unmapped({ 'docs/example.yaml': configMap('example') })).toEqual([]);
    const loosened = CONFIG.replace('[docs]', '[docs, new]');
    expect(await unmapped({ 'new/a.yaml': configMap('a'), '.fieldgate.yaml': loosened })).toHaveLength(1);
  });
});
