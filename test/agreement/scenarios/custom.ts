import { clone } from '../../../shared/value/json.ts';
import { definition, freeForm, GROUP, integer, keyedBy, listOf, mapOf, object, string } from '../definitions.ts';
import { apply, create, force, merge, type Scenario, type Write } from '../scenario.ts';

const custom = (name: string, kind: string, steps: Scenario['steps']): Scenario => ({
  name,
  apiVersion: `${GROUP}/v1`,
  kind,
  steps,
});
const define = (kind: string, spec: object) => ({ define: definition(kind, { spec: object(spec) }) });

/** Tries each value alone on a field with its schema. */
function trials(name: string, kind: string, cases: [schema: object, ...values: unknown[]][]): Scenario {
  const fields = Object.fromEntries(cases.map(([schema], index) => [`f${index}`, schema]));
  const writes = cases.flatMap(([, ...values], index) =>
    values.map((value) => apply('ann', { spec: { [`f${index}`]: value } })),
  );
  return custom(name, kind, [define(kind, fields), ...writes]);
}

const format = (name: string) => ({ ...string, format: name });
const pattern = (source: string) => ({ ...string, pattern: source });
const either = object({ a: string, b: string }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] });

function twoVersions() {
  const { define: crd } = define('Ferry', { seats: integer, flag: { ...string, default: 'blue' } });
  crd.spec.versions.push({ ...clone(crd.spec.versions[0]), name: 'v1beta1', storage: false });
  return { define: crd };
}
const inBeta = (write: Write): Write => ({ ...write, apiVersion: `${GROUP}/v1beta1` });

