import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { built, fieldgate, run, scratchFolder } from '../support/cli.ts';
import { node, podOn } from '../support/nodes.ts';
import { useProbedWorker } from '../support/probe.ts';
import { deployment, many } from './fleet.ts';
import { duration, fileWith, median, print, RUNS, race, ratio } from './measure.ts';
import { applied, dumpOf } from './stored.ts';

const APPS_IN_EACH = 25;
/** An app is four objects and a Pod. */
const NAMESPACES = Math.ceil(Number(process.env.FIELDGATE_BENCH_OBJECTS ?? 20_000) / (5 * APPS_IN_EACH));
const SAY_CPU =
  'data:text/javascript,process.on("exit",()=>{const{user,system}=process.cpuUsage();console.error((user+system)/1000)})';

const { worker, probe } = useProbedWorker({ settings: { METERED: 'yes' } });

/** Four objects that need one another. */
function app(index: number, { tag = '1.0', data = { mode: 'a', size: 'large' } as object } = {}) {
  const workload: any = deployment(index, tag);
  const { name } = workload.metadata;
  const metadata = { name, namespace: `team-${Math.floor(index / APPS_IN_EACH)}` };
  const defaultBackend = { service: { name, port: { number: 80 } } };
  return [
    { ...workload, metadata },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: { app: name }, ports: [{ port: 80, targetPort: 'web' }] },
    },
    { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', metadata, spec: { defaultBackend } },
  ];
}

/** One for each namespace, with the images that a kubelet reports, and a Pod of each app. */
function nodeWithPods(at: number) {
  const { status, ...rest } = node(`node-${at}`, { room: { cpu: '16', memory: '64Gi' } });
  const images = many(50, (index) => ({
    names: [`registry.example/retail/image-${index}@sha256:${'0'.repeat(64)}`],
    sizeBytes: 1e8,
  }));
  const pods = many(APPS_IN_EACH, (index) =>
    podOn(`node-${at}`, `storefront-${at * APPS_IN_EACH + index}`, { cpu: '250m' }),
  );
  return [
    { ...rest, status: { ...status, images } },
    ...pods.map((pod) => ({ ...pod, metadata: { ...pod.metadata, namespace: `team-${at}` } })),
  ];
}

/** The command line, built from a copy of the source that has no check but that of admission. */
async function withoutChecks() {
  const copy = scratchFolder();
  for (const part of ['action', 'shared', 'scripts', 'package.json'])
    cpSync(part, join(copy, part), { recursive: true });
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
  const source = readFileSync('shared/plan.ts', 'utf8');
  const bare = source.replace(/(?<=CHECKS: readonly Check\[\] = )\[[^\]]*\]/, '[]');
  expect(bare).not.toBe(source);
  writeFileSync(join(copy, 'shared/plan.ts'), bare);
  const { status, stderr } = await run(process.execPath, [join(copy, 'scripts/build.mjs'), '--only=cli']);
  expect(status, stderr).toBe(0);
  return join(copy, 'dist/cli.js');
}

test('the checks on consequences, in a mirror of 20,000 objects', { timeout: 1_800_000 }, async () => {
  const source = ['--server', worker.url, '--cluster', 'prod'];
  const namespaces = many(NAMESPACES, (at) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: `team-${at}` },
  }));
  const live = [...namespaces, ...many(NAMESPACES * APPS_IN_EACH, (index) => app(index)).flat()];
  const objects = [...live.map((manifest) => applied(manifest)), ...many(NAMESPACES, nodeWithPods).flat()];
  const dump = fileWith('cluster.json', dumpOf(objects));
  const synced = await fieldgate(['sync', '--complete', '-f', dump, ...source], { env: worker.env });
  expect(synced.stdout, synced.stderr).toContain(`${objects.length} stored`);

  const programs = { without: await withoutChecks(), with: built('cli.js') };
  const changes = {
    'a new image': app(0, { tag: '2.0' }),
    'a ConfigMap that loses a key': app(0, { data: { mode: 'b' } }),
    'a new app': app(0).map((each) => JSON.parse(JSON.stringify(each).replaceAll('storefront-0', 'kiosk'))),
  };
  for (const [change, manifests] of Object.entries(changes)) {
    const args = ['check', '-f', fileWith('app.json', dumpOf(manifests)), '--deployer', 'ssa', '--field-manager', 'ci'];
    const cpu = { without: [] as number[], with: [] as number[] };
    const check = (name: keyof typeof programs) => async () => {
      const { status, stdout, stderr } = await run(
        process.execPath,
        ['--import', SAY_CPU, programs[name], ...args, ...source],
        { env: worker.env },
      );
      expect(status, stdout + stderr).toBe(0);
      cpu[name].push(Number(/([\d.]+)\n$/.exec(stderr)?.[1]));
    };
    const [few, more] = [await probe.usage(check('without')), await probe.usage(check('with'))];
    const ms = await race(2 * RUNS + 1, { without: check('without'), with: check('with') });
    print(
      `check of ${change}, without and with`,
      duration(ms.without),
      duration(ms.with),
      ratio(ms.with, ms.without),
      `client CPU ${ratio(median(cpu.with), median(cpu.without))}`,
      `${few.requests} and ${more.requests} requests`,
      `${few.rowsRead} and ${more.rowsRead} rows read`,
    );
  }
});
