import { expect, test } from 'vitest';
import { clone } from '../../../../shared/value/json.ts';
import { SAMPLES } from '../../../kinds/samples.ts';
import { frozen } from '../../../support/json-values.ts';

test.each(SAMPLES)('$id is stored alike whether or not its parts have been decoded before', ({ type, manifest }) => {
  let shared = frozen(clone(manifest));
  let copied = manifest;
  for (const step of ['decode', 'persist', 'decode', 'persist'] as const) {
    shared = frozen(type.rules[step](shared));
    copied = type.rules[step](clone(copied));
    expect(shared).toEqual(copied);
  }
});
