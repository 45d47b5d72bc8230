import { expect, test } from 'vitest';
import { CHECK_FAILS_ON } from '../../../shared/release/report/gate.ts';
import { verdictOf } from '../../../shared/release/report/verdict.ts';
import { configMap, Repository } from '../../support/repository.ts';
import { World } from '../../support/world.ts';

const RULES = { '.fieldgate.yaml': 'targets: [{paths: [k8s], deployer: kubectl}]\n', 'k8s/a.yaml': configMap('a') };
const long = (first: string, last: string) => `${configMap('b', first)}  c: c\n  d: d\n  e: e\n  last: ${last}\n`;

async function idIn(repository: Repository) {
  const { blocking } = verdictOf(await repository.check(new World()), { command: 'check', failOn: CHECK_FAILS_ON });
  expect(blocking).toHaveLength(1);
  return blocking[0].id;
}

test.each([
  ['a file that no release reads', 'other/b.yaml', ''],
  ['a release that cannot be rendered', 'k8s/b.yaml', '  broken: [\n'],
])('the id of %s outlives a rebase and a comment, but no further edit', async (_, file, fault) => {
  const repository = new Repository({ ...RULES, [file]: long('old', 'old') }).commit({
    [file]: long('old', 'new') + fault,
  });
  const id = await idIn(repository);
  repository.git('checkout', '--quiet', 'main');
  repository.commit({ [file]: long('theirs', 'old') }).git('rebase', '--quiet', 'main', 'change');
  repository
    .commit({ [file]: `# Moved down.\n${long('theirs', 'new')}${fault}` })
    .write({ 'job.log': 'Left by a job' });
  expect(await idIn(repository)).toBe(id);
  expect(await idIn(repository.commit({ [file]: long('theirs', 'newer') + fault }))).not.toBe(id);
});

test("the id of a file tells nothing of a Secret's value in it", async () => {
  const secret = (value: string) =>
    `apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\nstringData:\n  key: ${value}\n`;
  const idOf = (value: string) => idIn(new Repository(RULES).write({ 'other/secret.yaml': secret(value) }));
  expect(await idOf('one')).toBe(await idOf('two'));
});
