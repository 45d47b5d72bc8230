import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { plan } from '../../../shared/index.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { readManifests } from '../../../shared/release/manifest/read-manifests.ts';
import { countJsonNodes, countNodes } from '../../../shared/value/size.ts';
import { aliased, many, nestedDefaults, SLOW_PATTERN, withSchema } from '../../support/costly-input.ts';

test('the nodes of JSON are counted from its text', () => {
  const agree = fc.property(fc.jsonValue(), (value) => {
    const text = JSON.stringify(value);
    expect(countJsonNodes(text)).toBe(countNodes(JSON.parse(text)));
  });
  fc.assert(agree, { seed: 3, numRuns: 500 });
});

describe('a file', () => {
  test('has one budget of aliases for all its documents', () => {
    const document = (index: number) => aliased(`a${index}`, 3, 2000);
    expect(readManifests(document(0)).manifests).toHaveLength(1);
    expect(() => readManifests(many(60, document).join('---\n'))).toThrow(`limit of ${LIMITS.aliasNodes} nodes`);
  });

  test('cannot grow out of all proportion, since there may be many', () => {
    expect(() => readManifests(aliased('a', 4))).toThrow(`limit of ${LIMITS.aliasGrowth} nodes for each character`);
  });

  test('may have any number of documents with a few aliases', () => {
    const text = many(2500, (index) => aliased(`a${index}`, 1)).join('---\n');
    expect(readManifests(text).manifests).toHaveLength(2500);
  });
});

describe('a forecast', () => {
  const forecast = async (schema: object, specs: unknown[]) => {
    const manifests = { 'a.json': JSON.stringify(withSchema(schema, specs)) };
    const live = '{"apiVersion":"v1","kind":"List","items":[]}';
    const { objects } = await plan({ manifests, live, complete: true, now: new Date(0) });
    return objects.filter(({ kind }) => kind === 'Widget').sort((a, b) => a.name.localeCompare(b.name));
  };

  test('has one budget of steps, and still judges the objects that need few', async () => {
    const slow = { slow: 'a'.repeat(1500) };
    const properties = { slow: { type: 'string', pattern: SLOW_PATTERN }, quick: { type: 'string', pattern: '^a+$' } };
    const found = await forecast({ type: 'object', properties }, [...many(8, () => slow), { quick: 'a' }]);
    expect([found[0]!.outcome, found[7]!.outcome, found[8]!.outcome]).toEqual(['invalid', 'unknown', 'create']);
    expect(found[7]!.reason).toContain(`limit of ${LIMITS.patternSteps} steps`);
  });

  test('pays once for a pattern that its CRDs repeat', async () => {
    const tag = { type: 'string', pattern: '^[\\p{L}\\p{Z}\\p{N}_.:/=+@-]*$' };
    const properties = Object.fromEntries(many(2000, (index) => [`tag${index}`, tag]));
    const found = await forecast({ type: 'object', properties }, [{ tag0: 'a' }, { tag0: '!' }]);
    expect(found.map(({ outcome }) => outcome)).toEqual(['create', 'invalid']);
    expect(found[1]!.reason).toContain('should match');
  });

  test('judges many objects under several long patterns of Unicode classes', async () => {
    const tags = many(5, (index) => `tag${index}`);
    const pattern = (index: number) => `^[\\p{L}\\p{Z}\\p{N}_.:/=+@-]{1,${256 - index}}$`;
    const properties = Object.fromEntries(tags.map((tag, index) => [tag, { type: 'string', pattern: pattern(index) }]));
    const specs = many(50, () => Object.fromEntries(tags.map((tag) => [tag, 'prod'])));
    const found = await forecast({ type: 'object', properties }, specs);
    expect(found.map(({ outcome }) => outcome)).toEqual(many(50, () => 'create'));
  });

  test.each([
    ['defaults within defaults', 'defaultNodes', nestedDefaults(6), {}],
    [
      'a long default for many items',
      'defaultNodes',
      { type: 'array', items: { type: 'object', properties: { a: { type: 'string', default: 'x'.repeat(100_000) } } } },
      many(5000, () => ({})),
    ],
    [
      'many fields that many items lack',
      'patternSteps',
      { type: 'array', items: { type: 'object', required: many(3000, (index) => `f${index}`) } },
      many(3000, () => ({})),
    ],
    [
      'many choices for many items',
      'patternSteps',
      { type: 'array', items: { type: 'integer', enum: many(20_000, (index) => index) } },
      many(20_000, () => 0),
    ],
  ] as const)('calls an object unknown for %s, and names %s', async (_, limit, schema, spec) => {
    expect(await forecast(schema, [spec])).toMatchObject([
      { outcome: 'unknown', reason: expect.stringContaining(`limit of ${LIMITS[limit]} `) },
    ]);
  });
});
