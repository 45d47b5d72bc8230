import { afterAll, beforeAll, expect, test } from 'vitest';
import type { GitHubStandIn } from '../../support/github.ts';
import { OidcIssuer } from '../../support/oidc-issuer.ts';
import { jobOn, pullRequestJob, runAction } from '../../support/runner.ts';
import { CONFLICTING, LIVE_FILE, proposing, useMirror } from '../../support/storefront.ts';

const issuer = await OidcIssuer.start();
afterAll(() => issuer.stop());
const mirror = useMirror({ FIELDGATE_OIDC_ISSUER: issuer.url });
beforeAll(() => mirror.run(['trust', 'set', 'deploy', '--repository-id', '42', '--ability', 'read,sync']));

/** What `id-token: write` gives a job. */
function permit(github: GitHubStandIn, event_name: string) {
  github.idToken = (aud) => issuer.token({ aud, event_name });
  return {
    ACTIONS_ID_TOKEN_REQUEST_URL: `${github.url}/id-token?api-version=2`,
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'job',
  };
}

test('with no token, a check signs in as the workflow, once, and has the runner mask what it got', async () => {
  const github = await proposing(CONFLICTING);
  const { outputs, commands } = await runAction(
    pullRequestJob(github),
    { ...mirror.inputs, token: '' },
    permit(github, 'pull_request'),
  );
  expect(outputs).toMatchObject({ result: 'failed', conflicts: '1' });
  expect(commands.filter(({ name }) => name === 'add-mask')).toHaveLength(1);
});

test.each([
  ['a job without the permission', undefined, 'id-token: write'],
  ['a fork', 'visitor/deploy', 'from a fork gets no secrets and no OIDC token'],
])('%s is told why it cannot read the Worker, and does not pass', async (_, from, why) => {
  const github = await proposing(CONFLICTING);
  const { status, summary } = await runAction(pullRequestJob(github, { from }), { ...mirror.inputs, token: '' });
  expect(status).toBe(2);
  expect(summary).toContain(why);
});

test('mode sync fills a mirror that a check then reads, but not from a pull request', async () => {
  const github = await proposing(CONFLICTING);
  const sync = { mode: 'sync', server: mirror.inputs.server, cluster: 'fresh', live: LIVE_FILE, complete: 'true' };
  const check = () => runAction(pullRequestJob(github), { ...mirror.inputs, cluster: 'fresh' });

  expect((await runAction(pullRequestJob(github), sync, permit(github, 'pull_request'))).status).toBe(2);
  expect((await check()).outputs.conflicts ?? '0').toBe('0');
  const synced = await runAction(jobOn(github, 'schedule', {}, 'main'), sync, permit(github, 'schedule'));
  expect(synced).toMatchObject({
    status: 0,
    outputs: { result: 'passed' },
    summary: expect.stringContaining('Synced `fresh`'),
  });
  expect((await check()).outputs.conflicts).toBe('1');
});
