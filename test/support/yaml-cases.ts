/** Marks text that kubectl refuses. */
export const REFUSED = Symbol('refused');

/** What kubectl reads as the key `v` of each text. test/cluster/yaml.test.ts holds the table against kubectl itself. */
export const YAML_CASES: [text: string, value: unknown][] = [
  ['v: [on, Off, y, N, yes, NO, True, yEs, "on"]', [true, false, true, false, true, false, true, 'yEs', 'on']],
  ['v: [~, null, NULL, nULL, "", =, <<]', [null, null, null, 'nULL', '', '=', '<<']],
  ['v: [0644, 0o17, 0x1F, 0b11, -0b11, 1_000, 089, +1, 0x, _1]', [420, 15, 31, 3, -3, 1000, 89, 1, '0x', '_1']],
  ['v: [1e3, 1.0, 1.10, .5, 1., 1234567e8, 1e999, 1.2.3]', [1000, 1, 1.1, 0.5, 1, 123456700000000, '1e999', '1.2.3']],
  ['v: [1:30, 2020-01-01, 2001-12-14T21:59:43.10-05:00]', ['1:30', '2020-01-01', '2001-12-14T21:59:43.10-05:00']],
  ['v: [9007199254740993, 9223372036854775807, -9223372036854775808]', [2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n)]],
  ['v: [9223372036854775808, 18446744073709551616]', [2 ** 63, 2 ** 64]],
  ['v: :rate:sum', ':rate:sum'],
  ['v: as in\n  "this" or\n  > 0 || &x\n  - y', 'as in "this" or > 0 || &x - y'],
  ['v: as in\n  "this": that', REFUSED],
  ['v: .inf', REFUSED],
  ['v: .nan', REFUSED],
  ['v: [!!str 12, !!int "12", !!float 1, !!binary aGk=, !Ref x, ! 12]', ['12', 12, 1, 'hi', 'x', '12']],
  ['v: !!int a', REFUSED],

  ['v: {1: a, on: b, 1.5: c, 010: d, 1e3: e, "no": f}', { 1: 'a', true: 'b', 1.5: 'c', 8: 'd', 1000: 'e', no: 'f' }],
  ['v: {a: 1, a: 2}', { a: 2 }],
  ['v: {__proto__: {a: 1}, constructor: 2}', JSON.parse('{"__proto__": {"a": 1}, "constructor": 2}')],
  ['v:\n  ? a\n  : b', { a: 'b' }],
  ['v: {~: a}', REFUSED],
  ['v: {{ .Values.name }}', REFUSED],

  ['a: &a [1]\nv: [*a, *a]', [[1], [1]]],
  ['a: &a 1\nb: &a 2\nv: *a', 2],
  ['a: &a k\nv:\n  *a: 1', { k: 1 }],
  ['a: &a {b: 1, c: 2}\nv:\n  <<: *a\n  b: 3', { b: 3, c: 2 }],
  ['a: &a {b: 1}\nv:\n  b: 3\n  <<: *a', { b: 1 }],
  ['a: &a {c: 1}\nb: &b {c: 2, d: 3}\nv:\n  <<: [*a, *b]', { c: 1, d: 3 }],
  ['v:\n  "<<": {a: 1}', { '<<': { a: 1 } }],
  ['v:\n  <<: 1', REFUSED],
  ['a: &a [{b: 1}]\nv:\n  <<: *a', REFUSED],
  ['v: *missing', REFUSED],
  ['v: &a [*a]', REFUSED],
  ['a: &a.b 1\nv: *a.b', REFUSED],

  ['v: |\n  a\n\n   b\n', 'a\n\n b\n'],
  ['v: |+\n  a\n\n', 'a\n\n'],
  ['v: |2-\n    a', '  a'],
  ['v: >\n  a\n  b\n\n  c\n   d', 'a b\nc\n d\n'],
  ['v: |\r\n  a\r\n  b\r\n', 'a\nb\n'],
  ['v: a\n  b\n\n  c # d', 'a b\nc'],
  ['v: "\\x41\\u00e9\\U0001F600\\t\\\'"', "Aé😀\t'"],
  ['v: "\\/"', REFUSED],
  ['v: "\\ud83d\\ude00"', REFUSED],
  ['v: "\\d"', REFUSED],

  // Less indentation than YAML 1.2 asks for.
  ['v:\n  a: [\n  1,\n2\n]\n  b: 3', { a: [1, 2], b: 3 }],
  ['v:\n  a: "b\nc"\n  d: \'e\n\n\'', { a: 'b c', d: 'e\n' }],
  ['v:\n  a:\n  |-\n   b\n  c:\n  |+\n  d: 1', { a: 'b', c: '', d: 1 }],
  ['v:\n  a: 1\n  a: [\nb, "c\nd"] # e\n  "f": |\n  g: !!str \'h\'\'\ni\'', { a: ['b', 'c d'], f: '', g: "h' i" }],
  ['v:\n  a:\n  |2-\n     b\n  c: {d: [\n1]}\n  e: |\n  f: 1', { a: ' b', c: { d: [1] }, e: '', f: 1 }],
  ['v: {\n\t"a": 1\n}', { a: 1 }],
  ['v: ["a",#b\n  c]#d', ['a', 'c']],
  ['v: [-, -f, -]', ['-', '-f', '-']],
  ['v: [a:1, b:, c: 1, d:]', ['a:1', 'b:', { c: 1 }, 'd:']],
  ['v: [http://a/b?c]', REFUSED],
  ['v: [::1]', REFUSED],
  ['v: {a:{b: 1}}', REFUSED],
  ['v: {a\n  b: 1}', REFUSED],

  ['v:\ta\tb\t', 'a\tb'],
  ['v: a\n  \t\nw: 1', 'a'],
  ['v: |\n  a\n  \tb', 'a\n\tb\n'],
  ['v:\n\t- a', REFUSED],
  ['v:\n-\ta', REFUSED],
  ['v: a\n\t\nw: 1', REFUSED],
  ['v: 1\n\t# note', REFUSED],
  ['v: |\n  \ta', REFUSED],

  ['v: a: b', REFUSED],
  ['v: [a', REFUSED],
  ['v: "a', REFUSED],
  ['v: @a', REFUSED],
  ['v:\n  a: 1\n b: 2', REFUSED],
  ['v: a\u0007', REFUSED],
  ['v: 1\n--- {}', REFUSED],
  ['v: 1\n...\nv: 2', 1],
];

/** A whole manifest around such a text. */
export const manifestWith = (text: string, name = 'a') =>
  `apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: ${name}}\n${text}`;
