// Saves the bytecode of the functions that a typical check runs. That of all functions is over three times the size, and takes
// longer to load than the others take to compile when they are needed.
//
//   node save.mjs BUNDLE CACHE
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { Script } from 'node:vm';

const [node, , bundle, cache] = process.argv;
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const script = new Script(readFileSync(bundle, 'latin1'), { filename: bundle });

process.argv = [node, bundle, 'check', '-f', beside('change.yaml'), '--live', beside('live.yaml')];
process.argv.push('--complete', '--deployer', 'ssa', '--field-manager', 'ci');
process.on('exit', () => writeFileSync(cache, script.createCachedData()));
script.runInThisContext()(createRequire(bundle), pathToFileURL(bundle).href);
