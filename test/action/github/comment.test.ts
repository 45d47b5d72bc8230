import { describe, expect, test } from 'vitest';
import { ACTIONS_BOT } from '../../support/github.ts';
import { pullRequestJob, runAction } from '../../support/runner.ts';
import {
  BASE,
  CONFLICTING,
  HOT_FIX,
  IMAGE,
  liveObjects,
  proposing,
  RESOLVED,
  useMirror,
  web,
} from '../../support/storefront.ts';
import { webhookConfiguration } from '../../support/webhook-server.ts';

const mirror = useMirror();
const { inputs } = mirror;

test('a conflict fails the step, and reaches the comment, the annotations, the summary and the outputs', async () => {
  const github = await proposing(CONFLICTING);
  const job = pullRequestJob(github);
  const { status, commands, summary, outputs, report } = await runAction(job, inputs);

  expect(status).toBe(1);
  expect(github.comments).toHaveLength(1);
  const [{ body, html_url }] = github.comments;
  for (const text of [body, summary]) {
    for (const part of ['❌ Blocked: 1 conflict', IMAGE, 'kubectl-set', HOT_FIX, 'nginx:1.28.0', '**Fix:**', 'drift']) {
      expect(text).toContain(part);
    }
    expect(text).toContain(`[\`k8s/web.yaml:16\`](${github.url}/acme/deploy/blob/${job.sha}/k8s/web.yaml#L16)`);
    expect(text).toContain(`(${inputs.server}/ui#/clusters/prod/objects/apps/Deployment/storefront/web)`);
  }
  expect(commands.filter(({ name }) => name === 'error')).toMatchObject([
    { file: 'k8s/web.yaml', line: '16', message: expect.stringContaining('owner: kubectl-set') },
  ]);
  expect(outputs).toMatchObject({ result: 'failed', conflicts: '1', drift: '1', unknown: '0', url: html_url });
  expect(report.objects.map(({ kind, outcome }) => `${kind} ${outcome}`)).toEqual([
    'Deployment conflict',
    'Service unchanged',
  ]);
  expect(github.requests).toEqual([
    `POST /statuses/${github.origin.sha('change')}`,
    'GET /issues/7/comments',
    'POST /issues/7/comments',
    `POST /statuses/${github.origin.sha('change')}`,
  ]);
  expect(github.statuses).toMatchObject([
    { context: 'Fieldgate / prod', state: 'pending' },
    { context: 'Fieldgate / prod', state: 'failure', target_url: html_url },
  ]);
});

test('later pushes edit the one comment, which turns green, and stays true once no manifest is touched', async () => {
  const github = await proposing(CONFLICTING);
  await runAction(pullRequestJob(github), inputs);
  github.origin.push('change', RESOLVED);
  expect(await runAction(pullRequestJob(github), inputs)).toMatchObject({ status: 0, outputs: { result: 'passed' } });
  expect(github.comments).toMatchObject([{ body: expect.stringContaining('✅ Passed') }]);
  github.origin.push('change', BASE);
  await runAction(pullRequestJob(github), inputs);
  expect(github.comments).toMatchObject([{ body: expect.stringContaining('no object was checked') }]);
});

test('a pull request that touches no manifest gets no comment, and needs no token for the Worker', async () => {
  const github = await proposing({ 'README.md': 'Hello', '.github/workflows/ci.yml': 'on: push\njobs: {}\n' });
  expect((await runAction(pullRequestJob(github), { ...inputs, token: '' })).status).toBe(0);
  expect(github.writes).toEqual([]);
});

test('fail-on decides the result and the level of annotations, and never hides the finding', async () => {
  const github = await proposing(CONFLICTING);
  const { status, commands } = await runAction(pullRequestJob(github), { ...inputs, 'fail-on': 'none' });
  expect(status).toBe(0);
  expect(new Set(commands.map(({ name }) => name))).toEqual(new Set(['warning']));
  expect(github.comments[0].body).toContain('⚠️ Passed, with 1 conflict');
});

test("the rules are the base commit's, and clusters with the same result share an entry", async () => {
  await mirror.sync('staging', liveObjects());
  const rules = 'clusters: [prod, staging]\ndeployer: ssa\nfield-manager: ci\n';
  const github = await proposing(
    { ...CONFLICTING, '.fieldgate.yaml': `${rules}fail-on: none\n` },
    { ...BASE, '.fieldgate.yaml': rules },
  );
  const { status } = await runAction(pullRequestJob(github), { server: inputs.server, token: inputs.token });
  expect(status).toBe(1);
  expect(github.comments[0].body).toContain('Blocked: 2 conflicts');
  expect(github.comments[0].body.split('**Conflict**')).toHaveLength(2);
  expect(github.comments[0].body).toContain('edits the configuration');
});

