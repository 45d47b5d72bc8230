import { expect, test } from 'vitest';
import type { GitHubStandIn } from '../../support/github.ts';
import { jobOn, runAction } from '../../support/runner.ts';
import { BASE, HOT_FIX, IMAGE, liveObjects, proposing, RESOLVED, useMirror } from '../../support/storefront.ts';

const mirror = useMirror();

const scheduled = (github: GitHubStandIn, more = {}) =>
  runAction(jobOn(github, 'schedule', {}, 'main'), { ...mirror.inputs, mode: 'drift', paths: 'k8s', ...more });

test('one issue is opened on drift, edited in place, closed when clean, and opened again', async () => {
  const github = await proposing({});
  const { status, outputs, commands, summary } = await scheduled(github);
  const [issue] = github.issues;
  expect([status, outputs.drift, outputs.url]).toEqual([1, '1', issue.html_url]);
  for (const part of [IMAGE, HOT_FIX, 'kubectl-set', '/ui#/clusters/prod/objects/apps/Deployment/storefront/web']) {
    expect(issue.body).toContain(part);
    expect(summary).toContain(part);
  }
  expect(commands).toMatchObject([{ name: 'error', file: 'k8s/web.yaml', line: '16' }]);

  await scheduled(github);
  expect(issue.state).toBe('open');
  github.origin.push('main', RESOLVED);
  expect((await scheduled(github)).status).toBe(0);
  expect(issue).toMatchObject({ state: 'closed', body: expect.stringContaining('no drift') });
  await scheduled(github);
  github.origin.push('main', BASE);
  await scheduled(github);
  expect(issue.state).toBe('open');
  expect(github.writes).toEqual(['POST /issues', ...Array(3).fill(`PATCH /issues/${issue.number}`)]);
});

test('a clean cluster opens no issue', async () => {
  const github = await proposing({}, RESOLVED);
  expect((await scheduled(github)).status).toBe(0);
  expect(github.writes).toEqual([]);
});

test('neither unknown objects nor a failed run close the issue or lose its findings', async () => {
  await mirror.sync(
    'partial',
    liveObjects().filter(({ kind }) => kind === 'Service'),
    [],
  );
  const github = await proposing({});
  await scheduled(github, { key: 'shop' });
  github.origin.push('main', RESOLVED);
  for (const [more, status] of [
    [{ cluster: 'partial' }, 1],
    [{ cluster: 'partial', 'fail-on': 'none' }, 0],
    [{ token: 'wrong' }, 2],
  ] as const) {
    expect((await scheduled(github, { key: 'shop', ...more })).status).toBe(status);
    expect(github.issues).toMatchObject([{ state: 'open', body: expect.stringContaining(HOT_FIX) }]);
    expect(github.issues[0].body.split('could not tell whether this drift is gone')).toHaveLength(2);
  }
});

test("the issue is found on a later page, and is neither a pull request nor a stranger's copy", async () => {
  const github = await proposing({});
  await scheduled(github);
  const own = github.issues.pop()!;
  github.add(github.issues, { state: 'open', body: own.body, pull_request: {} });
  github.add(github.issues, { state: 'open', body: own.body, user: { login: 'visitor', type: 'User' } });
  for (let i = 0; i < 120; i += 1) github.add(github.issues, { state: 'open' });
  github.issues.push(own);
  await scheduled(github);
  expect(github.writes.slice(1)).toEqual([`PATCH /issues/${own.number}`]);
});

test('where issues are off or the token may not write, the summary has the drift and says why', async () => {
  const github = await proposing({});
  github.faults.push({ request: /^POST/, answer: [410, { message: 'Issues are disabled for this repo' }] });
  for (const [more, why] of [
    [{}, 'Issues are disabled'],
    [{ 'github-token': 'read-only-token' }, '`issues: write`'],
  ] as const) {
    const { status, summary } = await scheduled(github, more);
    expect(status).toBe(1);
    expect(summary).toContain(why);
    expect(summary).toContain(HOT_FIX);
  }
});

test('with no manifests, an edit between two syncs opens the issue, and undoing it closes it', async () => {
  const github = await proposing({}, {});
  const baselines = { cluster: 'watched', paths: '' };
  const withReplicas = (replicas: number, version: number) =>
    liveObjects()
      .map((object) => {
        if (object.metadata.name !== 'queue') return object;
        // Scaling to zero leaves the field with no owner.
        if (version > 0) delete object.metadata.managedFields[0].fieldsV1['f:spec']['f:replicas'];
        object.metadata.resourceVersion = String(Number(object.metadata.resourceVersion) + version);
        object.spec.replicas = replicas;
        return object;
      })
      .filter(({ metadata }) => metadata.name !== 'web');
  await mirror.sync('watched', withReplicas(6, 0));
  await mirror.sync('watched', withReplicas(0, 1));
  await scheduled(github, baselines);
  expect(github.issues).toMatchObject([{ state: 'open', body: expect.stringContaining('.spec.replicas') }]);
  await mirror.sync('watched', withReplicas(6, 2));
  await scheduled(github, baselines);
  expect(github.issues).toMatchObject([{ state: 'closed' }]);
});
