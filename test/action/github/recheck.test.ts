import { describe, expect, test } from 'vitest';
import { application } from '../../support/argocd.ts';
import { scratchFolder } from '../../support/cli.ts';
import { type GitHubStandIn, PULL_REQUEST } from '../../support/github.ts';
import { gitIn, Origin, writeFiles } from '../../support/origin.ts';
import { type Job, jobOn, pullRequestJob, runAction } from '../../support/runner.ts';
import {
  BASE,
  CONFLICTING,
  HOT_FIX,
  liveObjects,
  proposing,
  RESOLVED,
  useMirror,
  web,
} from '../../support/storefront.ts';

const mirror = useMirror();
const { inputs } = mirror;

/** A scheduled run of another workflow, on the default branch. */
const scheduled = (github: GitHubStandIn) => jobOn(github, 'schedule', {}, 'main');
const recheck = (github: GitHubStandIn, more = {}, job = scheduled(github)) =>
  runAction(
    job,
    { ...inputs, mode: 'recheck', ...more },
    { GITHUB_WORKFLOW: 'Fieldgate recheck', GITHUB_JOB: 'recheck' },
  );
const states = ({ verdicts }: GitHubStandIn) => verdicts.map(({ state }) => state);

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
  expect(github.verdicts).toMatchObject([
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
  expect(github.verdicts[1]).toMatchObject({
    context: 'Fieldgate / shop',
    state: 'failure',
    description: 'Blocked: 1 conflict · rechecked',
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

test.each([
  ['is pushed to', { head: { sha: 'f'.repeat(40) } }],
  ['gets another base', { base: { ref: 'other' } }],
])('a pull request that %s meanwhile is left to its own check', async (_, moved) => {
  const github = await proposing(CONFLICTING);
  github.open();
  const pushed = { ...github.pulls[0], ...moved };
  const request = new RegExp(`^GET /pulls/${PULL_REQUEST}$`);
  github.faults.push({ request, answer: [200, pushed] });
  expect((await recheck(github)).status).toBe(0);
  expect([github.comments, github.statuses]).toEqual([[], []]);
});

test('a status that cannot be set fails a recheck, and names the permission', async () => {
  const github = await proposing(CONFLICTING);
  github.open();
  const { status, log } = await recheck(github, { 'github-token': 'read-only-token', comment: 'false' });
  expect([status, log]).toEqual([2, expect.stringContaining('`statuses: write`')]);
});

describe('a recheck does not turn a check green', () => {
  test('with other inputs', async () => {
    const github = await proposing(CONFLICTING);
    github.open();
    await runAction(pullRequestJob(github), inputs);
    const { status, summary } = await recheck(github, { 'fail-on': 'none' });
    expect([status, states(github), summary]).toEqual([2, ['failure'], expect.stringContaining('other inputs')]);
    expect(github.writes).toHaveLength(1);
  });

  test('with other rules from outside the repository', async () => {
    const github = await proposing(CONFLICTING);
    github.open();
    const folder = scratchFolder();
    const config = `${folder}/rules.yaml`;
    writeFiles(folder, { 'rules.yaml': 'fail-on: [conflict]\n' });
    await runAction(pullRequestJob(github), { ...inputs, config });
    writeFiles(folder, { 'rules.yaml': 'fail-on: [invalid]\n' });
    const { summary } = await recheck(github, { config });
    expect([states(github), summary]).toEqual([['failure'], expect.stringContaining('other inputs')]);
  });

  test('over fewer clusters', async () => {
    await mirror.sync(
      'empty',
      liveObjects().filter(({ kind }) => kind === 'Service'),
    );
    const github = await proposing(CONFLICTING, { ...BASE, '.fieldgate.yaml': 'clusters: [prod, empty]\n' });
    await runAction(pullRequestJob(github), { ...inputs, cluster: '' });
    github.origin.push('main', { '.fieldgate.yaml': 'clusters: [empty]\n' });
    github.open();
    const { summary } = await recheck(github, { cluster: '' });
    expect([states(github), summary]).toEqual([['failure'], expect.stringContaining('other clusters')]);
  });

  test('that never ran, did not finish or is still running', async () => {
    const github = await proposing(RESOLVED);
    github.open();
    expect((await recheck(github)).summary).toContain('no finished check');
    await runAction(pullRequestJob(github), { ...inputs, token: 'wrong' });
    expect((await recheck(github)).summary).toContain('no finished check');
    github.statuses.push(github.statuses[0]);
    expect((await recheck(github)).summary).toContain('has not finished');
    expect(states(github)).toEqual(['error']);
  });
});

test.each([
  ['renders a folder', { 'web.tpl': 'new' }, { 'out/web.yaml': web('nginx:1.28.0') }, 'out', 'failure'],
  ['breaks a tracked file', RESOLVED, CONFLICTING, 'k8s', 'failure'],
  ['mends a tracked file', CONFLICTING, RESOLVED, 'k8s', 'success'],
])('a check whose earlier step %s is not judged again, and says so', async (_, change, written, target, state) => {
  const rules = { '.gitignore': 'out\n', '.fieldgate.yaml': `targets: [{paths: [${target}]}]\n` };
  const github = await proposing(change, { ...BASE, ...rules });
  github.open();
  const [job, withStep] = [pullRequestJob(github), scheduled(github)];
  for (const { workspace } of [job, withStep]) writeFiles(workspace, written);
  await runAction(job, inputs);
  expect(github.comments[0].body).toContain('no recheck can keep this verdict up to date');
  for (const each of [withStep, scheduled(github)]) expect((await recheck(github, {}, each)).status).toBe(2);
  expect([states(github), github.writes.length]).toEqual([[state], 1]);
});

test.each([
  ['an ignored manifest beside tracked ones', { 'k8s/web.yaml': null }, 'k8s/web.yaml'],
  ['a new manifest', { 'k8s/web.yaml': null }, ''],
  ['an edit of a manifest', {}, ''],
])('%s that an earlier step makes from the change is never passed over', async (_, removed, ignored) => {
  const rules = { '.gitignore': ignored, '.fieldgate.yaml': 'targets: [{paths: [k8s]}]\n' };
  const base = Object.entries({ ...BASE, ...rules }).filter(([name]) => !(name in removed));
  const github = await proposing({ 'image.txt': 'nginx:1.28.0' }, Object.fromEntries(base));
  const jobs = [pullRequestJob(github), pullRequestJob(github, { eventName: 'pull_request_target', ref: 'main' })];
  for (const { workspace } of jobs) writeFiles(workspace, CONFLICTING);
  expect((await runAction(jobs[0], inputs)).summary).toContain('Blocked: 1 conflict');
  expect(await runAction(jobs[1], inputs)).toMatchObject({
    status: 2,
    summary: expect.stringContaining('is not as git holds it'),
  });
});

test.each(['a live release', 'a target'])('what a job leaves around %s does not stop its recheck', async (kind) => {
  const repository = 'https://mirror.example.test/acme/deploy';
  const source = { repoURL: repository, path: 'k8s', targetRevision: 'main' };
  await mirror.sync('littered', [
    ...liveObjects(),
    application('shop', { source }, { uid: 'shop', resourceVersion: '1' }),
  ]);
  const isLive = kind === 'a live release';
  const given = isLive ? { cluster: 'littered', deployer: '', 'field-manager': '', repository } : {};
  const rules = isLive ? {} : { '.fieldgate.yaml': 'targets: [{paths: [k8s]}]\n' };
  const github = await proposing(RESOLVED, { ...BASE, ...rules, '.gitignore': '*.log\ncache\n' });
  github.open();
  const litter = {
    'bin/helm': 'a program',
    'credentials.json': '{}',
    kubeconfig: 'apiVersion: v1\nkind: Config\n',
    'k8s/lint.log': 'fine',
    'k8s/cache/Chart.yaml': 'apiVersion: v2\nname: cached\n',
    'k8s/cache/templates/web.yaml': web(),
  };
  const outside = Object.entries(litter).filter(([name]) => isLive || !name.startsWith('k8s/'));
  const jobs = [pullRequestJob(github), scheduled(github)];
  for (const { workspace } of jobs) writeFiles(workspace, Object.fromEntries(outside));
  await runAction(jobs[0], { ...inputs, ...given });
  expect(github.verdicts).toMatchObject([{ state: 'success', description: expect.stringContaining('scope') }]);
  for (const job of [jobs[1], scheduled(github)])
    expect(await recheck(github, given, job)).toMatchObject({ status: 0, summary: expect.stringContaining('Passed') });
});

test('a submodule that the job has is read at the commit that the pull request gives it', async () => {
  const vendor = new Origin({ 'web.yaml': web(HOT_FIX) });
  const github = await proposing({}, { '.fieldgate.yaml': 'targets: [{paths: [vendor]}]\n' });
  const { origin } = github;
  const local = ['-c', 'protocol.file.allow=always'];
  origin.git('checkout', '--quiet', 'main');
  origin.git(...local, 'submodule', 'add', vendor.folder, 'vendor');
  origin.push('main', {});
  origin.git('branch', '--force', 'change');
  const withSubmodule = (job: Job) => (gitIn(job.workspace, ...local, 'submodule', 'update', '--init'), job);
  const job = withSubmodule(scheduled(github));
  vendor.push('main', { 'web.yaml': web('nginx:1.28.0') });
  origin.git('-C', 'vendor', 'pull', '--quiet');
  origin.push('change', {});
  github.open();
  await recheck(github, {}, job);
  expect(github.verdicts).toMatchObject([{ description: 'Blocked: 1 conflict · rechecked' }]);
  const inner = (...args: string[]) => gitIn(job.workspace, '-C', 'vendor', ...args);
  expect([inner('status', '-s'), inner('worktree', 'list').split('\n').length]).toEqual(['', 1]);
});

test('no pass outlives a wrong input', async () => {
  const github = await proposing(RESOLVED);
  github.open();
  await runAction(pullRequestJob(github), inputs);
  expect((await recheck(github, { 'force-conflicts': 'yes' })).status).toBe(2);
  expect(states(github)).toEqual(['success', 'error']);
});

test('a check, a recheck and a drift run find a release under the address of a mirror', async () => {
  const repository = 'https://mirror.example.test/acme/deploy';
  const source = { repoURL: repository, path: 'k8s', targetRevision: 'main' };
  const metadata = { uid: 'storefront', resourceVersion: '1' };
  await mirror.sync('mirrored', [...liveObjects(), application('storefront', { source }, metadata)]);
  const github = await proposing(CONFLICTING);
  github.open();
  const given = { ...inputs, cluster: 'mirrored', deployer: '', 'field-manager': '', repository };
  await recheck(github, given);
  expect(github.comments[0].body).toMatch(/Application.*storefront/);
  const checked = await runAction(pullRequestJob(github), given);
  const drifted = await runAction(scheduled(github), { ...given, mode: 'drift' });
  for (const { report } of [checked, drifted])
    expect(report.objects).toContainEqual(
      expect.objectContaining({ name: 'web', release: expect.objectContaining({ kind: 'Application' }) }),
    );
});