describe('its own comment', () => {
  test('is found on a later page, behind copies that other authors made of its marker', async () => {
    const github = await proposing(CONFLICTING);
    const job = pullRequestJob(github);
    await runAction(job, inputs);
    const own = github.comments.pop()!;
    github.add(github.comments, { body: own.body, user: { login: 'visitor', type: 'User' } });
    github.add(github.comments, { body: own.body, user: { login: 'other-app[bot]', type: 'Bot' } });
    github.add(github.comments, { body: `> ${own.body}`, user: ACTIONS_BOT });
    for (let i = 0; i < 200; i += 1) github.add(github.comments, { body: 'Looks good' });
    github.comments.push(own);
    await runAction(job, inputs);
    expect(github.writes.slice(1)).toEqual([`PATCH /issues/comments/${own.id}`]);
  });

  test.each(['personal-token', 'app-token'])('is found when a %s wrote it', async (token) => {
    const github = await proposing(CONFLICTING);
    const job = pullRequestJob(github);
    for (let i = 0; i < 2; i += 1) await runAction(job, { ...inputs, 'github-token': token });
    expect(github.writes).toEqual(['POST /issues/7/comments', `PATCH /issues/comments/${github.comments[0].id}`]);
  });

  test('is one for each job, step, matrix entry and key', async () => {
    const github = await proposing(CONFLICTING);
    const job = pullRequestJob(github);
    await runAction(job, inputs);
    await runAction(job, inputs, { GITHUB_JOB: 'other' });
    await runAction(job, inputs, { GITHUB_ACTION: '__fieldgate_2' });
    await runAction(job, { ...inputs, matrix: '{"app":"web"}' });
    await runAction(job, { ...inputs, key: 'shop -->' });
    await runAction(job, { ...inputs, key: 'shop -->' }, { GITHUB_JOB: 'renamed' });
    expect(github.writes.map((request) => request.split(' ')[0])).toEqual([...Array(5).fill('POST'), 'PATCH']);
  });
});

test('a large report keeps what blocks, fits a comment, and links to the whole summary', async () => {
  const map = (i: number) =>
    `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"größe-${i}","namespace":"storefront"}}`;
  const github = await proposing({
    ...CONFLICTING,
    'k8s/a.yaml': Array.from({ length: 600 }, (_, i) => map(i)).join('\n---\n'),
  });
  const { summary, commands } = await runAction(pullRequestJob(github), inputs);
  const [{ body }] = github.comments;
  expect(body).toContain(`[full summary](${github.url}/acme/deploy/actions/runs/42)`);
  expect(body).toContain(HOT_FIX);
  expect(body).toContain('größe-599`');
  expect(body).not.toContain('größe-599"');
  expect(summary).toContain('größe-599"');
  expect(commands.filter(({ name }) => name === 'error')).toHaveLength(10);
});

test.each([
  ['the repository itself', undefined, 'is connected for this cluster'],
  ['a fork', 'visitor/deploy', 'turn on --ask-webhooks'],
])('ask-webhooks sends questions only for a branch of its own: %s', async (_, from, reason) => {
  const judge = webhookConfiguration('Validating', 'judge', ['deployments'], {
    clientConfig: { url: 'https://judge' },
  });
  await mirror.sync('judged', [...liveObjects(), judge]);
  const job = pullRequestJob(await proposing(CONFLICTING), { from });
  const { report } = await runAction(job, { ...inputs, cluster: 'judged', 'ask-webhooks': 'true' });
  expect(report.unchecked).toContainEqual({ code: 'admission-webhook', message: expect.stringContaining(reason) });
});

describe('when no comment can be written', () => {
  test.each([
    ['a fork', 'visitor/deploy', 'read-only-token', 'from a fork gets a read-only token'],
    ['a read-only token', undefined, 'read-only-token', '`pull-requests: write`'],
    ['a wrong token', undefined, 'wrong', 'GitHub answered 401'],
    ['no token', undefined, '', 'github-token is empty'],
  ])('%s leaves the verdict to the summary and annotations, which say why', async (_, from, token, why) => {
    const github = await proposing(CONFLICTING);
    const job = pullRequestJob(github, { from, depth: 2 });
    const { status, summary, commands } = await runAction(job, { ...inputs, 'github-token': token });
    expect(status).toBe(1);
    expect(github.comments).toEqual([]);
    expect(summary).toContain(IMAGE);
    expect(summary).toContain(why);
    expect(commands).toContainEqual({ name: 'warning', message: expect.stringContaining(why) });
    expect(commands).toContainEqual(expect.objectContaining({ name: 'error', file: 'k8s/web.yaml' }));
  });

  test('a passing change still passes', async () => {
    const github = await proposing(RESOLVED);
    github.faults.push({ request: /^GET/, answer: [404, { message: 'Not Found' }] });
    expect(await runAction(pullRequestJob(github), inputs)).toMatchObject({
      status: 0,
      summary: expect.stringContaining('404'),
    });
  });

  test('with comment: false, the API is asked only for acceptances', async () => {
    const github = await proposing(CONFLICTING);
    expect((await runAction(pullRequestJob(github), { ...inputs, comment: 'false' })).status).toBe(1);
    expect(github.requests).toEqual(['GET /issues/7/comments']);
  });
});

