// Records the names that a release's user docs show, for test/action/released-interface.test.ts. It replaces no record.
//
//   tsx scripts/write-interface.ts [FOLDER VERSION]     FOLDER is a built checkout of the release; the default is this one
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { startLocalWorker } from '../action/commands/serve/local-worker.ts';
import { version } from '../package.json';
import type { Json } from '../shared/value/json.ts';
import { interfaceOf } from './interface.ts';

const TOKEN = 'only-for-reading-the-routes-0123456789';

const [folder, release] = [resolve(process.argv[2] ?? '.'), process.argv[3] ?? version];
const pages = readdirSync(join(folder, 'docs')).filter((name) => name.endsWith('.md') && name !== 'architecture.md');
const docs = ['README.md', ...pages.map((name) => `docs/${name}`)].map((page) =>
  readFileSync(join(folder, page), 'utf8'),
);
const wordsOf = (text: string): string[] => text.match(/[\w-]+/g) ?? [];
const shown = new Set(docs.flatMap((page) => page.match(/```[^]*?```|`[^`]+`/g) ?? []).flatMap(wordsOf));
const isShown = (fact: string): boolean => wordsOf(fact.slice(fact.indexOf(':'))).every((word) => shown.has(word));

const library = (await import(join(folder, 'dist/library.js'))) as object;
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
  const file = `test/fixtures/released-interface/${release}.txt`;
  writeFileSync(file, `${facts.filter(isShown).join('\n')}\n`, { flag: 'wx' });
} finally {
  await worker.stop();
  rmSync(data, { recursive: true });
}
