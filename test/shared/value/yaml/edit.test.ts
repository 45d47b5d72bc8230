import { expect, test } from 'vitest';
import { editYaml } from '../../../../shared/value/yaml/edit.ts';

const CASES: [name: string, before: string, keys: (string | number)[], value: any, after: string | undefined][] = [
  ['a comment stays', '# top\na: x  # why\nb: 1\n', ['a'], 'z', '# top\na: z  # why\nb: 1\n'],
  ['double quotes stay', 'a: "x"\n', ['a'], 'z', 'a: "z"\n'],
  ['single quotes stay', "a: 'x'\n", ['a'], "it's", "a: 'it''s'\n"],
  ['a text that looks like a number is quoted', 'a: x\n', ['a'], '1.10', 'a: "1.10"\n'],
  ['so is one that Kubernetes takes for a boolean', 'a: x\n', ['a'], 'on', 'a: "on"\n'],
  ['a comma in flow style is quoted', 'a: {b: x, c: 1}\n', ['a', 'b'], 'p,q', 'a: {b: "p,q", c: 1}\n'],
  ['an empty value is filled', 'a: # none\nb:\n', ['a'], 2, 'a: 2 # none\nb:\n'],
  [
    'a key joins its block',
    'a:\n    b: 1 # one\n\n# c\nc: 2\n',
    ['a', 'd'],
    3,
    'a:\n    b: 1 # one\n    d: 3\n\n# c\nc: 2\n',
  ],
  ['a key follows a block of text', 'a: |\n  x\n\n', ['b', 'c'], 1, 'a: |\n  x\nb:\n  c: 1\n\n'],
  ['a key joins a list item', 'a:\n- b: 1\n- b: 2\n', ['a', 0, 'c'], 3, 'a:\n- b: 1\n  c: 3\n- b: 2\n'],
  [
    'an item joins its list',
    'a:\n  - b: 1\nc: 1\n',
    ['a', 1],
    { b: 2, d: 3 },
    'a:\n  - b: 1\n  - b: 2\n    d: 3\nc: 1\n',
  ],
  ['an item joins a flow list', 'a: [{b: 1}]\n', ['a', 1], { b: 2 }, 'a: [{b: 1}, {b: 2}]\n'],
  ['an empty list becomes a block', 'a: [] # none\nc: 1\n', ['a', 0], { b: 2 }, 'a: # none\n  - b: 2\nc: 1\n'],
  ['a file of comments gets a key', '# none\n', ['a'], 1, '# none\na: 1\n'],
  ['JSON stays JSON', '{\n  "a": 1\n}\n', ['b'], { c: 'x' }, '{\n  "a": 1,\n  "b":{"c":"x"}\n}\n'],
  ['a key goes with its lines', 'a: 1\nb:\n  c: 2 # two\nd: 3\n', ['b'], undefined, 'a: 1\nd: 3\n'],
  ['the first key of an item goes', 'a:\n- b: 1\n  c: 2\n', ['a', 0, 'b'], undefined, 'a:\n- c: 2\n'],
  ['an item goes', 'a:\n- b: 1\n- b: 2\n', ['a', 0], undefined, 'a:\n- b: 2\n'],
  ['the only item goes', 'a:\n- b\nc: 1\n', ['a', 0], undefined, 'a:\n  []\nc: 1\n'],
  ['a flow member goes', 'a: {b: 1, c: 2}\n', ['a', 'c'], undefined, 'a: {b: 1}\n'],
  ['a list keeps what stays', 'a:\n- p # 1\n- q\n- r # 3\n', ['a'], ['p', 'r'], 'a:\n- p # 1\n- r # 3\n'],
  [
    'YAML in a text is edited in place',
    'a: | # v\n   b: 1 # one\n   c: 2\nd: 1\n',
    ['a', 'b'],
    5,
    'a: | # v\n   b: 5 # one\n   c: 2\nd: 1\n',
  ],
  ['an alias gives way to the value', 'a: &x 1\nb: *x\n', ['b'], 2, 'a: &x 1\nb: 2\n'],
  ['a merged key is overridden', 'a: &x {c: 1}\nb:\n  <<: *x\n', ['b', 'c'], 2, 'a: &x {c: 1}\nb:\n  <<: *x\n  c: 2\n'],
  ['an anchor that an alias shares is refused', 'a: &x 1\nb: *x\n', ['a'], 2, undefined],
  ['so is a field behind an alias', 'a: &x {c: 1}\nb: *x\n', ['b', 'c'], 2, undefined],
  ['so is a file whose lines end in a carriage return alone', '# top\ra: 1\r', ['a'], 2, undefined],
  ['so is broken YAML', 'a: [1\n', ['b'], 2, undefined],
];

test.each(CASES)('%s', (_, before, keys, value, after) => {
  expect(editYaml(before, 0, keys, value)).toBe(after);
  const fromWindows = (text?: string) => text && `\ufeff${text.replaceAll('\n', '\r\n')}`;
  expect(editYaml(fromWindows(before)!, 0, keys, value)).toBe(fromWindows(after));
});

test('one document of several is edited, and a missing last line break stays missing', () => {
  expect(editYaml('a: 1\n---\na: 1\n---\na: 1', 1, ['b'], 2)).toBe('a: 1\n---\na: 1\nb: 2\n---\na: 1');
});
