// Bundles the command line, the Action, the Worker with its web page, and the library.
//
//   node scripts/build.mjs [FOLDER] [--only=NAME]... [--clean]
//
// FOLDER is dist unless given. A command may be running from it, so a file is replaced in one step and old chunks stay
// until --clean.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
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
};

const forAction = {
  ...forNode,
  // A mode loads only its own code.
  splitting: true,
  // CommonJS dependencies call require() for Node's own modules.
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
};

// One function for action/cli-launcher.ts to call. Node 20 can save bytecode only of a script, and not of a module.
const forLauncher = {
  ...forNode,
  format: 'cjs',
  external: ['miniflare'],
  minifyWhitespace: true,
  lineLimit: 200,
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': 'launcherUrl' },
  banner: { js: '(function (require, launcherUrl) {"use strict";' },
  footer: { js: '})' },
};

const forWorkerd = { conditions: ['workerd'], external: ['cloudflare:workers'], loader: { '.html': 'text' } };

const STEPS = {
  cli: bundleCli,
  action: () => bundle('action', 'action/action.ts', forAction),
  page: bundlePage,
  worker: () => bundlePage().then(() => bundle('worker', 'worker/index.ts', forWorkerd)),
  library: () => bundle('library', 'shared/index.ts', { platform: 'neutral', packages: 'external' }),
  types: declareTypes,
};

async function compile(name, entry, options) {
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
  return outputFiles;
}

function replace(path, contents) {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, contents, { mode: basename(path) === 'cli.js' ? 0o755 : 0o644 });
  renameSync(draft, path);
}

async function bundle(name, entry, options) {
  const isEntry = ({ path }) => Number(basename(path) === `${name}.js`);
  const files = await compile(name, entry, options);
  // The entry goes last, so that it never names a chunk that is not there yet.
  for (const { path, contents } of files.toSorted((a, b) => isEntry(a) - isEntry(b))) replace(path, contents);
}

async function bundleCli() {
  const [output] = await compile('cli', 'action/cli.ts', forLauncher);
  // Text is read fastest if it is all ASCII, and esbuild leaves other characters in regular expressions.
  const text = output.text.replace(/[^\t-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const name = `cli-${createHash('sha256').update(text).digest('hex').slice(0, 12)}.cjs`;
  replace(resolve(outdir, name), text);
  saveBytecode(resolve(outdir, name));
  await bundle('cli', 'action/cli-launcher.ts', { ...forNode, define: { BUNDLE: JSON.stringify(name) } });
}

function saveBytecode(script) {
  const cache = `${script}.${process.version}-${process.platform}-${process.arch}.cache`;
  const draft = `${cache}.${process.pid}`;
  const options = { cwd: root, stdio: ['ignore', 'ignore', 2] };
  const { status } = spawnSync(process.execPath, [resolve(root, 'action/bytecode/save.mjs'), script, draft], options);
  if (status !== 0) throw new Error(`the check that warms up the bytecode gave exit status ${status}`);
  renameSync(draft, cache);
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
