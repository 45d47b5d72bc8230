import { describe, expect, it } from 'vitest';
import { isImmutableCause } from '../../../../shared/apiserver/validation/immutable.ts';
import { askEngine } from '../../../kinds/answers.ts';
import { CASES } from '../../../kinds/cases.ts';
import { play } from '../../../kinds/play.ts';

describe('built-in kinds', () => {
  it.each(CASES.map((each) => [each.of, each.title, each] as const))('%s %s', async (_of, _title, each) => {
    const { body } = await play(each, 'case', (type, request, live) => askEngine(type, live, request));
    expect(body.details?.causes?.some(isImmutableCause) ?? false).toBe(each.immutable ?? false);
  });
});
