import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { forecastIn, forecastLineOf, forecastSealOf } from '../../../action/github/kept-forecast.ts';
import { sha256 } from '../../../shared/value/text/sha256.ts';
import { scratchFolder } from '../../support/cli.ts';
import { GitHubStandIn } from '../../support/github.ts';
import { Origin } from '../../support/origin.ts';
import { jobOn, pullRequestJob, pushJob, runAction } from '../../support/runner.ts';
import { core, deployment, World } from '../../support/world.ts';

const settings = (level: string) => core('ConfigMap', 'settings', { data: { level } });
const json = (object: object) => JSON.stringify(object);

async function shop() {
  const world = new World().apply(core('Namespace', 'default')).apply(deployment()).apply(settings('info'));
  const origin = new Origin({
    '.fieldgate.yaml': 'targets: [{paths: [k8s], deployer: ssa, field-manager: gitops, namespace: default}]',
    'k8s/web.json': json(deployment()),
    'k8s/settings.json': json(settings('info')),
  });
  const github = await GitHubStandIn.start(origin);
  const live = join(scratchFolder(), 'live.json');
  const inputs = (more = {}) => {
    writeFileSync(live, json({ apiVersion: 'v1', kind: 'List', items: [...world.objects.values()] }));
    return { live, complete: 'true', cluster: 'prod', ...more };
  };
  origin.push('change', { 'k8s/web.json': json(deployment({ image: 'nginx:1.26' })) });
  const check = (number = 7) => {
    github.open({ number });
    const job: any = pullRequestJob(github);
    job.event.pull_request.number = number;
    return runAction(job, inputs());
  };
  const verify = (commits: string[]) =>
    runAction(pushJob(github, commits), inputs({ mode: 'verify', wait: '0' }), { GITHUB_JOB: 'verify' });
  return { world, origin, github, inputs, check, verify };
}

test('after a squash, the comment gains one line, and only bad news gets a comment of its own', async () => {
  const { world, github, check, verify } = await shop();
  await check();
  const pushed = github.merge('squash');
  const lines = () => github.comments[0].body.match(/^- \S+ `prod`.*/gm);

  github.requests.length = 0;
  expect((await verify(pushed)).status).toBe(1);
  expect([github.comments.length, lines()]).toEqual([1, [expect.stringContaining('Not deployed yet')]]);
  expect(github.requests).toHaveLength(6);

  world.apply(deployment({ image: 'mirror/nginx:1.26' }));
  const wrong = await verify(pushed);
  expect(lines()).toEqual([expect.stringContaining('not as forecast: 1 difference')]);
  expect(github.comments[1].body).toContain('forecast `"nginx:1.26"`, live `"mirror/nginx:1.26"`');
  expect(wrong.summary).toMatch(/0 of the last 1 verified merge deployed as forecast\.\n\n- \[#7\]/);

  world.apply(deployment({ image: 'nginx:1.26' }));
  const right = await verify(pushed);
  expect([right.status, github.comments.length, lines()]).toEqual([
    0,
    2,
    ['- ✅ `prod`: Deployed as forecast: 1 change compared, 1 rollout not finished'],
  ]);
  expect(github.comments[0].body).toContain('Fieldgate check');
  expect(right.summary).toContain('1 of the last 1 verified merge');
});

test('one push of a merge queue verifies each of its pull requests, and holds no later change against the first', async () => {
  const { world, origin, github, check, verify } = await shop();
  origin.push('change', { 'k8s/settings.json': json(settings('debug')) });
  await check();
  const first = github.merge('rebase');
  origin.git('branch', '--force', 'change', 'main');
  origin.push('change', { 'k8s/web.json': json(deployment({ image: 'nginx:1.27' })) });
  await check(8);
  const second = github.merge('merge', 8);
  world.apply(deployment({ image: 'nginx:1.27' })).apply(settings('debug'));

  const { status, summary } = await verify([...first, ...second]);
  expect([status, github.comments.length]).toEqual([0, 2]);
  expect(github.comments[0].body).toContain('Deployed as forecast: 1 change compared, 1 not compared');
  expect(summary).toContain('2 of the last 2 verified merges');
});

test("a forecast that a person has put into the comment is not used, even with a status of that person's", async () => {
  const { github, check, verify } = await shop();
  const { report } = await check();
  const forged = forecastLineOf({
    ...report,
    objects: report.objects.map((each: any) => ({ ...each, outcome: 'unchanged' })),
  })!;
  const [comment] = github.comments;
  comment.body = comment.body.replace(/<!-- fieldgate:forecast:.*/, forged);
  const description = `Passed · ${forecastSealOf(forged)} · rechecked`;
  github.statuses.push({ ...github.statuses.at(-1), description, creator: { login: 'author' } });
  expect((await verify(github.merge('merge'))).status).toBe(2);
  expect(comment.body).toContain("Not verified: the check's comment is gone, or was edited");
});

test("a recheck that passes replaces the check's forecast", async () => {
  const { world, github, inputs, check, verify } = await shop();
  world.setImage('nginx:hot');
  expect((await check()).status).toBe(1);
  world.apply(deployment(), 'gitops', true);
  await runAction(jobOn(github, 'schedule', {}, 'main'), inputs({ mode: 'recheck' }), { GITHUB_JOB: 'recheck' });
  world.apply(deployment({ image: 'nginx:1.26' }));
  expect((await verify(github.merge('squash'))).log).toContain('Deployed as forecast: 1 change compared');
});

test('a forecast that is too large keeps every release, and counts what it leaves out', () => {
  const objects = Array.from({ length: 2000 }, (_, index) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    name: sha256(`${index}`).slice(0, 24),
    outcome: 'delete',
    changes: [],
    warnings: [],
    release: { tool: 'flux', kind: 'Kustomization', namespace: 'flux', name: `r${Math.floor(index / 100)}` },
  }));
  const line = forecastLineOf({ version: 1, sources: [], objects } as any)!;
  const { objects: kept, omitted } = forecastIn(line)!;
  expect(line.length).toBeLessThan(12_100);
  expect([new Set(kept.map(({ release }) => release!.name)).size, kept.length + omitted!]).toEqual([20, 2000]);
});
