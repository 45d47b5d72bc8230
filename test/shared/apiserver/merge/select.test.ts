import { expect, test } from 'vitest';
import { keyStep } from '../../../../shared/apiserver/fields/path.ts';
import { valueAt } from '../../../../shared/apiserver/merge/select.ts';
import { SCHEMALESS } from '../../../../shared/apiserver/schema/schema.ts';

test.each([1, 20])('a list of %i items is searched by the keys of the schema at hand', (length) => {
  const ports = Array.from({ length }, (_, port) => ({ name: `p${port}`, port }));
  const keyedBy = (key: string) => ({ list: { type: 'keyed', keys: [key], items: SCHEMALESS } }) as const;
  expect(valueAt(ports, [keyStep({ name: 'p0' })], keyedBy('name'))).toBe(ports[0]);
  expect(valueAt(ports, [keyStep({ port: 0 })], keyedBy('port'))).toBe(ports[0]);
});
