// Records a release's interface, and its reports on the storefront's change, for test/action/released-interface.test.ts.
//
//   tsx scripts/write-interface.ts [FOLDER]     FOLDER is a built checkout of the release; the default is this one
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { startLocalWorker } from '../action/commands/serve/local-worker.ts';
import { DEPLOYERS } from '../shared/release/options.ts';
import type { Json } from '../shared/value/json.ts';
import { interfaceOf } from './interface.ts';

const TOKEN = 'only-for-reading-the-routes-0123456789';

const folder = resolve(process.argv[2] ?? '.');
const { version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as { version: string };
const library = (await import(join(folder, 'dist/library.js'))) as typeof import('../shared/index.ts');
const data = mkdtempSync(join(tmpdir(), 'fieldgate-interface-'));
const script = join(folder, 'dist/worker.js');
const worker = await startLocalWorker({
  script,
  port: 0,
  data,
  settings: { FIELDGATE_ADMIN_TOKEN: TOKEN },
  onLog: () => {},
});
try {
  const answer = await fetch(`${worker.url}/openapi.json`, { headers: { authorization: `Bearer ${TOKEN}` } });
  const openApi = (await answer.json()) as Json;
  const facts = await interfaceOf({ folder, cli: join(folder, 'dist/cli.js'), library, openApi });
  const shop = (...path: string[]): string => join('test/fixtures/storefront', ...path);
  const filesIn = (name: string): Record<string, string> =>
    Object.fromEntries(readdirSync(shop(name)).map((file) => [file, readFileSync(shop(name, file), 'utf8')]));
  const [base, live] = [filesIn('before'), readFileSync(shop('cluster.json'), 'utf8')];
  const input = {
    base,
    manifests: { ...base, ...filesIn('after') },
    live,
    complete: true,
    now: '2030-01-01T00:00:00Z',
  };
  const reports: Record<string, unknown> = {};
  for (const deployer of DEPLOYERS) {
    reports[deployer] = await library.plan({ ...input, deployer, now: new Date(input.now) });
  }
  const to = join('test/fixtures/released-interface', version);
  mkdirSync(to, { recursive: true });
  writeFileSync(join(to, 'facts.txt'), `${facts.join('\n')}\n`);
  writeFileSync(join(to, 'plans.json'), `${JSON.stringify({ input, reports })}\n`);
} finally {
  await worker.stop();
  rmSync(data, { recursive: true });
}
