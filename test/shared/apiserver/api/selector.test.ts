import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  formatSelector,
  matchesLabels,
  parseFieldSelector,
  parseLabelSelector,
} from '../../../../shared/apiserver/api/selector.ts';
import { ApiError } from '../../../../shared/apiserver/meta/status.ts';

const SEEDED = { seed: 20_260_426, numRuns: 3000 };

const selects = (selector: string, labels: Record<string, string>) =>
  matchesLabels(parseLabelSelector(selector), { metadata: { labels } });

describe('a label selector', () => {
  const labels = { app: 'web', 'example.com/tier': '', rank: '7', in: 'in' };

  it.each([
    ['', true],
    [' ', true],
    ['app=web', true],
    ['app == web', true],
    ['app!=web', false],
    ['missing!=web', true],
    ['app', true],
    ['!app', false],
    ['app in (db, web)', true],
    ['app notin (db,web)', false],
    ['missing notin (a)', true],
    ['example.com/tier=', true],
    ['example.com/tier in ()', true],
    ['missing=', false],
    ['rank>6,rank<8', true],
    ['rank>7', false],
    ['app>1', false],
    ['in in (in)', true],
    ['app=web,missing', false],
    ['constructor', false],
  ])('%j gives %s', (selector, expected) => {
    expect(selects(selector, labels)).toBe(expected);
  });

  it.each(['a,', ',a', '!a=b', 'a>-1', 'a>b', 'a in (a b)', 'a in a', 'a in (a', 'a===b', 'a b', '-a', 'a=b/c', '='])(
    '%j is refused',
    (selector) => {
      expect(() => parseLabelSelector(selector)).toThrow(/^unable to parse requirement/);
    },
  );

  it('is written in order of key, with sorted values', () => {
    const matchExpressions = [
      { key: 'd', operator: 'In', values: ['y', 'x'] },
      { key: 'a', operator: 'DoesNotExist' },
      { key: 'e', operator: 'NotIn', values: ['z'] },
      { key: 'c', operator: 'Exists' },
    ];
    expect(formatSelector({ matchLabels: { f: '', b: '1' }, matchExpressions })).toBe(
      '!a,b=1,c,d in (x,y),e notin (z),f=',
    );
    expect(formatSelector(undefined)).toBe('');
  });

  it('selects the same objects once written and read again', () => {
    const key = fc.constantFrom('a', 'b', 'in', 'notin', 'constructor', 'x.io/y');
    const value = fc.constantFrom('', '1', 'in', 'v-1.x');
    const operator = fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist');
    const expressions = fc.array(fc.record({ key, operator, values: fc.array(value, { minLength: 1 }) }), {
      maxLength: 2,
    });
    const someLabels = (maxKeys: number) => fc.dictionary(key, value, { maxKeys });
    const property = fc.property(someLabels(1), expressions, someLabels(6), (matchLabels, matchExpressions, held) => {
      const label = new Map(Object.entries(held));
      const expected =
        Object.entries(matchLabels).every(([name, wanted]) => label.get(name) === wanted) &&
        matchExpressions.every((term) => {
          const listed = term.values.some((wanted) => label.get(term.key) === wanted);
          return { In: listed, NotIn: !listed, Exists: label.has(term.key), DoesNotExist: !label.has(term.key) }[
            term.operator
          ];
        });
      return selects(formatSelector({ matchLabels, matchExpressions }), held) === expected;
    });
    fc.assert(property, SEEDED);
  });
});

describe('a field selector', () => {
  it('has terms, negation and escapes', () => {
    expect(parseFieldSelector('a=b,,c.d!=,e==x\\,y\\=\\\\')).toEqual([
      { field: 'a', value: 'b', negated: false },
      { field: 'c.d', value: '', negated: true },
      { field: 'e', value: 'x,y=\\', negated: false },
    ]);
  });

  it.each(['a', 'a=b=c', 'a=b\\', 'a=\\b'])('%j is refused', (selector) => {
    expect(() => parseFieldSelector(selector)).toThrow(/^invalid field selector/);
  });
});

describe.each([parseLabelSelector, parseFieldSelector])('fuzzing %o', (parse) => {
  const outcome = (text: string) => {
    try {
      return Array.isArray(parse(text)) && 'read';
    } catch (error) {
      if (error instanceof ApiError && error.status.code === 400) return 'refused';
      throw error;
    }
  };
  const PIECES = [
    'a',
    'x.io/y',
    '9',
    '__proto__',
    'in',
    'notin',
    ' ',
    '\n',
    '\\',
    '\0',
    '\ud800',
    ...'=!(),<>/'.split(''),
  ];

  it('gives a result or a 400', () => {
    const unit = fc.oneof({ arbitrary: fc.constantFrom(...PIECES), weight: 9 }, fc.string({ unit: 'binary' }));
    const outcomes = fc.sample(fc.string({ unit }), { ...SEEDED, numRuns: 20_000 }).map(outcome);
    expect(new Set(outcomes)).toEqual(new Set(['read', 'refused']));
  });

  it('ends on long repetitions', () => {
    for (const piece of [...PIECES, 'a=b,', 'a in (', 'a-', '\\,']) {
      expect(['read', 'refused']).toContain(outcome(piece.repeat(50_000)));
    }
  });
});
