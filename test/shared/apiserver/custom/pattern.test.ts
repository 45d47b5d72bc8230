import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CannotTell } from '../../../../shared/apiserver/meta/status.ts';
import { PatternMatcher } from '../../../../shared/apiserver/custom/pattern.ts';
import { survives } from '../../../support/json-values.ts';

const matches = (pattern: string, text: string) => new PatternMatcher().matches(pattern, text);

test('agrees with JavaScript on the syntax that Go shares with it', () => {
  const { choice } = fc.letrec<Record<string, string>>((tie) => ({
    atom: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom('a', 'b', '.', '[ab]', '[^a]', '\\d', '\\W'),
      tie('choice').map((inner) => `(${inner})`),
    ),
    piece: fc.oneof(
      {
        arbitrary: fc
          .tuple(tie('atom'), fc.constantFrom('', '', '*', '+', '?', '{2}', '{1,}', '{0,2}', '*?'))
          .map((parts) => parts.join('')),
        weight: 4,
      },
      fc.constantFrom('^', '$', '\\b'),
    ),
    sequence: fc.array(tie('piece'), { maxLength: 3 }).map((pieces) => pieces.join('')),
    choice: fc.array(tie('sequence'), { minLength: 1, maxLength: 2 }).map((options) => options.join('|')),
  }));
  const property = fc.property(
    choice,
    fc.string({ unit: fc.constantFrom('a', 'b', '1', '-'), maxLength: 6 }),
    (source, text) => {
      for (const pattern of [source, `^(${source})$`])
        expect(matches(pattern, text)).toBe(new RegExp(pattern).test(text));
    },
  );
  fc.assert(property, { seed: 6, numRuns: 2000 });
});

test('a pattern that would backtrack for ever gets its answer', () => {
  expect(matches('^(a+)+$', `${'a'.repeat(50_000)}!`)).toBe(false);
});

test.each([
  ['takes too many steps', '(a?){1000}b', /limit of \d+ steps/],
  ['is too large', '((a{1000}){1000}){1000}', /too large/],
  ['repeats nothing too often', '((((?:){1000}){1000}){1000}){1000}', /too large/],
  ['is nested too deeply', `${'('.repeat(5000)}a${')'.repeat(5000)}`, /cannot be read/],
  ['is not Go', '(?=a)', /cannot be read at character 1/],
])('a pattern that %s is neither a pass nor a failure', (_, pattern, message) => {
  const run = () => matches(pattern, 'a'.repeat(100_000));
  expect(run).toThrow(expect.objectContaining({ constructor: CannotTell, message: expect.stringMatching(message) }));
});

test('any pattern gives an answer or CannotTell', () => {
  const unit = fc.constantFrom(...'a\\()[]{}^$|*+?-:,1pQExiP<>😀'.match(/./gu)!);
  const patterns = fc.sample(fc.string({ unit, maxLength: 8 }), { seed: 7, numRuns: 5000 });
  expect(new Set(patterns.map((pattern) => survives(() => matches(pattern, 'a1'), CannotTell)))).toEqual(
    new Set([true, false]),
  );
});
