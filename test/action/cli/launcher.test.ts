import { cpSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { version } from '../../../package.json';
import { built, run, scratchFolder } from '../../support/cli.ts';

function installation() {
  const folder = scratchFolder();
  for (const name of readdirSync(built('.'))) if (name.startsWith('cli')) cpSync(built(name), join(folder, name));
  writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
  return folder;
}

test('the command runs through a link', async () => {
  const link = join(scratchFolder(), 'fieldgate');
  symlinkSync(built('cli.js'), link);
  expect(await run(link, ['--version'])).toEqual({ status: 0, stdout: `${version}\n`, stderr: '' });
});

test.each([
  ['missing', (file: string) => rmSync(file)],
  ['empty', (file: string) => writeFileSync(file, '')],
  ['cut short', (file: string) => writeFileSync(file, 'function a() {')],
])('with a part of its bundle %s, the command says that it could not run', async (_, damage) => {
  for (const [part, stderr] of [
    ['cli-main.js', /install it again/],
    ['cli-main-chunk-', /install it again/],
    ['cli-main-check-', /^fieldgate: /],
  ] as const) {
    const folder = installation();
    for (const name of readdirSync(folder)) if (name.startsWith(part)) damage(join(folder, name));
    const result = await run(join(folder, 'cli.js'), ['check', '--help']);
    expect(result, part).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(stderr) });
  }
});
