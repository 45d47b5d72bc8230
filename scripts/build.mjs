// Bundles the command line, the Action, the Worker with its web page, and the library.
//
//   node scripts/build.mjs [FOLDER] [--only=NAME]... [--clean]
//
// FOLDER is dist unless given. A command may be running from it, so a file is replaced in one step and old chunks stay
// until --clean.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: 'string', multiple: true }, clean: { type: 'boolean' } },
});
const root = fileURLToPath(new URL('..', import.meta.url));
const outdir = resolve(root, positionals[0] ?? 'dist');

const forNode = {
  platform: 'node',
  target: 'node20',
  // The same parser as ES modules, of which the bundle keeps only the parts in use.
  alias: { yaml: './node_modules/yaml/browser/index.js' },
  // A command or a mode loads only its own code.
  splitting: true,
  external: ['miniflare', 'selfsigned'],
  // CommonJS dependencies call require() for Node's own modules.
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
};

const forWorkerd = { conditions: ['workerd'], external: ['cloudflare:workers'], loader: { '.html': 'text' } };

const STEPS = {
  cli: bundleCli,
  action: () => bundle('action', 'action/action.ts', forNode),
  page: bundlePage,
  worker: () => bundlePage().then(() => bundle('worker', 'worker/index.ts', forWorkerd)),
  library: () => bundle('library', 'shared/index.ts', { platform: 'neutral', packages: 'external' }),
  types: declareTypes,
};

function replace(path, contents) {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, contents, { mode: basename(path) === 'cli.js' ? 0o755 : 0o644 });
  renameSync(draft, path);
}

async function bundle(name, entry, options) {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: { [name]: entry },
    chunkNames: `${name}-[name]-[hash]`,
    outdir,
    bundle: true,
    write: false,
    format: 'esm',
    target: 'es2023',
    logLevel: 'warning',
    logLimit: 3,
    ...options,
  });
  const isEntry = ({ path }) => Number(basename(path) === `${name}.js`);
  // The entry goes last, so that it never names a chunk that is not there yet.
  for (const { path, contents } of outputFiles.toSorted((a, b) => isEntry(a) - isEntry(b))) replace(path, contents);
}

async function bundleCli() {
  await bundle('cli-main', 'action/cli.ts', forNode);
  replace(resolve(outdir, 'cli.js'), readFileSync(resolve(root, 'action/cli-launcher.mjs')));
}

/** The Worker imports the web page's script and style as text, which wrangler does for names that end in .txt. */
function bundlePage() {
  const folder = resolve(root, 'worker/ui/built');
  mkdirSync(folder, { recursive: true });
  const options = { outdir: folder, minify: true, outExtension: { '.js': '.txt', '.css': '.txt' } };
  return Promise.all([
    bundle('script', 'worker/ui/page/main.ts', options),
    bundle('style', 'worker/ui/page/style.css', options),
  ]);
}

async function declareTypes() {
  const tsc = resolve(root, 'node_modules/typescript/bin/tsc');
  const args = [tsc, '-p', 'shared/tsconfig.library.json', '--outDir', resolve(outdir, 'types')];
  if (spawnSync(process.execPath, args, { cwd: root, stdio: ['ignore', 2, 2] }).status !== 0) process.exitCode = 1;
}

// In a checkout, `npx fieldgate` runs the prepare script every time.
const isNpx = process.env.npm_command === 'exec' && process.env.npm_lifecycle_event === 'prepare';
if (isNpx && existsSync(resolve(outdir, 'cli.js'))) process.exit();

const names = values.only ?? Object.keys(STEPS);
if (!names.every((name) => Object.hasOwn(STEPS, name))) {
  console.error(`--only takes one of ${Object.keys(STEPS).join(', ')}`);
  process.exit(2);
}
if (values.clean) rmSync(outdir, { recursive: true, force: true });
mkdirSync(outdir, { recursive: true });
for (const { status, reason } of await Promise.allSettled(names.map((name) => STEPS[name]()))) {
  if (status === 'fulfilled') continue;
  process.exitCode = 1;
  // esbuild has printed its own errors.
  if (!reason.errors) console.error(reason.message);
}
