// FIELDGATE_BENCH_UPGRADE names a folder with the old.yaml and new.yaml of a real upgrade, to measure that instead.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fieldgate } from '../support/cli.ts';
import { KubeApiServer } from '../support/kube-apiserver.ts';
import { useWorker } from '../support/worker.ts';
import { asYaml } from './fleet.ts';
import { duration, fileWith, idle, print, RUNS, race, ratio } from './measure.ts';
import { mirror } from './mirror.ts';
import { operator } from './operator.ts';

const SERVER_SIDE = ['--server-side', '--field-manager=ci'];
const REAL = process.env.FIELDGATE_BENCH_UPGRADE;

const worker = useWorker();

test('an upgrade with large CRDs', async () => {
  const [before, after] = ['old.yaml', 'new.yaml'].map((name, release) =>
    REAL ? resolve(REAL, name) : fileWith(name, asYaml(operator(release))),
  );
  const kube = await KubeApiServer.start();
  onTestFinished(() => kube.stop());
  // The first pass brings the CRDs, and fails on their objects.
  await kube.run('kubectl', ['apply', ...SERVER_SIDE, '-f', before]);
  await kube.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  await kube.kubectl(['apply', ...SERVER_SIDE, '-f', before]);
  const source = await mirror(kube, worker, 'prod', '--secrets');

  const check = (output: string) => async () => {
    const args = ['check', '-f', after, '--deployer', 'ssa', '--field-manager', 'ci', ...source, '-o', output];
    const { status, stdout, stderr } = await fieldgate(args, { env: worker.env });
    expect(status, stderr).toBe(0);
    expect(stdout).toContain('CustomResourceDefinition');
  };
  const diff = async () => expect((await kube.run('kubectl', ['diff', ...SERVER_SIDE, '-f', after])).status).toBe(1);
  const ms = await race(RUNS, { text: check('text'), diff }, idle);
  const { json } = await race(RUNS, { json: check('json') }, idle);

  print(`kubectl diff --server-side, an upgrade of ${(statSync(after).size / 1e6).toFixed(1)} MB`, duration(ms.diff));
  print('check, through an idle Worker', duration(ms.text), `${ratio(ms.diff, ms.text)} faster than kubectl diff`);
  print('The same with -o json', duration(json), `${ratio(ms.diff, json)} faster than kubectl diff`);
});