describe("GitHub's limits and faults", () => {
  const usedUp = (seconds: number) => ({
    'x-ratelimit-remaining': '0',
    'x-ratelimit-reset': String(Math.floor(Date.now() / 1000) + seconds),
  });

  test('short rate limits are waited out, and a failed read is tried again', async () => {
    const github = await proposing(CONFLICTING);
    github.faults.push(
      { request: /^GET/, answer: [502, {}] },
      { request: /^GET/, answer: [403, { message: 'API rate limit exceeded' }, usedUp(0)] },
      { request: /^POST \/issues/, answer: [429, { message: 'secondary rate limit' }, { 'retry-after': '1' }] },
    );
    await runAction(pullRequestJob(github), inputs);
    expect(github.faults).toEqual([]);
    expect(github.comments).toHaveLength(1);
  });

  test('a limit that lifts in an hour is reported', async () => {
    const github = await proposing(CONFLICTING);
    github.faults.push({ request: /^GET/, answer: [403, { message: 'API rate limit exceeded' }, usedUp(3600)] });
    const { status, summary } = await runAction(pullRequestJob(github), inputs);
    expect([status, github.requests.filter((request) => request.includes('/issues/')).length]).toEqual([1, 1]);
    expect(summary).toContain('rate limit is used up');
  });

  test('a post that may have been carried out is not repeated, unless it is a status', async () => {
    const github = await proposing(CONFLICTING);
    github.faults.push(
      { request: /^POST \/issues/, answer: [502, {}] },
      { request: /^POST \/statuses/, answer: [502, {}] },
    );
    await runAction(pullRequestJob(github), inputs);
    expect([github.writes.length, github.statuses.length]).toEqual([1, 2]);
  });
});

describe('a run that cannot finish', () => {
  test('replaces an earlier green comment', async () => {
    const github = await proposing(RESOLVED);
    const job = pullRequestJob(github);
    await runAction(job, inputs);
    await runAction(job, { ...inputs, token: 'wrong' });
    expect(github.comments).toMatchObject([{ body: expect.stringContaining('❌ Could not finish') }]);
    expect(github.statuses.map(({ state }) => state)).toEqual(['pending', 'success', 'pending', 'error']);
  });

  test('marks a broken manifest on its line, and tells its author', async () => {
    const github = await proposing({ 'k8s/web.yaml': web().replace('replicas: 2', 'replicas: a: b') });
    const { status, commands } = await runAction(pullRequestJob(github), { ...inputs, paths: 'k8s' });
    expect(status).toBe(2);
    expect(commands).toMatchObject([{ name: 'error', file: 'k8s/web.yaml', line: '7' }]);
    expect(github.comments[0].body).toContain('k8s/web.yaml:7');
  });

  test.each([
    [{ token: 'wrong' }, 'did not accept the token'],
    [{ server: '' }, 'set one of the inputs server, live and kubeconfig'],
    [{ live: 'live.json' }, 'server and live are set'],
    [{ server: '', live: 'missing.json' }, 'missing.json'],
    [{ paths: 'kubernetes' }, 'kubernetes'],
    [{ mode: 'chek' }, 'the input mode is "chek"'],
    [{ 'fail-on': 'conflicts' }, 'the input fail-on is "conflicts"'],
    [{ 'force-conflicts': 'yes' }, 'true or false'],
    [{ 'working-directory': 'missing' }, 'missing'],
  ])('with %j gives one message and status 2', async (wrong, message) => {
    const github = await proposing(CONFLICTING);
    const { status, commands, log, outputs } = await runAction(pullRequestJob(github), { ...inputs, ...wrong });
    expect([status, outputs.result]).toEqual([2, 'error']);
    expect(commands).toMatchObject([{ name: 'error', message: expect.stringContaining(message) }]);
    expect(log).not.toMatch(/\bat .*\.js:\d/);
  });
});
