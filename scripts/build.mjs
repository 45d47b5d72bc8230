// Bundles the command line, the Action, the Worker and the library.
//
//   node scripts/build.mjs [FOLDER]     (default: dist)
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const outdir = resolve(root, process.argv[2] ?? 'dist');
const common = { absWorkingDir: root, outdir, bundle: true, format: 'esm', target: 'node20', logLevel: 'warning' };

const results = await Promise.allSettled([
  build({
    ...common,
    entryPoints: { cli: 'action/cli.ts' },
    platform: 'node',
    // A command loads only its own code.
    splitting: true,
    external: ['miniflare'],
    // CommonJS dependencies call require() for Node's own modules.
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
  }),
  build({ ...common, entryPoints: { worker: 'worker/index.ts' }, external: ['cloudflare:workers'] }),
]);
if (results.some(({ status }) => status === 'rejected')) process.exitCode = 1;
