import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { version } from '../../package.json';
import { fieldgate } from '../support/cli.ts';

test('prints its version', async () => {
  expect(await fieldgate(['--version'])).toEqual({ status: 0, stdout: `${version}\n`, stderr: '' });
});

test.each([
  [[], 'Usage: fieldgate'],
  [['chek'], 'Did you mean check?'],
  [['constructor'], 'unknown command'],
])('the arguments %j cannot run', async (args, message) => {
  expect(await fieldgate(args)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('the manual has every command of the help, and every flag of check', async () => {
  const manual = readFileSync('docs/command-line.md', 'utf8');
  const commands = (await fieldgate(['--help'])).stdout.match(/(?<=^ {2})(?!help)[a-z]+/gm)!;
  const flags = (await fieldgate(['check', '--help'])).stdout.match(/--(?!help)[a-z-]+/g)!;
  expect(commands).toContain('check');
  expect([...commands.map((name) => `\`${name}\``), ...flags].filter((name) => !manual.includes(name))).toEqual([]);
});
