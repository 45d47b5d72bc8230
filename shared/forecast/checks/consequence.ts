import { pathOfKeys } from '../../apiserver/merge/place.ts';
import { describeRef, type ObjectRef } from '../../apiserver/meta/object-ref.ts';
import type { Keys } from '../../cluster/admission/request.ts';
import type { Unchecked, Warning } from '../../release/report/report.ts';
import { listed } from '../../value/text/wording.ts';
import type { CheckFinding } from './check.ts';
import type { Edit } from './graph/graph.ts';

/** `at` is the field of the changed object that is most to blame. */
export type Consequence = Pick<Warning, 'code' | 'message' | 'fix'> & { readonly certain: boolean; readonly at?: Keys };

/** A consequence stands on the changed object that causes it. Its message names the object that suffers. */
export function findingOn({ release, ref, type, after }: Edit, { at, ...warning }: Consequence): CheckFinding {
  const path = after && at ? pathOfKeys(after, at, type.schema) : [];
  return { release, ref, apiVersion: type.apiVersion, warning: { ...warning, path } };
}

const MOST_NAMED = 3;

/** Each once, and in an order that is the same at every run. */
export function namesOf(refs: readonly ObjectRef[]): { text: string; areSeveral: boolean } {
  const names = [...new Set(refs.map(describeRef))].sort();
  const text = listed(names, MOST_NAMED);
  return {
    text: names.length > MOST_NAMED ? text : text.replace(/, (?=[^,]*$)/, ' and '),
    areSeveral: names.length > 1,
  };
}

/** Says that the live data leaves open what an edit does. */
export function unreadOn(
  { release, ref, type }: Edit,
  message: string,
  code: Unchecked['code'] = 'references-unread',
): CheckFinding {
  return { release, ref, apiVersion: type.apiVersion, unchecked: [{ code, message }] };
}
