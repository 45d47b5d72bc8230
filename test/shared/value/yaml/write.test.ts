import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseYaml } from '../../../../shared/value/yaml/read.ts';
import { stringifyYaml, yamlLines } from '../../../../shared/value/yaml/write.ts';
import { awkwardValue } from '../../../support/yaml-texts.ts';

test('writes block style, and quotes only what would be misread', () => {
  const value = { name: 'web', on: ['yes', '0644', 644, { a: null, b: [] }], script: 'a\n  b\n', colour: '\u001b[31m' };
  expect(stringifyYaml(value)).toBe(
    'name: web\n"on":\n- "yes"\n- "0644"\n- 644\n- a: null\n  b: []\nscript: |\n  a\n    b\ncolour: "\\u001b[31m"\n',
  );
});

test('what is written reads back', () => {
  const readsBack = fc.property(awkwardValue, (value) => {
    expect(parseYaml(stringifyYaml(value)).value).toEqual(value);
  });
  fc.assert(readsBack, { seed: 1, numRuns: 3000, examples: [[{ ['k'.repeat(2000)]: { a: 1 } }]] });
});

test('each line knows its field', () => {
  expect(yamlLines({ a: [{ b: 'x\ny' }] }).map(({ at }) => at)).toEqual([['a'], ['a', 0, 'b'], undefined, undefined]);
});
