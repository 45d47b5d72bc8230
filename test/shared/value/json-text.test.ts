import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LIMITS } from '../../../shared/limits.ts';
import { equal } from '../../../shared/value/json.ts';
import { canonicalJson, JsonSyntaxError, parseJson, stringifyJson } from '../../../shared/value/json-text.ts';
import { jsonFrom } from '../../support/json-values.ts';

test.each([
  ['9007199254740991', 9007199254740991],
  ['9007199254740993', 9007199254740993n],
  ['-9223372036854775808', -(2n ** 63n)],
  ['9223372036854775808', 2 ** 63],
  ['1234567890123456.5', 1234567890123456.5],
  ['"a\\": 9007199254740993"', 'a": 9007199254740993'],
])('%s is read exactly', (text, value) => {
  expect(parseJson(`{"a": [${text}]}`)).toEqual({ a: [value] });
});

test('what is written reads back', () => {
  const property = fc.property(jsonFrom(['a', '<&>', ':12345678901234567']), (value) => {
    for (const text of [stringifyJson(value), stringifyJson(value, 2), canonicalJson(value)])
      expect(equal(parseJson(text), value)).toBe(true);
  });
  fc.assert(property, { seed: 9, numRuns: 1000 });
});

test('an error never quotes the text', () => {
  expect(() => parseJson('{"password": hunter2}')).toThrow(/^not valid JSON( at line 1)?$/);
});

test('nesting is limited', () => {
  const nested = (levels: number) => '['.repeat(levels) + ']'.repeat(levels);
  expect(parseJson(nested(LIMITS.nesting))).toHaveLength(1);
  expect(() => parseJson(nested(LIMITS.nesting + 1))).toThrow(JsonSyntaxError);
});