export const CUSTOM: Scenario[] = [
  trials('custom-checks', 'Gauge', [
    [integer, 1, 1.5, '1', 2n ** 63n - 1n, 1e300, null],
    [{ ...integer, format: 'int32' }, 2 ** 31 - 1, 2 ** 31],
    [{ ...integer, minimum: 1, maximum: 5, exclusiveMaximum: true }, 0, 1, 4, 5],
    [{ type: 'number', minimum: 0.5, maximum: 2.5 }, 0, 0.25, 2.75],
    [{ type: 'number', multipleOf: 0.1 }, 0.3, 0.35, 2],
    [{ ...string, minLength: 2, maxLength: 3 }, 'a', '😀😀😀', 'abcd'],
    [{ ...string, enum: ['a'], nullable: true }, 'a', 'b', null],
    [listOf(integer, { minItems: 1, maxItems: 2 }), [], [1], [1, 2, 3], [null]],
    [mapOf(string, { minProperties: 1, maxProperties: 1 }), {}, { a: '' }, { a: '', b: '' }],
    [either, { a: '' }, {}, { a: '', b: '' }],
    [
      { ...string, not: { enum: ['no'] }, allOf: [{ minLength: 2 }], anyOf: [{ pattern: 'o' }, { pattern: 'e' }] },
      'no',
      'o',
      'yes',
      'why',
    ],
    [{ 'x-kubernetes-int-or-string': true, pattern: '^\\d+%$' }, 1, '1%', '1', 1.5, {}],
    [
      { type: 'object', 'x-kubernetes-embedded-resource': true, ...freeForm },
      { apiVersion: 'v1', kind: 'Leaf' },
      { apiVersion: 'v1' },
      { apiVersion: 'a/b/c', kind: 'Leaf' },
      { apiVersion: 'v1', kind: 'No Leaf' },
      { apiVersion: 'v1', kind: 'Leaf', metadata: { name: 'Any Name', creationTimestamp: null } },
      { apiVersion: 'v1', kind: 'Leaf', metadata: { labels: { 'no key': '' } } },
    ],
  ]),
  trials('custom-formats', 'Stencil', [
    [
      format('date-time'),
      '2024-02-29T10:00:00Z',
      '2023-02-29T10:00:00Z',
      '2024-01-01t10:00:00.5+01:00',
      '2024-01-01T24:00:00Z',
      '2024-01-01',
      '',
    ],
    [format('date'), '2024-12-31', '2024-13-01', '24-1-1'],
    [format('duration'), '1h30m', '1.5s', '0', '3 days', 'in 3 days', '2w', '5', 'soon', '1 fortnight', '-1h', ''],
    [format('byte'), 'YQ==', 'YQ', '', 'a-b_', 'Y==='],
    [format('uuid'), '123e4567-e89b-12d3-a456-426614174000', '123E4567E89B12D3A456426614174000', '123'],
    [format('uuid4'), '123e4567-e89b-42d3-a456-426614174000', '123e4567-e89b-12d3-a456-426614174000'],
    [format('ipv4'), '10.0.0.1', '10.0.0.256', '010.0.0.1', '::1', '::ffff:10.0.0.1'],
    [format('ipv6'), '::', 'fe80::1', '1:2:3:4:5:6:7:8', '1::2::3', '::ffff:10.0.0.1', '10.0.0.1', 'fe80::1%eth0'],
    [format('cidr'), '10.0.0.1/8', '10.0.0.0/33', 'fd00::/64', '10.0.0.0', '010.0.0.0/8'],
    [format('mac'), '00:1b:44:11:3a:b7', '00-1B-44-11-3A-B7', '001b.4411.3ab7', '00:1b:44:11:3a', '00:1b-44:11:3a:b7'],
    [format('hostname'), 'web', 'my-web.example.com', '-web', 'a..b', 'a_b', ''],
    [format('uri'), 'https://example.com:8443/a?b=c#d', '/path', 'mailto:a@b', 'example.com', ''],
    [format('email'), 'a.b+c@example.com', 'nobody'],
    [format('hexcolor'), '#fff', 'ffffff', '#ffff'],
    [format('k8s-short-name'), 'web-1', 'web.1'],
    [format('made-up'), 'anything'],
  ]),
  trials('custom-patterns', 'Loom', [
    [pattern('b+'), 'abc', 'ac'],
    [pattern('^(a|bc){2,3}$'), 'abc', 'a', 'abcaa', 'aa\n'],
    [pattern('^(?i)ab(?-i:c)$'), 'ABc', 'ABC'],
    [pattern('(?m)^b$'), 'a\nb\nc', 'ab'],
    [pattern('^a.(?s:.)$'), 'a\r\n', 'a\nb'],
    [pattern('^[]a-c[:digit:]\\-_.]+$'), ']b1-_.', 'd'],
    [pattern('^[^\\d\\s]\\W\\S$'), 'a-b', '1-b', '\u00a0-\u00a0'],
    [pattern('^[\\w-.]+$'), 'a-b.c', 'a,b'],
    [pattern('^\\pL\\p{Greek}\\P{Lu}\\p{^N}$'), 'éλa-', 'éλA-'],
    [pattern('\\A\\Qa.b\\E\\x41\\x{1F600}\\101\\z'), 'a.bA😀A', 'axbA😀A'],
    [pattern('\\bcat\\B'), 'a cats', 'a cat'],
    [pattern('^a{,2}\\/(?P<rest>x*?)$'), 'a{,2}/xx', 'aa/x'],
    [pattern('^(a*)*(|b)$'), '', 'aab', `${'a'.repeat(60)}c`],
  ]),
  custom('custom-schema-changes', 'Cellar', [
    define('Cellar', {
      name: string,
      racks: mapOf(string),
      gone: string,
      casks: listOf(object({ id: string, age: integer }, { required: ['id'] }), keyedBy('id')),
    }),
    create('ann', {
      spec: { name: 'much too long', racks: { a: '1' }, gone: 'x', stray: 'x', casks: [{ id: 'a', age: 9 }] },
    }),
    apply('bo', { spec: { racks: { b: '1' } } }),
    define('Cellar', {
      name: { ...string, maxLength: 3 },
      racks: mapOf(string, { 'x-kubernetes-map-type': 'atomic' }),
      added: { ...string, default: 'new' },
      casks: listOf(object({ id: string, age: { ...integer, maximum: 5 } }, { required: ['id'] }), keyedBy('id')),
    }),
    apply('bo', { spec: { racks: { b: '1' } } }),
    force('bo', { spec: { racks: { b: '1' }, casks: [{ id: 'b', age: 1 }] } }),
    merge('cy', { spec: { name: 'still too long' } }),
    merge('cy', { spec: { casks: [{ id: 'c' }, { id: 'a', age: 9 }] } }),
    merge('cy', { spec: { casks: [{ id: 'c', age: 9 }] } }),
    merge('cy', { spec: { casks: [{ id: 'c' }, { id: 'c' }] } }),
    apply('cy', { spec: { gone: 'y' } }),
  ]),
  custom('custom-versions', 'Ferry', [
    twoVersions(),
    inBeta(create('ann', { spec: { seats: 1 } })),
    apply('bo', { spec: { seats: 2 } }),
    merge('ann', { spec: { flag: 'red' } }),
    inBeta(force('bo', { spec: { seats: 2 } })),
    apply('bo', { spec: { flag: 'red' } }),
  ]),
  custom('custom-immutable-field', 'Plaque', [
    define('Plaque', { text: { ...string, 'x-kubernetes-validations': [{ rule: 'self == oldSelf' }] }, size: integer }),
    apply('ann', { spec: { size: 1 } }),
    apply('ann', { spec: { size: 1, text: 'a' } }),
    apply('ann', { spec: { size: 1, text: 'b' } }),
    apply('ann', { spec: { size: 2, text: 'a' } }),
    apply('ann', { spec: { size: 2 } }),
  ]),
];
