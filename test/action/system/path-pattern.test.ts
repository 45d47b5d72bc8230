import { resolve } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { resolvedIn } from '../../../action/system/files/path-pattern.ts';

test('a path is resolved in a folder as Node resolves it', () => {
  const steps = fc.array(fc.constantFrom('..', '..', '.', '', 'a', 'b.yaml', 'c..', '.d', 'e f'), { maxLength: 5 });
  const property = fc.property(fc.constantFrom('/', '/a', '/a/b/c'), steps, (folder, path) => {
    expect(resolvedIn(resolve(folder), path.join('/'))).toBe(resolve(folder, path.join('/')));
  });
  fc.assert(property, { seed: 5, numRuns: 3000 });
});
