import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run, scratchFolder } from '../../support/cli.ts';
import type { GitHubStandIn } from '../../support/github.ts';
import { gitIn } from '../../support/origin.ts';
import { type Job, jobOn, pullRequestJob, runAction } from '../../support/runner.ts';
import { BASE, HOT_FIX, IMAGE, LIVE_FILE, proposing, RESOLVED, web } from '../../support/storefront.ts';

const INPUTS = {
  live: LIVE_FILE,
  complete: 'true',
  paths: 'k8s',
  deployer: 'ssa',
  'field-manager': 'ci',
  'force-conflicts': 'true',
};
const labelled = (text: string) => `# A harmless edit.\n${text}`;

async function commentOn(change: string, base = BASE) {
  const github = await proposing({ 'k8s/web.yaml': change }, base);
  const job = pullRequestJob(github);
  expect((await runAction(job, INPUTS)).status).toBe(1);
  const { body } = github.comments[0];
  return { job, body, patch: /```diff\n(--- a\/[^]*?)```/.exec(body)?.[1] };
}

test.each([
  ['a file', (text: string) => text],
  ['a file from Windows', (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
])('a lost hot-fix in %s comes with a patch that git takes', async (_, saved) => {
  const { job, patch } = await commentOn(saved(labelled(web())));
  expect(gitIn(job.workspace, 'status', '--porcelain')).toBe('');
  expect(await run('git', ['apply'], { cwd: job.workspace, input: patch })).toMatchObject({ status: 0 });
  expect(readFileSync(join(job.workspace, 'k8s/web.yaml'), 'utf8')).toBe(saved(labelled(web(HOT_FIX))));
});

test('no patch takes back what the change itself says', async () => {
  const { body, patch } = await commentOn(web('nginx:1.28.0'));
  expect([body.includes(HOT_FIX), patch]).toEqual([true, undefined]);
});

test('a patch leaves out a line nearby that may hold a secret', async () => {
  const { body, patch } = await commentOn(web().replace(/^.*image: .*\n.*\n/m, '$&        # password: hunter22\n'));
  expect([patch?.includes(HOT_FIX), body.includes('hunter22')]).toEqual([true, false]);
});

test('making the patch runs no command for a fork or in a recheck', async () => {
  const marker = join(scratchFolder(), 'ran');
  const config = JSON.stringify({
    targets: [{ paths: ['k8s'] }, { paths: ['made'] }],
    renderers: [{ paths: ['made'], command: ['touch', marker], inputs: [] }],
  });
  const base = { ...BASE, '.fieldgate.yaml': config, 'made/input.txt': 'one' };
  const { paths: _, ...inputs } = INPUTS;
  const outcomeOf = async (jobOf: (github: GitHubStandIn) => Job, mode = 'check') => {
    const github = await proposing({ 'k8s/web.yaml': labelled(web()), 'made/input.txt': 'two' }, base);
    github.open();
    await runAction(jobOf(github), { ...inputs, mode });
    return { hasPatch: github.comments[0].body.includes('--- a/k8s/web.yaml'), hasRun: existsSync(marker) };
  };
  const withheld = { hasPatch: true, hasRun: false };
  expect(await outcomeOf((github) => pullRequestJob(github, { from: 'visitor/deploy' }))).toEqual(withheld);
  expect(await outcomeOf((github) => jobOn(github, 'schedule', {}, 'main'), 'recheck')).toEqual(withheld);
  expect(await outcomeOf(pullRequestJob)).toEqual({ hasPatch: true, hasRun: true });
});

test.each([
  ['visitor/deploy', false],
  [undefined, true],
])('a merge group with a pull request from %s runs a command: %s', async (from, hasRun) => {
  const marker = join(scratchFolder(), 'ran');
  const renderers = [{ paths: ['made'], command: ['touch', marker], inputs: [] }];
  const config = JSON.stringify({ targets: [{ paths: ['made'] }], renderers });
  const github = await proposing({ 'made/input.txt': 'two' }, { '.fieldgate.yaml': config, 'made/input.txt': 'one' });
  github.open({ from });
  const base_sha = github.origin.sha('main');
  const head_ref = `refs/heads/gh-readonly-queue/main/pr-${github.pulls[0].number}-${base_sha}`;
  const merge_group = { base_sha, head_sha: github.origin.merge(head_ref), base_ref: 'refs/heads/main', head_ref };
  const { paths: _, ...inputs } = INPUTS;
  const { report } = await runAction(jobOn(github, 'merge_group', { merge_group }, head_ref), inputs);
  expect([existsSync(marker), report.objects.some(({ cause }) => cause === 'not-run-here')]).toEqual([hasRun, !hasRun]);
});

const scheduled = (github: GitHubStandIn, more = {}) =>
  runAction(jobOn(github, 'schedule', {}, 'main'), { ...INPUTS, mode: 'drift', adopt: 'true', ...more });
const proposed = ({ origin, pulls }: GitHubStandIn) =>
  `${origin.git('show', `${pulls.at(-1).head.ref}:k8s/web.yaml`)}\n`;

test('one pull request is opened, follows the base, and is closed when the drift is gone', async () => {
  const github = await proposing({});
  await scheduled(github);
  const [pull] = github.pulls;
  expect(pull).toMatchObject({ state: 'open', base: { ref: 'main' }, body: expect.stringContaining(IMAGE) });
  expect([proposed(github), github.issues[0].body.includes(pull.html_url)]).toEqual([web(HOT_FIX), true]);

  await scheduled(github);
  expect(github.requests.filter((request) => request === 'POST /git/commits')).toHaveLength(1);
  github.origin.push('main', { 'k8s/web.yaml': labelled(web()) });
  await scheduled(github);
  expect(proposed(github)).toBe(labelled(web(HOT_FIX)));
  github.origin.push('main', RESOLVED);
  await scheduled(github);
  expect(github.pulls).toMatchObject([{ state: 'closed' }]);
});

test("a person's commit on the branch stays, and what a person closed is not proposed again", async () => {
  const github = await proposing({});
  await scheduled(github);
  const [pull] = github.pulls;
  github.origin.push(pull.head.ref, { 'k8s/web.yaml': web('nginx:mine') });
  expect((await scheduled(github)).summary).toContain('Someone has pushed');
  expect(proposed(github)).toBe(web('nginx:mine'));
  pull.state = 'closed';
  await scheduled(github);
  expect(github.pulls).toMatchObject([{ state: 'closed' }]);
});

test('without the permission, the drift is still reported', async () => {
  const github = await proposing({});
  github.faults.push({ request: /^POST \/git\/trees/, answer: [403, { message: 'Resource not accessible' }] });
  const { status, summary } = await scheduled(github);
  expect([status, summary.includes('contents: write'), github.issues.length, github.pulls]).toEqual([1, true, 1, []]);
});
