import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../../../shared/limits.ts';
import { ManifestError, readManifests } from '../../../../shared/release/manifest/read-manifests.ts';
import { getIn } from '../../../../shared/value/json.ts';
import { readFullYaml } from '../../../../shared/value/yaml/full.ts';
import { readOrdinaryYaml } from '../../../../shared/value/yaml/ordinary.ts';
import { locateYaml, parseYaml, YamlSyntaxError } from '../../../../shared/value/yaml/read.ts';
import { lineFinder, type Offsets } from '../../../../shared/value/yaml/reading.ts';
import { manifestWith, REFUSED, YAML_CASES } from '../../../support/yaml-cases.ts';
import { yamlText } from '../../../support/yaml-texts.ts';

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, i) => line(i)).join('\n');

test.each(YAML_CASES)('reads %j as kubectl does', (text, value) => {
  const read = () => readManifests(manifestWith(text)).manifests[0]!.object.v;
  if (value === REFUSED) expect(read).toThrow(ManifestError);
  else expect(read()).toEqual(value);
});

test.each([
  ['---\na: 1\n', { a: 1 }],
  ['# note\n---\n- a', ['a']],
])('the fast reader takes %j, which starts with a marker', (text, value) => {
  expect(readOrdinaryYaml(text)).toEqual(value);
  expect(readFullYaml(text, lineFinder(text, 1)).value).toEqual(value);
});

describe('generated YAML', () => {
  test('whatever the fast reader takes, the full reader gives the same values on the same lines', () => {
    let taken = 0;
    const start = fc.constantFrom('', '---\n', '# a\n\n---\n# b\n', '---\n---\n', ' ---\n', '--- a\n', 'a: b\n---\n');
    const agree = fc.property(start, yamlText, (...parts) => {
      const text = parts.join('');
      const lineAt = lineFinder(text, 1);
      const [fast, full]: [Offsets, Offsets] = [new Map(), new Map()];
      const value = readOrdinaryYaml(text, fast);
      if (value === undefined) return;
      taken += 1;
      expect(readFullYaml(text, lineAt)).toEqual({ value, duplicateKeys: [] });
      readFullYaml(text, lineAt, full);
      const places = (offsets: Offsets) =>
        [...offsets.values()]
          .flatMap((members) => Array.from(members, ([member, at]) => `${member} ${lineAt(at)}`))
          .sort();
      expect(places(fast)).toEqual(places(full));
    });
    fc.assert(agree, { seed: 1, numRuns: 7000 });
    expect(taken).toBeGreaterThan(800);
  });

  test('gives a value or a syntax error within the text', () => {
    const isOrderly = fc.property(yamlText, (text) => {
      try {
        parseYaml(text);
      } catch (error) {
        expect(error).toBeInstanceOf(YamlSyntaxError);
        expect((error as YamlSyntaxError).line).toBeLessThanOrEqual(text.split('\n').length);
      }
    });
    fc.assert(isOrderly, { seed: 2, numRuns: 1500 });
  });
});

describe('errors', () => {
  test.each([
    ['a: 1\nb: [hunter2,\nc: 2\n', 2, 'a bracket is not closed'],
    ['a: 1\nb: "hunter2\nc: 2\n', 2, 'a quote is not closed'],
    ['a:\n\tb: hunter2\n', 2, 'a tab'],
    ['a: 1\nb: hunter2: c\n', 2, 'not quoted'],
    ['a: 1\n\nb: *hunter2\n', 3, 'no earlier anchor'],
    ['a: "\\hunter2"\n', 1, 'invalid escape'],
    ['a: !!int hunter2\n', 1, 'does not fit its tag'],
    ['a: 1\nb:\u00a0hunter2\nc: 2\n', 2, 'a no-break space'],
    ['a: 1\n<<<<<<< HEAD\nb: hunter2\n=======\n', 2, 'a merge conflict'],
    ['```yaml\na: hunter2\n```\n', 1, 'code fence'],
    ['// note\n{"a": "hunter2"}\n', 1, 'JSON has none'],
    ['a: |hunter2\n', 1, 'unexpected text'],
  ])('%j names line %i and does not quote the text', (text, line, problem) => {
    expect(() => parseYaml(text)).toThrow(new RegExp(`^line ${line}: (?!.*unter2).*${problem}`));
  });

  test('a repeated key is reported with the line of its later value', () => {
    expect(parseYaml('a: 1\nb: 2\na: 3\n', 10).duplicateKeys).toEqual([{ key: 'a', line: 12, merged: false }]);
  });
});

describe('limits', () => {
  const nested = (levels: number) => '['.repeat(levels) + ']'.repeat(levels);

  test('nesting up to the limit is read, by both readers', () => {
    expect(parseYaml(`&a ${nested(LIMITS.nesting)}`).value).toEqual(parseYaml(nested(LIMITS.nesting)).value);
  });

  test.each([
    nested(LIMITS.nesting + 1),
    nested(100_000),
    '- '.repeat(100_000),
    `a: &a ${nested(150)}\nb: ${nested(150).replace('[]', '[*a]')}`,
  ])('deeper nesting is refused (%#)', (text) =>
    expect(() => parseYaml(text)).toThrow(`limit of ${LIMITS.nesting} levels`),
  );

  test.each([
    `a0: &a0 [x, x]\n${lines(40, (i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`)}`,
    `a0: &a0 {x: 1}\n${lines(40, (i) => `a${i + 1}: &a${i + 1} {<<: [*a${i}, *a${i}]}`)}`,
    `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(1000)}]`,
  ])('aliases that multiply a document are refused (%#)', (text) => {
    expect(() => parseYaml(text)).toThrow(`limit of ${LIMITS.aliasNodes} nodes`);
  });

  test('many keys and many aliases are no attack', () => {
    const { value } = parseYaml(
      `${lines(10_000, (i) => `a${i}: &a${i} ${i}`)}\n${lines(10_000, (i) => `b${i}: *a${i}`)}`,
    );
    expect(Object.keys(value!)).toHaveLength(20_000);
    expect(getIn(value, 'b9999')).toBe(9999);
  });
});

test('JSON is located although YAML would refuse it', () => {
  const located = locateYaml('{\n\t"a"\n:"\\/\\ud83d\\ude00",\n\t"b": 1\n}\n\t');
  expect(located.lineOf(located.value, 'b')).toBe(4);
});
