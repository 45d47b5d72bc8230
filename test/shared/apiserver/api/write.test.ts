import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ApiError } from '../../../../shared/apiserver/meta/status.ts';
import { write } from '../../../../shared/apiserver/api/write.ts';
import type { WriteRequest } from '../../../../shared/apiserver/meta/write-request.ts';
import { ConflictError } from '../../../../shared/apiserver/ownership/conflict.ts';
import { withoutOwners } from '../../../../shared/apiserver/ownership/owner.ts';
import { withIn } from '../../../../shared/value/json.ts';
import { stringifyJson } from '../../../../shared/value/json-text.ts';
import { type Move, moves, requestFor } from '../../../agreement/moves.ts';
import { SUBJECTS, type Subject, typeOf } from '../../../agreement/subjects.ts';
import { frozen } from '../../../support/json-values.ts';

const stamps = (resourceVersion?: string) => ({ now: '2026-01-01T00:00:00Z', uid: 'uid', resourceVersion });

function attempt(subject: Subject, live: any, request: WriteRequest, version?: string) {
  try {
    return write(typeOf(subject), frozen(live), frozen(request), stamps(version));
  } catch (error) {
    if (error instanceof ApiError) return error;
    throw error;
  }
}

function lifeOf(subject: Subject, history: Move[]) {
  let live: any;
  for (const [index, move] of history.entries()) {
    const result = attempt(subject, live, requestFor(subject, move, 'sample', live), String(index + 1));
    if (!(result instanceof ApiError)) live = result.outcome === 'deleted' ? undefined : result.object;
  }
  return live;
}

describe.each(SUBJECTS)('on a $kind with a random past', (subject) => {
  function forAny(change: Partial<Move>, check: (live: any, request: WriteRequest) => void) {
    const property = fc.property(fc.array(moves(subject), { maxLength: 6 }), moves(subject), (history, move) => {
      const live = lifeOf(subject, history);
      check(live, requestFor(subject, { ...move, ...change }, 'sample', live));
    });
    fc.assert(property, { seed: 11, numRuns: 40, unbiased: true });
  }

  test('applying twice leaves the values that applying once does', () => {
    forAny({ action: 'apply', force: true }, (live, request) => {
      // On the server too, a null list key adds its item each time, and a null or field that gets pruned raises the generation.
      fc.pre(!/null|"stray"/.test(stringifyJson(request.body)));
      // So does an empty list or map in a NetworkPolicy, as the recordings show.
      fc.pre(subject.kind !== 'NetworkPolicy' || !/\[]|"matchLabels":{}/.test(stringifyJson(request.body)));
      const once = attempt(subject, live, request);
      fc.pre(!(once instanceof ApiError) && once.outcome !== 'deleted');
      const twice = write(typeOf(subject), once.object, request, stamps());
      expect(withoutOwners(twice.object)).toEqual(withoutOwners(once.object));
    });
  });

  test('a dry run equals the write, but for its resourceVersion', () => {
    forAny({}, (live, request) => {
      const [dry, real] = [attempt(subject, live, request), attempt(subject, live, request, 'next')];
      const view = (result: typeof dry) =>
        result instanceof ApiError
          ? result.status
          : [result.outcome, withIn(result.object, ['metadata', 'resourceVersion'], '')];
      expect(view(dry)).toEqual(view(real));
    });
  });

  test('a forced apply never conflicts', () => {
    forAny({ action: 'apply', force: true }, (live, request) => {
      expect(attempt(subject, live, request)).not.toBeInstanceOf(ConflictError);
    });
  });
});
