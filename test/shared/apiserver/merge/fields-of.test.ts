import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fieldsOf } from '../../../../shared/apiserver/merge/fields-of.ts';
import { OPAQUE, SCHEMALESS } from '../../../../shared/apiserver/schema/schema.ts';

const struct = (fields: Record<string, any>) => ({
  map: { fields: new Map(Object.entries(fields).map(([name, schema]) => [name, { schema }])), atomic: false },
});
const item = struct({ name: OPAQUE, image: OPAQUE, labels: SCHEMALESS });
const schema = struct({
  named: { list: { items: item, type: 'keyed', keys: ['name'] } },
  set: { list: { items: OPAQUE, type: 'set', keys: [] } },
  inner: item,
});

const word = fc.constantFrom('a', 'b');
const some = (fields: any) => fc.record(fields, { requiredKeys: [] });
const labels = fc.option(some({ a: word, b: some({ a: word }) }));
const items = some({ name: word, image: word, labels });
const values = some({ named: fc.array(items, { maxLength: 3 }), set: fc.array(word, { maxLength: 2 }), inner: items });

test('a value claims the same fields, whatever set they are shared with', () => {
  const property = fc.property(values, values, (before: any, change: any) => {
    const after = () => structuredClone({ ...before, ...change });
    const alone = fieldsOf(after(), schema).toFieldsV1();
    expect(fieldsOf(after(), schema, fieldsOf(before, schema)).toFieldsV1()).toEqual(alone);
  });
  fc.assert(property, { seed: 4, numRuns: 3000 });
});
