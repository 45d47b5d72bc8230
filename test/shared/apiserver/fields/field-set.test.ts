import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FieldSet } from '../../../../shared/apiserver/fields/field-set.ts';
import {
  fieldStep,
  formatPath,
  keyStep,
  PathError,
  parseStep,
  valueStep,
} from '../../../../shared/apiserver/fields/path.ts';
import { jsonFrom, survives } from '../../../support/json-values.ts';

const scalar = fc.constantFrom<any>('a', '<"\\>', '', 80, true, 2n ** 60n);
const step = fc.oneof(
  fc.constantFrom('a', 'b', '.', '', '__proto__', 'x.y/z').map(fieldStep),
  fc.record({ name: scalar, port: scalar }).map(keyStep),
  scalar.map(valueStep),
);
const paths = fc.array(fc.array(step, { minLength: 1, maxLength: 3 }));
const texts = (set: FieldSet) => new Set(set.paths().map((path) => JSON.stringify(path)));

test('a set survives FieldsV1 and back', () => {
  const property = fc.property(paths, (members) => {
    const decoded = FieldSet.fromFieldsV1(JSON.parse(JSON.stringify(FieldSet.of(members).toFieldsV1())));
    expect(texts(decoded)).toEqual(new Set(members.map((path) => JSON.stringify(path))));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('union, intersection and difference are those of the sets of paths', () => {
  const property = fc.property(paths, paths, paths, (shared, left, right) => {
    const [a, b] = [FieldSet.of([...shared, ...left]), FieldSet.of([...shared, ...right])];
    const [inA, inB] = [[...texts(a)], texts(b)];
    expect(texts(a.union(b))).toEqual(new Set([...inA, ...inB]));
    expect(texts(a.intersection(b))).toEqual(new Set(inA.filter((path) => inB.has(path))));
    expect(texts(a.difference(b))).toEqual(new Set(inA.filter((path) => !inB.has(path))));
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});

test('two spellings of a key are one step', () => {
  const set = FieldSet.fromFieldsV1({ 'k:{ "protocol": "TCP", "port": 80 }': {} });
  expect(set.has([keyStep({ port: 80, protocol: 'TCP' })])).toBe(true);
});

test('paths are spelled as in a conflict', () => {
  const path = [fieldStep('ports'), keyStep({ protocol: 'TCP', port: 80 }), fieldStep('a.b'), valueStep('x')];
  expect(formatPath(path)).toBe('.ports[port=80,protocol="TCP"].a.b[="x"]');
});

test('any JSON is FieldsV1 or a PathError', () => {
  const words = [
    '.',
    'f:a',
    'f:',
    'k:{"a":1}',
    'k:{',
    'k:[]',
    'k:null',
    'v:1',
    'v:',
    'v:{"a":[]}',
    'i:0',
    'i:-1',
    'x:y',
  ];
  const read = (value: any) => survives(() => FieldSet.fromFieldsV1(value).paths().map(formatPath), PathError);
  expect(new Set(fc.sample(jsonFrom(words), { seed: 3, numRuns: 5000 }).map(read))).toEqual(new Set([true, false]));
});

test('any text is a step or a PathError', () => {
  const text = fc.tuple(
    fc.constantFrom('f:', 'k:', 'v:', 'i:', ''),
    fc.oneof(fc.json(), fc.string({ unit: 'binary' })),
  );
  const read = (parts: string[]) => survives(() => parseStep(parts.join('')), PathError);
  expect(new Set(fc.sample(text, { seed: 4, numRuns: 3000 }).map(read))).toEqual(new Set([true, false]));
});
