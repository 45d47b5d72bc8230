import { expect, test } from 'vitest';
import { listedVariables, substituteVariables } from '../../../../shared/tools/flux/substitute.ts';

const VARIABLES = { ENV: 'prod', COUNT: '3', QUOTED: '"3"', EMPTY: '' };
const substitute = (value: string, metadata = {}) =>
  substituteVariables({ object: { metadata, list: [value] } }, listedVariables(VARIABLES));

test.each([
  ['web-${ENV}', 'web-prod'],
  ['${COUNT}', 3],
  ['${QUOTED}', '3'],
  ['a\n${COUNT}', 'a\n3'],
  ['${UNSET:=small}', 'small'],
  ['${EMPTY:-${ENV}}', 'prod'],
  ['${ENV^^} ${ENV:1:2} ${ENV/od/e}', 'PROD ro pre'],
  ['${ENV#p?} ${ENV%o*} ${#ENV} ${ENV/#p/P}', 'od pr 4 Prod'],
  ['$${ENV} $ENV', '${ENV} $ENV'],
])('%j becomes %j', (text, value) => {
  expect(substitute(text)).toEqual({ object: { metadata: {}, list: [value] } });
});

test.each([
  ['web-${UNSET}', 'the variable UNSET has no value in the configuration'],
  ['${constructor}', 'the variable constructor has no value in the configuration'],
])('%j cannot be known', (text, reason) => {
  expect(substitute(text)).toEqual({
    object: { metadata: {}, list: [text] },
    unknownValues: [{ at: ['list', 0], reason, isStable: true }],
  });
});

test('an object can opt out', () => {
  const annotations = { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' };
  expect(substitute('${ENV}', { annotations }).object.list).toEqual(['${ENV}']);
});
