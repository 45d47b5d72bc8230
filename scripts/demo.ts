// Walks through the main job with the built command line, on the cluster and the change in examples/demo.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { runProgram } from '../action/run-program.ts';
import { parseJson, stringifyJson } from '../shared/value/json-text.ts';

const root = fileURLToPath(new URL('..', import.meta.url));
const cli = resolve(root, process.argv[2] ?? 'dist/cli.js');
const example = join(root, 'examples/demo');
const scratch = mkdtempSync(join(tmpdir(), 'fieldgate-demo-'));
const cwd = join(scratch, 'repository');
const token = randomBytes(24).toString('hex');
const env = {
  ...process.env,
  FIELDGATE_ADMIN_TOKEN: token,
  FIELDGATE_TOKEN: token,
  no_proxy: '127.0.0.1',
  // The user's own hooks and signing have no business in the example's repository.
  GIT_CONFIG_GLOBAL: join(scratch, 'gitconfig'),
};

function step(title: string, command: string): void {
  console.log(`\n== ${title}\n\n$ ${command}`);
}

async function fieldgate(title: string, args: readonly string[], expectedStatus: number): Promise<void> {
  step(title, `fieldgate ${args.join(' ')}`);
  const result = await runProgram(process.execPath, [cli, ...args], { cwd, env });
  process.stdout.write(`${result?.stderr}${result?.stdout}`);
  if (result?.status !== expectedStatus) throw new Error(`fieldgate ${args[0]} gave exit status ${result?.status}`);
}

async function addressFrom(output: Readable): Promise<string> {
  for await (const line of createInterface({ input: output })) {
    console.log(line);
    const [address] = /http:\/\/[\d.:]+/.exec(line) ?? [];
    if (address) return address;
  }
  throw new Error('the Worker did not start');
}

/** Commits the manifests as they were, and edits them. Gives the flags that compare the two, if there is a git. */
async function proposeChange(): Promise<string[]> {
  const git = async (...args: string[]): Promise<boolean> =>
    (await runProgram('git', ['-c', 'user.name=demo', '-c', 'user.email=demo@example.com', ...args], { cwd, env }))
      ?.status === 0;
  cpSync(join(example, 'before'), join(cwd, 'k8s'), { recursive: true });
  const hasBase = (await git('init')) && (await git('add', 'k8s')) && (await git('commit', '--message=Base'));
  cpSync(join(example, 'after'), join(cwd, 'k8s'), { recursive: true });
  if (!hasBase) console.log('\nThere is no git here, so the check has no base and shows no drift.');
  return hasBase ? ['--base', 'HEAD'] : [];
}

async function dryRun(server: string): Promise<void> {
  const url = `${server}/clusters/prod/apis/apps/v1/namespaces/storefront/deployments/web?fieldManager=ci&dryRun=All`;
  const body = readFileSync(join(cwd, 'k8s/web.yaml'), 'utf8').split('---')[0];
  const headers = { Authorization: `Bearer ${token}`, 'Content-Type': 'application/apply-patch+yaml' };
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  const shown = lines.map((line) => `-H "${line.replace(token, '$FIELDGATE_TOKEN')}"`).join(' ');
  step(
    "The Worker also answers the Kubernetes API's own dry run",
    `sed '/---/,$d' k8s/web.yaml | curl -X PATCH --data-binary @- \\\n    ${shown} \\\n    '${url}'`,
  );
  const args = ['-sS', '-X', 'PATCH', '--data-binary', '@-', ...lines.flatMap((line) => ['-H', line]), url];
  // Node sends the same request where curl is not installed.
  const answer =
    (await runProgram('curl', args, { env, input: body }))?.stdout ??
    (await (await fetch(url, { method: 'PATCH', headers, body })).text());
  console.log(stringifyJson(parseJson(answer), 2));
  if (!answer.includes('FieldManagerConflict')) throw new Error('the dry run did not report the conflict');
}

step('Start the Worker, in workerd on this machine', 'fieldgate serve --port 0');
const worker = spawn(process.execPath, [cli, 'serve', '--port', '0', '--data', join(scratch, 'data')], {
  env,
  stdio: ['ignore', 'pipe', 'pipe'],
});
const stopped = once(worker, 'close');
let workerLog = '';
worker.stderr.on('data', (chunk: Buffer) => (workerLog += chunk.toString()));
// With the Worker gone, the next step fails and the demo tidies up.
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => worker.kill());
process.stdout.on('error', () => worker.kill());

try {
  const server = await addressFrom(worker.stdout);
  const source = ['--server', server, '--cluster', 'prod'];
  cpSync(join(example, 'cluster.json'), join(cwd, 'cluster.json'));
  await fieldgate(
    'Sync a cluster in which someone has hot-fixed an image',
    ['sync', '-f', 'cluster.json', '--complete', ...source],
    0,
  );
  const check = [
    'check',
    '-f',
    'k8s',
    ...(await proposeChange()),
    ...source,
    '--deployer',
    'ssa',
    '--field-manager',
    'ci',
  ];
  await fieldgate(
    'Check a change. This is the comment that its pull request would get',
    [...check, '-o', 'markdown'],
    1,
  );
  await dryRun(server);
} catch (error) {
  console.error(`${workerLog}The demo failed: ${(error as Error).message}`);
  process.exitCode = 1;
} finally {
  worker.kill();
  await stopped;
  rmSync(scratch, { recursive: true, force: true });
}
console.log('\nThe Worker is stopped, and its data is removed.');
