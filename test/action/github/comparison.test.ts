import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run } from '../../support/cli.ts';
import { gitIn, writeFiles } from '../../support/origin.ts';
import { type Job, jobOn, pullRequestJob, runAction } from '../../support/runner.ts';
import { BASE, CONFLICTING, LIVE_FILE, proposing, QUEUE, RESOLVED, useMirror, web } from '../../support/storefront.ts';

const { inputs } = useMirror();

const WEB_ONLY = ['k8s/web.yaml Deployment conflict', 'k8s/web.yaml Service unchanged'];
const OTHERS_CHANGE = { 'k8s/queue.yaml': QUEUE.replace('7.4.0', '7.4.1') };
const manyFiles = () => Object.fromEntries(Array.from({ length: 3001 }, (_, i) => [`a/${i}.txt`, 'text']));

async function checked(job: Job, more = {}) {
  const { report, log } = await runAction(job, { ...inputs, ...more });
  expect(report, log).toBeDefined();
  return report.objects.map(({ file, kind, outcome }) => `${file} ${kind} ${outcome}`);
}

describe("only the pull request's own change is checked, although its base has moved on", () => {
  test.each([
    ['the merge commit alone', {}],
    ['the head commit alone', { ref: 'change' }],
    ['the base branch, on pull_request_target', { ref: 'main', eventName: 'pull_request_target' }],
  ])('in a checkout of %s', async (_, checkout) => {
    const github = await proposing(CONFLICTING);
    github.origin.push('main', OTHERS_CHANGE);
    const job = pullRequestJob(github, checkout);
    const state = () =>
      ['rev-parse HEAD', 'status -s', 'worktree list', 'config --local -l'].map((command) =>
        gitIn(job.workspace, ...command.split(' ')),
      );
    const before = state();
    expect(await checked(job)).toEqual(WEB_ONLY);
    expect(state()).toEqual(before);
  });

  test('in a full clone of the head, which stays full', async () => {
    const github = await proposing(CONFLICTING);
    github.origin.push('main', OTHERS_CHANGE);
    const job = pullRequestJob(github, { ref: 'change', depth: 0 });
    expect(await checked(job)).toEqual(WEB_ONLY);
    expect(gitIn(job.workspace, 'rev-parse', '--is-shallow-repository')).toBe('false');
  });

  test('when the event names an older base than the one that was merged', async () => {
    const github = await proposing(CONFLICTING);
    const base = github.origin.sha('main');
    github.origin.push('main', OTHERS_CHANGE);
    expect(await checked(pullRequestJob(github, { base }))).toEqual(WEB_ONLY);
  });
});

test.each([
  ['pull_request', undefined],
  ['pull_request_target', 'main'],
])('on %s, a checkout that another user owns is read, as in a container job', async (eventName, ref) => {
  const job = pullRequestJob(await proposing(CONFLICTING), { eventName, ref });
  // Git's own switch for this, since only root can give a folder away.
  const env = { GIT_TEST_ASSUME_DIFFERENT_OWNER: '1' };
  expect((await run('git', ['status'], { cwd: job.workspace, env })).stderr).toContain('dubious ownership');
  const { report, log } = await runAction(job, inputs, env);
  expect(report?.objects, log).toHaveLength(WEB_ONLY.length);
});

test('on pull_request_target, a merge commit that lags behind the last push is not believed', async () => {
  const github = await proposing({ 'README.md': 'Harmless' });
  const stale = github.origin.merge('refs/stale');
  github.origin.push('change', CONFLICTING);
  const job = pullRequestJob(github, { ref: 'main', eventName: 'pull_request_target' });
  github.origin.git('update-ref', 'refs/pull/7/merge', stale);
  expect(await checked(job, { paths: join(job.workspace, 'k8s') })).toEqual(WEB_ONLY);
});

test('a branch cut from an old commit is held to the rules that its base has now', async () => {
  const github = await proposing(CONFLICTING, { ...BASE, '.fieldgate.yaml': 'fail-on: none\n' });
  github.origin.push('main', { '.fieldgate.yaml': 'fail-on: conflict\n' });
  expect((await runAction(pullRequestJob(github, { ref: 'change' }), inputs)).status).toBe(1);
});

test('a renamed file is no deletion, and a removed one is, linked at the base', async () => {
  const github = await proposing(
    { 'k8s/web.yaml': null, 'k8s/front end.yaml': web('nginx:1.28.0'), 'k8s/queue.yaml': null },
    { ...BASE, '.fieldgate.yaml': 'prune: true\n' },
  );
  expect((await checked(pullRequestJob(github))).toSorted()).toEqual([
    'k8s/front end.yaml Deployment conflict',
    'k8s/front end.yaml Service unchanged',
    'k8s/queue.yaml Deployment delete',
  ]);
  expect(github.comments[0].body).toContain('/k8s/front%20end.yaml#L16');
  expect(github.comments[0].body).toContain(`/blob/${github.origin.sha('main')}/k8s/queue.yaml)`);
});

test('a manifest behind more than 3,000 other changed files is found', async () => {
  const github = await proposing({ ...manyFiles(), ...CONFLICTING });
  expect(await checked(pullRequestJob(github))).toEqual(WEB_ONLY);
});

