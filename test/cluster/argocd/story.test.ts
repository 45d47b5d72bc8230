import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { argoCdPath } from '../../../scripts/cluster/argocd.ts';
import { application, IN_CLUSTER, workload } from '../../support/argocd.ts';
import { run } from '../../support/cli.ts';
import { GitHubStandIn } from '../../support/github.ts';
import { Origin } from '../../support/origin.ts';
import { pullRequestJob, pushJob, runAction } from '../../support/runner.ts';
import { Site } from './site.ts';

let site: Site;
beforeAll(async () => {
  vi.stubEnv('PATH', argoCdPath());
  site = await Site.start();
  await site.argo.startApplicationController();
});
afterAll(() => site?.stop());

const web = (replicas: number) => ({ 'apps/web/web.yaml': stringify(workload('web', { replicas })) });

test('a hot-fix blocks a pull request, its patch turns that green, and the merge is deployed as forecast', async () => {
  const origin = new Origin(web(1));
  const github = await GitHubStandIn.start(origin);
  const inputs = { kubeconfig: site.kube.kubeconfig, repository: `file://${origin.folder}` };
  const source = { repoURL: inputs.repository, targetRevision: 'main', path: 'apps/web' };
  await site.create(application('web', { source, destination: { server: IN_CLUSTER, namespace: 'default' } }));
  const deploy = async () => expect(await site.sync(() => true)).toEqual(new Map([['web', undefined]]));
  const check = async () => {
    github.open();
    await runAction(pullRequestJob(github), inputs);
    return github.statuses.at(-1).state;
  };
  await deploy();
  await site.kube.kubectl(['set', 'image', '-n', 'default', 'deployment/web', 'main=web:1-hotfix']);

  origin.push('change', web(2));
  expect(await check()).toBe('failure');

  const patch = /```diff\n(--- a\/[^]*?)```/.exec(github.comments[0].body)?.[1];
  origin.git('checkout', '--quiet', 'change');
  expect(await run('git', ['apply'], { cwd: origin.folder, input: patch })).toMatchObject({ status: 0 });
  origin.push('change', {});
  expect(await check()).toBe('success');

  const job = pushJob(github, github.merge('squash'));
  const verify = (wait: string) => runAction(job, { ...inputs, mode: 'verify', wait }, { GITHUB_JOB: 'verify' });
  expect((await verify('0')).log).toContain('Waiting for Application argocd/web: a person must sync it');
  const verifying = verify('5m');
  // The repo server remembers a branch's commit for a second.
  await sleep(1100);
  await deploy();
  expect(await verifying).toMatchObject({ status: 0, summary: expect.stringContaining('1 of the last 1') });
  expect(github.comments).toMatchObject([{ body: expect.stringContaining('✅ Deployed as forecast') }]);
  const { body } = await site.kube.request('GET', '/apis/apps/v1/namespaces/default/deployments/web');
  expect(body).toMatchObject({
    spec: { replicas: 2, template: { spec: { containers: [{ image: 'web:1-hotfix' }] } } },
  });
}, 600_000);
