#!/usr/bin/env node
// Runs the command line's bundle from the bytecode that the build saved, which spares each run from compiling it.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

/** The build puts in the bundle's name, which holds a hash of its text. */
declare const BUNDLE: string;

const filename = fileURLToPath(new URL(BUNDLE, import.meta.url));

/** Bytecode fits only the Node that made it. Any other compiles the text. */
function savedBytecode(): Buffer | undefined {
  try {
    return readFileSync(`${filename}.${process.version}-${process.platform}-${process.arch}.cache`);
  } catch {
    return undefined;
  }
}

try {
  const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData: savedBytecode() });
  const main = script.runInThisContext() as (require: NodeJS.Require, url: string) => void;
  main(createRequire(import.meta.url), import.meta.url);
} catch (error) {
  // Node's own status for a crash is 1, which here means findings.
  process.stderr.write(`fieldgate: the installation is damaged, so install it again: ${String(error)}\n`);
  process.exitCode = 2;
}
