import { expect, it } from 'vitest';
import { Registry } from '../../../../shared/apiserver/api/registry.ts';
import { DEFINITIONS } from '../../../agreement/subjects.ts';

it("names the scale's count too when a value that is no object stands in its way", () => {
  const [apiVersion, kind] = ['agreement.fieldgate.test/v1', 'Orchard'];
  const { rules } = new Registry(DEFINITIONS).byKind(apiVersion, kind)!;
  const errors = rules.validate({ apiVersion, kind, metadata: { name: 'a' }, spec: 'moth' }, undefined, 'main');
  expect(errors.map(({ field }) => field)).toEqual(['spec', '.spec.rows']);
});
