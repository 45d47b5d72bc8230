import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { discover } from '../../../action/releases/discover.ts';
import { scratchFolder } from '../../support/cli.ts';
import { gitIn, writeFiles } from '../../support/origin.ts';
import { configMap, Repository } from '../../support/repository.ts';

const BROKEN = 'kind: ConfigMap\nmetadata: [\n';
const FILES = { 'k8s/web.yaml': configMap('web'), 'k8s/two.yaml': `${configMap('one')}---\n${configMap('two')}` };
const NOTHING = { head: [], base: [], untouched: [] };

test('only changed files are read, in both versions', async () => {
  const repository = new Repository({ ...FILES, 'k8s/broken.yaml': BROKEN }).commit({
    'k8s/web.yaml': configMap('web', 'b'),
  });
  const { clusters } = await repository.load({ base: 'main', changedOnly: true });
  expect(clusters).toMatchObject([
    {
      head: [{ manifests: [{ object: { data: { key: 'b' } } }] }],
      base: [{ manifests: [{ object: { data: { key: 'a' } } }] }],
    },
  ]);
});

test('a change without manifests gives nothing', async () => {
  expect(await new Repository(FILES).commit({ 'README.md': 'Hello' }).changes()).toEqual(NOTHING);
});

test('files that are not committed yet count, whatever their names', async () => {
  const repository = new Repository(FILES).write({
    'k8s/web.yaml': configMap('web', 'b'),
    'k8s/né "w".yaml': configMap('new'),
  });
  expect((await repository.changes()).head).toEqual(['new k8s/né "w".yaml', 'web k8s/web.yaml']);
});

test('a named folder that git ignores counts as new', async () => {
  const repository = new Repository({ '.gitignore': 'out\n' }).write({ 'out/a.yaml': configMap('a') });
  expect(await repository.changes({ paths: ['out'] })).toEqual({ ...NOTHING, head: ['a out/a.yaml'] });
});

test('a renamed file is one object on both sides', async () => {
  const repository = new Repository(FILES);
  repository.git('mv', 'k8s/web.yaml', 'k8s/site.yaml');
  expect(await repository.commit().changes()).toEqual({
    head: ['web k8s/site.yaml'],
    base: ['web k8s/web.yaml'],
    untouched: [],
  });
});

test('so is an object that moves between files', async () => {
  const moved = { 'k8s/two.yaml': configMap('two'), 'k8s/web.yaml': `${configMap('web')}---\n${configMap('one')}` };
  expect(await new Repository(FILES).commit(moved).changes()).toEqual({
    head: ['one k8s/web.yaml', 'two k8s/two.yaml', 'web k8s/web.yaml'],
    base: ['one k8s/two.yaml', 'two k8s/two.yaml', 'web k8s/web.yaml'],
    untouched: [],
  });
});

test.each([[['k8s/web.yaml']], [['k8s']], [['k8s/w*.yaml']], [[]]])(
  'a deleted file is found through %j',
  async (paths) => {
    const repository = new Repository(FILES).commit({ 'k8s/web.yaml': null });
    expect(await repository.changes({ paths })).toEqual({ ...NOTHING, base: ['web k8s/web.yaml'] });
  },
);

test('an object that becomes encrypted is not deleted', async () => {
  const repository = new Repository(FILES).commit({ 'k8s/web.yaml': `${configMap('web')}sops: {mac: x}\n` });
  expect(await repository.changes()).toEqual({ head: [], base: ['web k8s/web.yaml'], untouched: ['web k8s/web.yaml'] });
});

describe('another definition in a file that did not change is found', () => {
  test('for a new object', async () => {
    const repository = new Repository({ ...FILES, 'k8s/broken.yaml': `${BROKEN}one` }).commit({
      'k8s/copy.yaml': configMap('one'),
    });
    expect(await repository.changes()).toEqual({
      head: ['one k8s/copy.yaml'],
      base: [],
      untouched: ['one k8s/two.yaml'],
    });
  });

  test('for a removed one, but only among the named paths', async () => {
    const repository = new Repository({
      ...FILES,
      'k8s/copy.yaml': configMap('web'),
      'docs/web.yaml': configMap('web'),
    });
    expect((await repository.commit({ 'k8s/web.yaml': null }).changes({ paths: ['k8s'] })).untouched).toEqual([
      'web k8s/copy.yaml',
    ]);
  });
});

test('without changedOnly, every file has its base', async () => {
  const repository = new Repository(FILES).commit({ 'k8s/web.yaml': null, 'k8s/new.yaml': configMap('new') });
  expect(await repository.list({ paths: ['k8s'], base: 'main' })).toEqual({
    head: ['new k8s/new.yaml', 'one k8s/two.yaml', 'two k8s/two.yaml'],
    base: ['one k8s/two.yaml', 'two k8s/two.yaml', 'web k8s/web.yaml'],
    untouched: [],
  });
});

test('a change behind a link is a change of the linking folder', async () => {
  const repository = new Repository({ 'shared/a.yaml': configMap('a'), 'prod/.keep': '' }, { 'prod/in': '../shared' });
  repository.commit({ 'shared/a.yaml': configMap('a', 'b') });
  expect(await repository.changes({ paths: ['prod'] })).toEqual({
    head: ['a prod/in/a.yaml'],
    base: ['a prod/in/a.yaml'],
    untouched: [],
  });
});

test("files are named from the repository's top, wherever the command runs", async () => {
  const repository = new Repository(FILES).commit({
    'k8s/web.yaml': configMap('web', 'b'),
    'other/x.yaml': configMap('x'),
  });
  expect((await repository.changes({ cwd: join(repository.folder, 'k8s') })).head).toEqual(['web k8s/web.yaml']);
});

test('a repair of a broken file can be checked, and says what is missing', async () => {
  const repository = new Repository({ 'a.yaml': BROKEN }).commit({ 'a.yaml': configMap('a') });
  expect(await repository.changes()).toEqual({ ...NOTHING, head: ['a a.yaml'] });
  expect(repository.notes).toEqual([expect.stringMatching(/^the base version cannot be read.*a\.yaml:2/)]);
});

describe('the base', () => {
  test('is where the change branched off, unless it is exact', async () => {
    const repository = new Repository(FILES);
    repository.git('checkout', '--quiet', 'main');
    repository.commit({ 'k8s/later.yaml': configMap('later') }).git('checkout', '--quiet', 'change');
    expect(await repository.changes()).toEqual(NOTHING);
    expect((await repository.changes({ exactBase: true })).base).toEqual(['later k8s/later.yaml']);
  });

  test.each(['mian', '--all', ''])('must be a commit, unlike %j', async (base) => {
    await expect(new Repository(FILES).changes({ base })).rejects.toThrow(
      `the base "${base}" is no commit of this repository`,
    );
  });

  test('that a shallow clone lacks gets advice', async () => {
    const origin = new Repository(FILES).commit({ 'a.txt': '' });
    const cwd = scratchFolder();
    gitIn(cwd, 'clone', '--quiet', '--depth=1', `file://${origin.folder}`, '.');
    await expect(discover({ cwd, paths: [], base: 'HEAD~1' })).rejects.toThrow('The clone is shallow');
  });

  test('needs a repository', async () => {
    const cwd = scratchFolder();
    writeFiles(cwd, FILES);
    await expect(discover({ cwd, paths: ['k8s'], base: 'main' })).rejects.toThrow('a base needs a git repository');
  });
});