describe('a base that cannot be fetched blocks', () => {
  test.each([
    ['pull_request', 'refs/pull/7/merge'],
    ['pull_request', 'change'],
    ['pull_request_target', 'main'],
  ])('on %s with %s checked out, and the comment says what to do', async (eventName, ref) => {
    const github = await proposing(RESOLVED);
    github.servesGit = false;
    expect((await runAction(pullRequestJob(github, { eventName, ref }), inputs)).status).toBe(2);
    expect(github.comments).toMatchObject([{ body: expect.stringMatching(/could not fetch.*fetch-depth: 0/) }]);
    expect(github.verdicts).toMatchObject([{ state: 'error' }]);
  });

  test.each([
    ['push', { before: 'f'.repeat(40) }, 'the commit before the push'],
    ['push', { before: '0'.repeat(40), repository: { default_branch: 'main' } }, 'the branch main'],
    ['workflow_dispatch', { repository: { default_branch: 'main' } }, 'the branch main'],
    ['pull_request', {}, 'does not say which change'],
  ])('on %s with %j', async (eventName, event, message) => {
    const github = await proposing(RESOLVED);
    github.servesGit = false;
    const { status, log } = await runAction(jobOn(github, eventName, event, 'change'), { ...inputs, paths: 'k8s' });
    expect([status, log]).toEqual([2, expect.stringContaining(message)]);
  });
});

test('a stacked pull request that gets another base has no pass there, and its old merge commit is not believed', async () => {
  const github = await proposing(CONFLICTING);
  const { origin } = github;
  origin.git('branch', 'first', 'change');
  origin.push('change', { 'README.md': 'Harmless' });
  origin.git('checkout', '--quiet', '--detach', 'first');
  origin.git('merge', '--quiet', '--no-ff', '--message=Merge', 'change');
  origin.git('update-ref', 'refs/stacked', 'HEAD');
  const stacked = pullRequestJob(github, { ref: 'refs/stacked', into: 'first', base: origin.sha('first') });
  await runAction(stacked, inputs);
  expect(await checked(pullRequestJob(github, { ref: 'refs/stacked' }))).toEqual(WEB_ONLY);
  expect(github.verdicts).toMatchObject([
    { sha: origin.sha('change'), context: 'Fieldgate / prod (into first)', state: 'success' },
    { sha: origin.sha('change'), context: 'Fieldgate / prod', state: 'failure' },
  ]);
});

test('a workflow that is started on a branch checks everything, and sees what the branch deletes', async () => {
  const github = await proposing({ 'k8s/web.yaml': null }, { ...BASE, '.fieldgate.yaml': 'prune: true\n' });
  const job = jobOn(github, 'workflow_dispatch', { repository: { default_branch: 'main' } }, 'change');
  expect((await checked(job, { paths: 'k8s' })).toSorted()).toEqual([
    'k8s/queue.yaml Deployment unchanged',
    'k8s/web.yaml Deployment delete',
    'k8s/web.yaml Service delete',
  ]);
});

test('on pull_request_target, a folder that an earlier step rendered from the base gives no pass', async () => {
  const rules = { '.gitignore': 'out\n', '.fieldgate.yaml': 'targets: [{paths: [out]}]\n' };
  const github = await proposing({ 'web.tpl': web('nginx:1.28.0') }, rules);
  const job = pullRequestJob(github, { ref: 'main', eventName: 'pull_request_target' });
  writeFiles(job.workspace, { 'out/web.yaml': web() });
  expect((await runAction(job, inputs)).status).toBe(2);
  expect(github.comments[0].body).toContain('out is not as git holds it');
});

test('a merge group is checked against its base, with a status and no comment', async () => {
  const github = await proposing(CONFLICTING);
  const merge_group = { base_sha: github.origin.sha('main'), head_sha: github.origin.merge('refs/heads/queue') };
  expect(await checked(jobOn(github, 'merge_group', { merge_group }, 'queue'))).toEqual(WEB_ONLY);
  expect(github.requests).toEqual(Array(2).fill(`POST /statuses/${merge_group.head_sha}`));
});

test('a push is checked against the commit before it, and a new branch against the default one', async () => {
  const github = await proposing(CONFLICTING);
  expect(await checked(jobOn(github, 'push', { before: github.origin.sha('main') }, 'change'))).toEqual(WEB_ONLY);
  github.origin.push('main', OTHERS_CHANGE);
  const event = { before: '0'.repeat(40), repository: { default_branch: 'main' } };
  expect(await checked(jobOn(github, 'push', event, 'change'))).toEqual(WEB_ONLY);
});

test("an event with no change checks everything, and names files from the repository's top", async () => {
  const github = await proposing(CONFLICTING);
  const job = jobOn(github, 'workflow_dispatch', {}, 'change');
  expect(await checked(job, { 'working-directory': 'k8s', paths: 'queue.yaml\n web.yaml\n' })).toEqual([
    'k8s/queue.yaml Deployment unchanged',
    ...WEB_ONLY,
  ]);
});

test('a dump that an earlier step wrote into the checkout is live data, and no manifest', async () => {
  const job = pullRequestJob(await proposing(CONFLICTING));
  writeFiles(job.workspace, { 'live.json': readFileSync(LIVE_FILE, 'utf8') });
  expect(await checked(job, { server: '', token: '', live: 'live.json' })).toEqual(WEB_ONLY);
  expect(job.github.verdicts[0].description).toContain(' · scope ');
});

test('manifests that an earlier step rendered are checked', async () => {
  const job = pullRequestJob(await proposing({ '.gitignore': 'out\n' }));
  writeFiles(job.workspace, { 'out/web.yaml': web('nginx:1.28.0') });
  expect(await checked(job, { paths: 'out' })).toContain('out/web.yaml Deployment conflict');
});
