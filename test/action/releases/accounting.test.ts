import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { gitIn } from '../../support/origin.ts';
import { configMap, Repository } from '../../support/repository.ts';
import { core, World } from '../../support/world.ts';

const TARGET = { '.fieldgate.yaml': 'targets: [{paths: [k8s], deployer: kubectl}]\n', 'k8s/a.yaml': configMap('a') };
const map = (name: string, value = 'a') => core('ConfigMap', name, { data: { key: value } });
const live = () => new World().apply(map('a'), 'kubectl');
const outcomes = ({ objects }) => objects.map(({ outcome, name, file }) => `${outcome} ${name} ${file}`);

describe('a changed file under a target that yields no object', () => {
  const check = (file: string, text: string) => new Repository(TARGET).commit({ [file]: text }).check(live());

  test.each([
    ['k8s/values.yaml', 'replicas: 3\n'],
    ['k8s/web.jsonnet', '{}'],
    ['k8s/web.yaml.j2', '{{ web }}'],
    ['k8s/web', configMap('web')],
  ])('%s is unknown', async (file, text) => {
    expect(outcomes(await check(file, text))).toEqual([`unknown  ${file}`]);
  });

  test('is named as not checked if it is of another sort', async () => {
    expect(await check('k8s/deploy.sh', 'true')).toMatchObject({ objects: [], unchecked: [{ code: 'file-unread' }] });
  });

  test.each(['k8s/README.md', 'k8s/OWNERS', 'k8s/.yamllint.yaml', 'other/tasks.yaml'])(
    '%s is no manifest',
    async (file) => {
      expect(await check(file, 'a: b\n')).toMatchObject({ objects: [], unchecked: [] });
    },
  );
});

describe("a target's other files", () => {
  test('are deployed with a changed one, in the order of kubectl', async () => {
    const inFresh = configMap('c').replace('name: c', 'name: c\n  namespace: fresh');
    const namespace = 'apiVersion: v1\nkind: Namespace\nmetadata: {name: fresh}\n';
    const report = await new Repository({ ...TARGET, 'k8s/b.yaml': inFresh })
      .commit({ 'k8s/b/z.yaml': namespace })
      .check(live());
    expect(outcomes(report)).toEqual(['create fresh k8s/b/z.yaml', 'create c k8s/b.yaml']);
  });

  test('do not stop the check if they are broken', async () => {
    const repository = new Repository({ ...TARGET, 'k8s/broken.yaml': 'kind: [' }).commit({
      'k8s/a.yaml': configMap('a', 'b'),
    });
    expect(await repository.check(live())).toMatchObject({
      summary: { objects: 1, update: 1 },
      unchecked: [{ code: 'file-unread' }],
    });
  });
});

test.each([
  ['k8s/b.yaml', 'kind: ['],
  ['k8s/app/kustomization.yaml', 'resources: [../../../outside.yaml]'],
])('a broken %s under a target is one finding, and the rest is still checked', async (file, text) => {
  const repository = new Repository(TARGET).commit({ [file]: text, 'k8s/a.yaml': configMap('a', 'b') });
  expect(outcomes(await repository.check(live())).sort()).toEqual([`invalid k8s ${file}`, 'update a k8s/a.yaml']);
});

test('a link that is repointed further along the way changes the manifest', async () => {
  const files = { ...TARGET, 'v1/b.yaml': configMap('b'), 'v2/b.yaml': configMap('b', 'new') };
  const repository = new Repository(files, { current: 'v1', 'k8s/b.yaml': '../current/b.yaml' });
  rmSync(join(repository.folder, 'current'));
  repository.link({ current: 'v2' }).commit();
  const report = await repository.check(live().apply(map('b'), 'kubectl'), { paths: ['k8s'] });
  expect(outcomes(report)).toEqual(['update b k8s/b.yaml']);
});

describe('a submodule under a target', () => {
  function bumped() {
    const inner = new Repository({ 'old.yaml': configMap('old') }).commit({
      'old.yaml': null,
      'new.yaml': configMap('new'),
    });
    const repository = new Repository(TARGET);
    const vendor = join(repository.folder, 'k8s/vendor');
    repository.git(
      '-c',
      'protocol.file.allow=always',
      'submodule',
      'add',
      '--quiet',
      '-b',
      'main',
      inner.folder,
      'k8s/vendor',
    );
    repository.commit().git('branch', '--force', 'main');
    gitIn(vendor, 'checkout', '--quiet', inner.git('rev-parse', 'change'));
    return { repository: repository.commit(), vendor, world: live().apply(map('old'), 'kubectl') };
  }

  test('is compared file by file when it is checked out', async () => {
    const { repository, world } = bumped();
    const report = await repository.check(world);
    expect(outcomes(report)).toEqual(['create new k8s/vendor/new.yaml', 'unchanged old k8s/vendor/old.yaml']);
    expect(report.objects[1]?.warnings).toMatchObject([{ code: 'orphaned' }]);
  });

  test('is unknown when its files are still those of the base, or are not there', async () => {
    const { repository, vendor, world } = bumped();
    gitIn(vendor, 'checkout', '--quiet', 'main');
    expect(outcomes(await repository.check(world))).toEqual(['unknown k8s k8s/vendor']);
    repository.git('submodule', 'deinit', '--quiet', '--force', '--all');
    expect(outcomes(await repository.check(world))).toEqual(['unknown k8s k8s/vendor']);

    repository.git('branch', '--force', 'main');
    const report = await repository.write({ 'k8s/a.yaml': configMap('a', 'b') }).check(world);
    expect(report).toMatchObject({ summary: { objects: 1, update: 1 }, unchecked: [{ code: 'file-unread' }] });
  });
});

describe('a target that the change adds', () => {
  const adding = (target: string, files = {}) =>
    new Repository({ ...TARGET, 'more/b.yaml': configMap('b') }).commit({
      '.fieldgate.yaml': `targets: [${target}, {paths: [k8s], deployer: kubectl}]\n`,
      ...files,
    });

  test('deploys paths that nothing covered, but under the rules of the base', async () => {
    const world = live().apply(map('b', 'hot'), 'oncall');
    const report = await adding('{paths: [more], deployer: kubectl, ignore: [{reason: mine}]}').check(world);
    expect(outcomes(report)).toEqual(['conflict b more/b.yaml']);
  });

  test('cannot take over a path of the base', async () => {
    const repository = adding('{paths: [k8s/a.yaml], namespace: other}', { 'k8s/a.yaml': configMap('a', 'b') });
    expect((await repository.check(live())).objects).toMatchObject([{ namespace: 'default', outcome: 'update' }]);
  });

  test('is named if it goes to a cluster that is not checked', async () => {
    const report = await adding('{paths: [more], clusters: [elsewhere]}').check(live(), { cluster: 'prod' });
    expect(report).toMatchObject({ objects: [], unchecked: [{ code: 'other-cluster' }] });
  });
});
