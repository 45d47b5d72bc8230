import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Registry } from '../../../../shared/apiserver/api/registry.ts';
import { ApiError } from '../../../../shared/apiserver/meta/status.ts';
import { write } from '../../../../shared/apiserver/api/write.ts';
import type { Verb } from '../../../../shared/apiserver/meta/write-request.ts';
import { LIMITS } from '../../../../shared/limits.ts';
import { applyJsonPatch } from '../../../../shared/apiserver/patch/json-patch.ts';
import { env, inMain, web } from '../../../agreement/scenarios/ownership.ts';
import { jsonFrom, survives } from '../../../support/json-values.ts';

const type = new Registry().byKind('apps/v1', 'Deployment')!;
const identity = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' } };
const send = (live: any, verb: Verb) =>
  write(
    type,
    live,
    { ...verb, namespace: 'shop', name: 'web', manager: 'ann' },
    { now: '2026-01-01T00:00:00Z', uid: 'uid' },
  );
const live = send(undefined, { verb: 'create', body: { ...identity, ...web({}, env('A', 'B')) } }).object;

const WORDS = [
  'name',
  'A',
  'value',
  'env',
  'args',
  'ports',
  'containerPort',
  'replace',
  'delete',
  '$patch',
  '$retainKeys',
  '$setElementOrder/env',
  '$deleteFromPrimitiveList/env',
  'labels',
  'finalizers',
  'managedFields',
  'ownerReferences',
];
const anything = jsonFrom(WORDS);
const members = fc.dictionary(fc.constantFrom(...WORDS), anything, { maxKeys: 2, noNullPrototype: true });
const body = fc.oneof(
  anything,
  members.map(inMain),
  members.map((metadata) => ({ metadata })),
);
const pointer = fc.oneof(
  fc.constantFrom(
    '',
    '/',
    '/spec',
    '/metadata',
    '/__proto__/x',
    '/metadata/managedFields/0',
    '/spec/template/spec/containers/0/env/-',
    '/spec/template/spec/containers/-1',
  ),
  anything,
);
const operation = fc.record({
  op: fc.constantFrom('add', 'remove', 'replace', 'move', 'copy', 'test'),
  path: pointer,
  from: pointer,
  value: anything,
});

test.each<[string, fc.Arbitrary<Verb>]>([
  ['merge patch', body.map((patch) => ({ verb: 'patch', patchType: 'merge', body: patch }))],
  ['strategic merge patch', body.map((patch) => ({ verb: 'patch', patchType: 'strategic', body: patch }))],
  [
    'JSON Patch',
    fc
      .oneof(anything, fc.array(operation, { maxLength: 3 }))
      .map((patch) => ({ verb: 'patch', patchType: 'json', body: patch })),
  ],
  ['apply', body.map((parts) => ({ verb: 'apply', force: true, body: { ...identity, ...parts } }))],
])('any %s gives an object or an ApiError', (_, verbs) => {
  const outcomes = fc
    .sample(verbs, { seed: 5, numRuns: 3000 })
    .map((verb) => survives(() => send(live, verb), ApiError));
  expect(new Set(outcomes)).toEqual(new Set([true, false]));
  expect(Object.keys(Object.prototype)).toEqual([]);
});

test('a JSON Patch cannot grow an object by copying it into itself', () => {
  const doubling = Array.from({ length: 60 }, (_, index) => ({ op: 'copy', from: '', path: `/copy${index}` }));
  expect(() => applyJsonPatch({ text: 'x'.repeat(1000) }, doubling)).toThrow(
    `may copy at most ${LIMITS.objectBytes} bytes`,
  );
});

test('a JSON Patch names its limit on operations', () => {
  const operations = Array.from({ length: LIMITS.patchOperations + 1 }, () => ({ op: 'test', path: '/a' }));
  expect(() => applyJsonPatch({}, operations)).toThrow(`at most ${LIMITS.patchOperations} operations`);
});
