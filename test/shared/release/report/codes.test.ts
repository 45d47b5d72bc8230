import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { UNCHECKED, WARNING_CODES } from '../../../../shared/release/report/codes.ts';

const read = (page: string) => readFileSync(`docs/${page}`, 'utf8');
const missingFrom = (text: string, codes: readonly string[]) => codes.filter((code) => !text.includes(`\`${code}\``));

test('the manual explains every code', () => {
  const manual = readdirSync('docs').filter((page) => page.endsWith('.md'));
  expect(missingFrom(manual.map(read).join(), WARNING_CODES)).toEqual([]);
  expect(missingFrom(read('checks.md'), Object.keys(UNCHECKED))).toEqual([]);
});
