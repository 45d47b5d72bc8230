import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { discover } from '../../../action/releases/discover.ts';
import { scratchFolder } from '../../support/cli.ts';
import { writeFiles } from '../../support/origin.ts';
import { configMap, Repository } from '../../support/repository.ts';

const FILES = {
  'k8s/a.yaml': configMap('a'),
  'k8s/deep/b.YML': configMap('b'),
  'k8s/deep/c.json': '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}',
  'k8s/d.txt': configMap('d'),
  'k8s/node_modules/e.yaml': configMap('e'),
  'other/[f].yaml': configMap('f'),
};
const SOPS = 'apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata:\n  a: ENC[AES256_GCM,data:x]\nsops: {mac: x}\n';

test.each([
  [['k8s'], ['a k8s/a.yaml', 'b k8s/deep/b.YML', 'c k8s/deep/c.json']],
  [
    ['./k8s/deep/', 'k8s/deep/c.json'],
    ['b k8s/deep/b.YML', 'c k8s/deep/c.json'],
  ],
  [['k8s/d.txt'], ['d k8s/d.txt']],
  [['k8s/*.yaml'], ['a k8s/a.yaml']],
  [['**/*.{json,YML}'], ['b k8s/deep/b.YML', 'c k8s/deep/c.json']],
  [['*/deep'], ['b k8s/deep/b.YML', 'c k8s/deep/c.json']],
  [['other/[f].yaml'], ['f other/[f].yaml']],
])('the paths %j', async (paths, expected) => {
  expect((await new Repository(FILES).list({ paths })).head).toEqual(expected);
});

test('a file outside any repository keeps the name that it was given', async () => {
  const folder = scratchFolder();
  writeFiles(folder, FILES);
  const { clusters } = await discover({ cwd: scratchFolder(), paths: [join(folder, 'k8s/a.yaml')] });
  expect(clusters[0]!.head[0]!.manifests).toMatchObject([{ file: join(folder, 'k8s/a.yaml'), line: 1 }]);
});

test('other YAML is skipped and counted, but not the configuration or the dump', async () => {
  const repository = new Repository({
    'a.yaml': configMap('a'),
    '.fieldgate.yaml': 'namespace: shop\n',
    '.github/workflows/ci.yml': 'on: push\njobs: {}\n',
    'empty.yaml': '---\n# nothing\n',
    'live.json': FILES['k8s/deep/c.json'],
    'secret.yaml': SOPS,
    'template.yaml': 'a: {{ b }}\n',
    'tsconfig.json': '{\n  // why\n  "a": [1] /* b */\n}',
  });
  const { rest, clusters } = await repository.load({ paths: ['.'], live: 'live.json' });
  expect(clusters[0]!.head[0]!.manifests).toHaveLength(1);
  expect(Object.fromEntries(rest.skippedFiles!.map(({ file, reason }) => [file, reason]))).toEqual({
    '.github/workflows/ci.yml': 'not a manifest',
    'empty.yaml': 'empty',
    'secret.yaml': 'encrypted with SOPS',
    'template.yaml': 'not a manifest',
    'tsconfig.json': 'not a manifest',
  });
});

describe('finding nothing is no pass', () => {
  test.each([
    [['k9s'], 'k9s: no such file or folder'],
    [['k8s', 'k8s/*.yml'], 'k8s/*.yml: no file fits this pattern'],
    [['k8s/a.yaml/b'], 'k8s/a.yaml/b: no such file or folder'],
    [['out.yaml'], 'found no manifests in out.yaml; skipped 1 file, such as out.yaml (empty)'],
    [[''], 'a path is empty'],
    [[], 'no manifests were named'],
  ])('%j', async (paths, message) => {
    await expect(new Repository({ ...FILES, 'out.yaml': '' }).load({ paths })).rejects.toThrow(message);
  });

  test('a misspelt path is refused even when only changes are checked', async () => {
    await expect(new Repository(FILES).changes({ paths: ['k8s/**/*.yamll'] })).rejects.toThrow('no file fits');
  });

  test('encrypted files alone are no mistake', async () => {
    expect((await new Repository({ 's.yaml': SOPS }).load({ paths: ['s.yaml'] })).rest.skippedFiles).toHaveLength(1);
  });
});

describe('symbolic links', () => {
  test('are followed within the repository, and a loop ends', async () => {
    const repository = new Repository(
      { 'shared/a.yaml': configMap('a'), 'prod/.keep': '' },
      { 'prod/in': '../shared', 'prod/loop': '.' },
    );
    expect((await repository.list({ paths: ['prod'] })).head).toEqual(['a prod/in/a.yaml']);
  });

  test('are not followed out of it, or into .git', async () => {
    const outside = scratchFolder();
    writeFiles(outside, { 'a.yaml': configMap('private') });
    const links = { 'out.yaml': join(outside, 'a.yaml'), 'git.yaml': '.git/config', folder: outside };
    const repository = new Repository({}, links);
    for (const path of ['out.yaml', 'git.yaml', 'folder/a.yaml']) {
      await expect(repository.load({ paths: [path] })).rejects.toThrow(
        `${path}: a symbolic link leads out of the tree`,
      );
    }
  });
});
