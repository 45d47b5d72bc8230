import { expect, test } from 'vitest';
import { newestTag } from '../../../action/releases/flux/version-range.ts';

const TAGS = ['latest', '1.0.0', 'v1.1.0', '1.2.0_build', '1.3.0-rc.1', '2.0.0', '2.1.0-beta.1'];

test.each([
  ['*', '2.0.0'],
  ['*-0', '2.1.0-beta.1'],
  ['1.x-0', '1.3.0-rc.1'],
  ['~1.3-0', '1.3.0-rc.1'],
  ['!=2.0.0', '1.2.0_build'],
  ['>=1.0.0, != 2.x, !=1.2.0', 'v1.1.0'],
  ['=>1.1.0 =<1.1.9', 'v1.1.0'],
  ['~>1.0', '1.0.0'],
  ['1.0.0 - 1.1.0', 'v1.1.0'],
  ['1.x-0 || 2.x', '2.0.0'],
  ['>3', undefined],
  ['nonsense', undefined],
])('the range %s leads to %s', (range, tag) => {
  expect(newestTag(TAGS, range)).toBe(tag);
});
