import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { matchesPattern, patternFault } from '../../shared/apiserver/custom/pattern.ts';
import { KubeApiServer } from '../support/kube-apiserver.ts';

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

let server: KubeApiServer;
beforeAll(async () => {
  server = await KubeApiServer.start();
});
afterAll(() => server.stop());

/** What the server says against each of these schemas of a string. It holds a default against the pattern. */
async function complaints(schemas: object[]) {
  const properties = Object.fromEntries(schemas.map((schema, at) => [`p${at}`, { type: 'string', ...schema }]));
  const schema = { openAPIV3Schema: { type: 'object', properties } };
  const spec = {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Press', plural: 'presses' },
    versions: [{ name: 'v1', served: true, storage: true, schema }],
  };
  const body = { metadata: { name: 'presses.example.com' }, spec };
  const answer: any = (await server.request('POST', `${DEFINITIONS}?dryRun=All`, { body })).body;
  const causes: { field: string; message: string }[] = answer.details?.causes ?? [];
  return schemas.map((_, at) => causes.find(({ field }) => field.includes(`[p${at}]`))?.message);
}

const unit = fc.constantFrom(...Array.from('ab\\()[]{}^$|*+?-:,12.dwbzpLQExiP<>=!é😀'));
const PATTERNS = [
  ...String.raw`^([a-z0-9]{1,63}\.){1,127}$ ^[a-z]+{1,63}$ (a{1000}){1000} a{1001} a{2,1} (?=a) (?<=a)b (?<!a)b (a)\1 a++
    (?P<n>a)(?P<n>b) (?<n>a)(?<n>b) (?<1>a) \p{Greek} \p{Any} \p{Xx} \p{Lu} \pL \p{^L}
    [[:alpha:]] [[:nope:]] [\w-.] [a-\d] [z-a] \/ \_ \e \Z \h \C \u0061 \x{110000} \Qa.b (?i)É (?s)a.b (?m)^b$ (?U)a+
    ^\s$ ^\w+$ ^.$ a$ \bb ^[\p{L}\p{Z}\p{N}_.:/=+\-@]{1,256}$`.split(/\s+/),
  ...fc
    .sample(fc.string({ unit, minLength: 1, maxLength: 7 }), { seed: 3, numRuns: 1500 })
    .filter((pattern) => !/\\[pP]\{?\^?(?![LP])\w|\\[pP]\{/.test(pattern)),
];

test('the server refuses the same patterns, in the same words', async () => {
  const said = await complaints(PATTERNS.map((pattern) => ({ pattern })));
  const theirs = PATTERNS.map((pattern, at) => [pattern, said[at]?.split("but isn't: ")[1]]);
  expect(PATTERNS.map((pattern) => [pattern, patternFault(pattern)])).toEqual(theirs);
  expect(said.filter(Boolean).length).toBeGreaterThan(300);
});

test.each(['ab', 'a\nb', 'a\n', 'é', '😀', '\u00a0', '1-2'])(
  'the same patterns match %j on the server',
  async (text) => {
    const valid = PATTERNS.filter((pattern) => !patternFault(pattern));
    const said = await complaints(valid.map((pattern) => ({ pattern, default: text })));
    expect(valid.filter((pattern) => matchesPattern(pattern, text))).toEqual(valid.filter((_, at) => !said[at]));
  },
);
