import { execSync } from 'node:child_process';
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../support/cli.ts';
import { configMap, Repository } from '../../support/repository.ts';
import { World } from '../../support/world.ts';

const FILES = {
  '.fieldgate.yaml': 'targets: [{paths: [k8s], deployer: kubectl}]\n',
  'k8s/a.yaml': configMap('a'),
  'k8s/app/kustomization.yaml': 'resources: [b.yaml]\n',
  'k8s/app/b.yaml': configMap('b'),
};

async function unknownIn(repository: Repository) {
  const { objects } = await repository.check(new World());
  return objects.filter(({ outcome }) => outcome === 'unknown').map(({ reason }) => reason);
}

test.each<[string, (repository: Repository) => unknown]>([
  ['deletes the overlay', (repository) => repository.git('rm', '-r', 'k8s/app')],
  ['defines its object again', (repository) => repository.write({ 'k8s/b.yaml': configMap('b') })],
])('without Kustomize, a change that %s is unknown', async (_, change) => {
  const repository = new Repository(FILES);
  change(repository);
  repository.commit();
  const onlyGit = scratchFolder();
  symlinkSync(execSync('command -v git').toString().trim(), join(onlyGit, 'git'));
  vi.stubEnv('PATH', onlyGit);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await unknownIn(repository)).toEqual([expect.stringContaining('needs kustomize or kubectl')]);
});

test('a changed file whose base version git lacks is unknown', async () => {
  const repository = new Repository(FILES).commit({ 'k8s/a.yaml': configMap('a', 'b') });
  const id = repository.git('rev-parse', 'main:k8s/a.yaml').trim();
  rmSync(join(repository.folder, '.git/objects', id.slice(0, 2), id.slice(2)));
  expect(await unknownIn(repository)).toEqual([expect.stringContaining('git does not have the object')]);
});
