import { expect, test } from 'vitest';
import { type GitHubStandIn, PULL_REQUEST } from '../../support/github.ts';
import { jobOn, pullRequestJob, runAction } from '../../support/runner.ts';
import { CONFLICTING, HOT_FIX, liveObjects, proposing, useMirror, web } from '../../support/storefront.ts';

const mirror = useMirror();
const { inputs } = mirror;

/** A scheduled run of another workflow, on the default branch. */
const recheck = (github: GitHubStandIn, more = {}) =>
  runAction(
    jobOn(github, 'schedule', {}, 'main'),
    { ...inputs, mode: 'recheck', ...more },
    { GITHUB_WORKFLOW: 'Fieldgate recheck', GITHUB_JOB: 'recheck' },
  );
const states = ({ statuses }: GitHubStandIn) => statuses.map(({ state }) => state);

test('a hot-fix after a green check turns it red, and undoing the hot-fix turns it green', async () => {
  const shop = { cluster: 'shop' };
  let version = 1_000_000;
  const runWith = (image: string) => {
    const objects = liveObjects();
    const live = objects.find(({ kind, metadata }: any) => kind === 'Deployment' && metadata.name === 'web');
    live.metadata.resourceVersion = String((version += 1));
    live.spec.template.spec.containers[0].image = image;
    return mirror.sync('shop', objects);
  };
  const github = await proposing({ 'k8s/web.yaml': web().replace('replicas: 2', 'replicas: 2\n  minReadySeconds: 9') });
  github.open();
  await runWith('nginx:1.27.0');
  await runAction(pullRequestJob(github), { ...inputs, ...shop });
  expect(github.statuses).toMatchObject([
    { sha: github.origin.sha('change'), context: 'Fieldgate / shop', state: 'success' },
  ]);

  await recheck(github, shop);
  expect([github.writes.length, states(github)]).toEqual([1, ['success']]);

  await runWith(HOT_FIX);
  expect(await recheck(github, shop)).toMatchObject({
    status: 0,
    summary: expect.stringContaining('Blocked: 1 conflict'),
  });
  expect(github.comments).toMatchObject([{ body: expect.stringMatching(/❌ Blocked: 1 conflict[^]*hotfix/) }]);
  expect(github.statuses[1]).toMatchObject({
    context: 'Fieldgate / shop',
    state: 'failure',
    description: 'Blocked: 1 conflict',
    target_url: github.comments[0].html_url,
  });

  await runWith('nginx:1.27.0');
  await recheck(github, shop);
  expect(github.comments).toMatchObject([{ body: expect.stringContaining('✅ Passed') }]);
  expect([github.writes.length, states(github)]).toEqual([3, ['success', 'failure', 'success']]);
});

test('a fork is checked only on request, and the next check takes over the comment', async () => {
  const github = await proposing(CONFLICTING);
  github.open({ from: 'visitor/deploy' });
  expect((await recheck(github)).summary).toContain('from a fork');
  expect([github.comments, github.statuses]).toEqual([[], []]);
  await recheck(github, { forks: 'true' });
  expect(states(github)).toEqual(['failure']);
  await runAction(pullRequestJob(github), inputs);
  expect(github.writes.map((request) => request.split(' ')[0])).toEqual(['POST', 'PATCH']);
});

test("no pass stands when the Worker cannot be read, and another comment's is not the last word", async () => {
  const github = await proposing(CONFLICTING);
  // More pull requests than git follows includes, each of which is read from a folder of its own.
  for (let number = PULL_REQUEST; number < PULL_REQUEST + 6; number += 1) github.open({ number });
  github.add(github.comments, { body: '<!-- fieldgate:check:0123456789abcdef -->\n### ✅ Passed' });
  const { status, summary } = await recheck(github, { token: 'wrong' });
  expect([status, states(github)]).toEqual([2, ['error']]);
  expect(summary.match(/^- .*did not accept the token/gm)).toHaveLength(6);
  expect(github.comments).toMatchObject([{}, { body: expect.stringContaining('Could not finish') }]);
});

test("the next check removes a recheck's comment that stands beside its own", async () => {
  const github = await proposing(CONFLICTING);
  github.open();
  await runAction(pullRequestJob(github), inputs);
  const [own] = github.comments;
  own.body = `${own.body.split('\n')[0]}\n### ✅ Passed`;
  await recheck(github);
  expect(github.comments).toMatchObject([{}, { body: expect.stringContaining('❌ Blocked') }]);
  await runAction(pullRequestJob(github), inputs);
  expect(github.comments).toMatchObject([{ id: own.id, body: expect.stringContaining('❌ Blocked') }]);
});

test('a pull request that is pushed to meanwhile is left to its own check', async () => {
  const github = await proposing(CONFLICTING);
  github.open();
  const pushed = { state: 'open', head: { sha: 'f'.repeat(40) } };
  const request = new RegExp(`^GET /pulls/${PULL_REQUEST}$`);
  github.faults.push({ request, answer: [200, github.pulls[0]] }, { request, answer: [200, pushed] });
  expect((await recheck(github)).status).toBe(0);
  expect([github.comments, github.statuses]).toEqual([[], []]);
});

test('a status that cannot be set fails a recheck, and names the permission', async () => {
  const github = await proposing(CONFLICTING);
  github.open();
  const { status, log } = await recheck(github, { 'github-token': 'read-only-token', comment: 'false' });
  expect([status, log]).toEqual([2, expect.stringContaining('`statuses: write`')]);
});
