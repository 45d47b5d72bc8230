import { Agent, request } from 'node:http';
import { availableParallelism, cpus } from 'node:os';
import { text } from 'node:stream/consumers';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { built, fieldgate, run } from '../support/cli.ts';
import { KubeApiServer, toolPath } from '../support/kube-apiserver.ts';
import { useProbedWorker } from '../support/probe.ts';
import { ADMIN_TOKEN, useWorker } from '../support/worker.ts';
import { asYaml, fleet } from './fleet.ts';
import { duration, fileWith, idle, print, RUNS, race, ratio } from './measure.ts';
import { metered } from './metered.ts';

const COUNT = 1000;
const SERVER_SIDE = ['--server-side', '--field-manager=ci'];

const worker = useWorker();
const { probe } = useProbedWorker({ settings: { METERED: 'yes' } });
const source = () => ['--server', worker.url, '--cluster', 'prod'];
const changed = fleet(COUNT, '2.0');
let kube: KubeApiServer;
let dump: string;

beforeAll(async () => {
  print('Machine', `${availableParallelism()} cores of ${cpus()[0].model}`, `Node ${process.version}`);
  kube = await KubeApiServer.start();
  await kube.kubectl(['apply', ...SERVER_SIDE, '-f', '-'], asYaml(fleet(COUNT, '1.0')));
  dump = await kube.kubectl(['get', 'deployments', '-o', 'json', '--show-managed-fields']);
  const synced = await fieldgate(['sync', '-f', '-', '--complete', ...source()], { env: worker.env, input: dump });
  expect(synced.status, synced.stderr).toBe(0);
});
afterAll(() => kube?.stop());

test('a check of 1,000 changed Deployments', async () => {
  const manifests = fileWith('fleet.yaml', asYaml(changed));
  const live = fileWith('cluster.json', dump);
  const reports: string[] = [];
  const check = async (...from: string[]) => {
    const args = ['check', '-f', manifests, '--deployer', 'ssa', '--field-manager', 'ci', '-o', 'json', ...from];
    reports.push((await fieldgate(args, { env: worker.env })).stdout);
  };
  const contenders = {
    worker: () => check(...source()),
    live: () => check('--live', live),
    diff: async () => expect((await kube.run('kubectl', ['diff', ...SERVER_SIDE, '-f', manifests])).status).toBe(1),
    dryRun: () => kube.kubectl(['apply', ...SERVER_SIDE, '--dry-run=server', '-f', manifests]),
  };
  const ms = await race(RUNS, contenders, idle);

  for (const report of reports)
    expect(JSON.parse(report).objects.filter(({ outcome }) => outcome === 'update')).toHaveLength(COUNT);
  print('kubectl diff --server-side, 1,000 Deployments', duration(ms.diff));
  print('kubectl apply --server-side --dry-run=server', duration(ms.dryRun));
  print('check, through an idle Worker', duration(ms.worker), `${ratio(ms.diff, ms.worker)} faster than kubectl diff`);
  print('check --live', duration(ms.live), `${ratio(ms.diff, ms.live)} faster than kubectl diff`);
});

test('one dry-run apply', async () => {
  const bodies = changed.map((manifest) => asYaml([manifest]));
  const pathOf = (index: number) =>
    `/apis/apps/v1/namespaces/default/deployments/${changed[index].metadata.name}?fieldManager=ci&dryRun=All`;
  // Both are asked with node:http, over one connection that stays open.
  const agent = new Agent({ keepAlive: true });
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/apply-patch+yaml' };
  const askWorker = async (index: number) => {
    const response = await new Promise<any>((resolve, reject) => {
      request(`${worker.url}/clusters/prod${pathOf(index)}`, { method: 'PATCH', agent, headers }, resolve)
        .on('error', reject)
        .end(bodies[index]);
    });
    expect(JSON.parse(await text(response)).kind).toBe('Deployment');
  };
  const askServer = async (index: number) =>
    expect((await kube.request('PATCH', pathOf(index), { body: bodies[index] })).body.kind).toBe('Deployment');
  const ms = await race(COUNT, { worker: askWorker, server: askServer });
  agent.destroy();

  const outfile = built('engine-bench.cjs');
  buildSync({ entryPoints: ['test/bench/engine-entry.ts'], outfile, bundle: true, platform: 'node' });
  const { apply, items, keys } = JSON.parse((await run(process.execPath, [outfile])).stdout);

  print('One dry run, kube-apiserver', duration(ms.server));
  print('One dry run, the Worker', duration(ms.worker), `${ratio(ms.server, ms.worker)} faster`);
  print('One apply, the engine alone', duration(apply), `${ratio(ms.server, apply)} faster`);
  print('One apply of 1,000 and 10,000 list items', ...items.map(duration), ratio(items[1], items[0]));
  print('One apply of 1,000 and 10,000 map keys', ...keys.map(duration), ratio(keys[1], keys[0]));
});

test('a sync from the cluster itself', async () => {
  const sync = (work: string) => metered(probe, work, 0, 'sync', '--kubeconfig', kube.kubeconfig);
  process.env.PATH = toolPath();
  await sync('First sync of that cluster, through kubectl');
  await sync('Sync through kubectl with nothing changed');
  const [resource] = await probe.visit('storefront-0$');
  print('One Resource', `${Math.round(resource.bytes / 1000)} KB`);
});
