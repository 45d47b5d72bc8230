import { expect, test } from 'vitest';
import { canonicalTime } from '../../../../shared/apiserver/schema/time.ts';

const upTo = (last: number) => Array.from({ length: last + 1 }, (_, number) => String(number).padStart(2, '0'));

test.each([
  [2024, 366],
  [2025, 365],
  [2100, 365],
])('the year %i has %i days, however its zone is written', (year, length) => {
  const dates = upTo(13).flatMap((month) => upTo(32).map((day) => `${year}-${month}-${day}T23:59:59`));
  const read = (zone: string) => dates.map((date) => canonicalTime(date + zone, 'seconds'));
  expect(read('Z')).toEqual(read('+00:00'));
  expect(read('Z').filter(Boolean)).toHaveLength(length);
});
