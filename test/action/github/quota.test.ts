import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { type GitHubStandIn, PULL_REQUEST } from '../../support/github.ts';
import { jobOn, pullRequestJob, runAction } from '../../support/runner.ts';
import { CONFLICTING, LIVE_FILE, proposing } from '../../support/storefront.ts';

const inputs = { live: LIVE_FILE, complete: 'true', deployer: 'ssa', 'field-manager': 'ci' };
const OPEN = 300;

/** Each pull request has commits of its own, the verdict of a real check, and an acceptance. */
async function crowded() {
  const github = await proposing(CONFLICTING);
  const { origin } = github;
  github.open();
  const { report } = await runAction(pullRequestJob(github), inputs);
  github.permissions.maintainer = 'write';
  const accept = (pull: number) =>
    github.add(github.comments, {
      pull,
      body: `/fieldgate accept ${report.blocking[0].id} known`,
      user: { login: 'maintainer', type: 'User' },
    });
  accept(PULL_REQUEST);
  await runAction(pullRequestJob(github), inputs);
  const [[pull], [comment], status] = [github.pulls, github.comments, github.statuses.at(-1)];

  const numbers = Array.from({ length: OPEN - 1 }, (_, index) => PULL_REQUEST + index + 1);
  const [main, tree] = [origin.sha('main'), origin.sha('change^{tree}')];
  const commit = (ref: string, parents: string) =>
    `commit ${ref}\nmark :${ref.endsWith('head') ? 1 : 2}\ncommitter t <t@example.com> 0 +0000\ndata <<.\n${ref}\n.\n${parents}\nM 040000 ${tree} ""\n\n`;
  const input = numbers
    .map(
      (number) =>
        commit(`refs/pull/${number}/head`, `from ${main}`) +
        commit(`refs/pull/${number}/merge`, `from ${main}\nmerge :1`),
    )
    .join('');
  execFileSync('git', ['fast-import', '--quiet'], { cwd: origin.folder, input });
  const heads = origin.git('rev-parse', ...numbers.map((number) => `refs/pull/${number}/head`)).split('\n');
  for (const [index, number] of numbers.entries()) {
    github.pulls.push({ ...pull, number, head: { ...pull.head, sha: heads[index] } });
    github.statuses.push({ ...status, sha: heads[index] });
    github.add(github.comments, { pull: number, body: comment.body });
    accept(number);
  }
  github.requests.length = 0;
  github.remaining = 1000;
  return github;
}

const recheck = (github: GitHubStandIn, more = {}) =>
  runAction(jobOn(github, 'schedule', {}, 'main'), { ...inputs, mode: 'recheck', ...more });

test('a recheck of 300 pull requests whose verdicts hold makes ten requests', { timeout: 600_000 }, async () => {
  const github = await crowded();
  const { status, summary } = await recheck(github);
  expect([status, summary.match(/Passed, with 1 accepted finding/g)?.length]).toEqual([0, OPEN]);
  // Four runs an hour in each job of a matrix of ten thus make 400.
  expect(github.requests).toEqual([
    ...Array(3).fill('GET /pulls'),
    ...Array(6).fill('POST /graphql'),
    'GET /collaborators/maintainer/permission',
  ]);
});

test('when all 300 verdicts change, every pass is taken back, and checks can still set their status', async () => {
  const github = await crowded();
  const broken = { 'force-conflicts': 'perhaps' };
  await recheck(github, broken);
  expect(new Set(github.statuses.filter(({ state }) => state === 'error').map(({ sha }) => sha)).size).toBe(OPEN);
  const { log } = await recheck(github, { ...broken, key: 'another job' });
  expect(log).toContain('kept for the checks');
  expect(github.remaining).toBeGreaterThan(240);
  expect((await runAction(pullRequestJob(github), inputs)).status).toBe(0);
  expect(github.statuses.at(-1)).toMatchObject({ state: 'success' });
});

test('a recheck takes no pass back with the requests that are kept for the checks', async () => {
  const github = await crowded();
  github.remaining = 260;
  expect((await recheck(github, { 'force-conflicts': 'perhaps' })).status).toBe(2);
  expect(github.statuses.filter(({ state }) => state === 'error')).toHaveLength(8);
  expect(github.remaining).toBe(249);
});
