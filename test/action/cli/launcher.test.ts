import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { expect, test } from 'vitest';
import { version } from '../../../package.json';
import { built, run, scratchFolder } from '../../support/cli.ts';

const named = (ending: string) =>
  readdirSync(built('.')).find((name) => name.startsWith('cli-') && name.endsWith(ending))!;

test('V8 takes the bytecode that the build saved', () => {
  const cachedData = readFileSync(built(named('.cache')));
  expect(new Script(readFileSync(built(named('.cjs')), 'latin1'), { cachedData }).cachedDataRejected).toBe(false);
});

test.each([undefined, 'not bytecode'])(
  'the command runs through a link, with %s for its bytecode',
  async (bytecode) => {
    const folder = scratchFolder();
    for (const name of ['cli.js', named('.cjs')]) cpSync(built(name), join(folder, name));
    writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
    if (bytecode) writeFileSync(join(folder, named('.cache')), bytecode);
    const link = join(scratchFolder(), 'fieldgate');
    symlinkSync(join(folder, 'cli.js'), link);
    expect(await run(link, ['--version'])).toEqual({ status: 0, stdout: `${version}\n`, stderr: '' });
  },
);

test('without its bundle, the command says that it could not run', async () => {
  const launcher = join(scratchFolder(), 'cli.mjs');
  cpSync(built('cli.js'), launcher);
  const stderr = expect.stringContaining('install it again');
  expect(await run(process.execPath, [launcher, '--version'])).toEqual({ status: 2, stdout: '', stderr });
});
