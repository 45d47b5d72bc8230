import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** Gives each test run bundles of its own, inside the project so that they find node_modules. */
export default function setup() {
  mkdirSync('.build', { recursive: true });
  const folder = resolve(mkdtempSync(join('.build', 'test-')));
  execFileSync(process.execPath, ['scripts/build.mjs', folder, '--only=cli', '--only=action', '--only=worker'], {
    stdio: 'inherit',
  });
  process.env.FIELDGATE_TEST_BUILD = folder;
  return () => rmSync(folder, { recursive: true, force: true });
}
