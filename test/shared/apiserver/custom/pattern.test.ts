import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CannotTell } from '../../../../shared/apiserver/meta/status.ts';
import { matchesPattern as matches, patternFault } from '../../../../shared/apiserver/custom/pattern.ts';
import { survives } from '../../../support/json-values.ts';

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
  ['is too large', 'a{1000}'.repeat(31), /too large/],
  ['repeats nothing too often', '(){1000}'.repeat(3000), /too large/],
  ['has brackets in a class', `(${'a'.repeat(3000)}[[:alpha:]${'b'.repeat(300)}(]){1000}`, /too large/],
  ['has flags before its repeat', `(${'a'.repeat(3000)})(?i){1000}`, /too large/],
  ['has too many classes of Unicode', '\\pL'.repeat(5000), /too large/],
  ['is nested too deeply', `${'('.repeat(5000)}a${')'.repeat(5000)}`, /nests too deeply/],
  ['names a class that only the library knows', '[\\p{Emoji}]', /whether Go knows/],
  ['names a class that only a new Go knows', '\\p{Letter}', /whether Go knows/],
  ['is not Go', '(?=a)', /unsupported Perl syntax/],
])('a pattern that %s is neither a pass nor a failure', (_, pattern, message) => {
  const run = () => matches(pattern, 'a'.repeat(100_000));
  expect(run).toThrow(expect.objectContaining({ constructor: CannotTell, message: expect.stringMatching(message) }));
});

test.each([
  ['^([a-z0-9]{1,63}\\.){1,127}$', 'invalid repeat count: `{1,127}`'],
  ['((a{1000}){1000}){1000}', 'invalid repeat count: `{1000}`'],
  ['^[a-z]+{1,63}$', 'invalid nested repetition operator: `+{1,63}`'],
])('%s is refused as Go refuses it', (pattern, fault) => {
  expect(patternFault(pattern)).toBe(`error parsing regexp: ${fault}`);
});

test('any pattern gives an answer or CannotTell', () => {
  const unit = fc.constantFrom(...'a\\()[]{}^$|*+?-:,1pQExiP<>😀'.match(/./gu)!);
  const patterns = fc.sample(fc.string({ unit, maxLength: 8 }), { seed: 7, numRuns: 5000 });
  expect(new Set(patterns.map((pattern) => survives(() => matches(pattern, 'a1'), CannotTell)))).toEqual(
    new Set([true, false]),
  );
});
