import { pathOfKeys } from '../../apiserver/merge/place.ts';
import type { Keys } from '../../cluster/admission/request.ts';
import type { Warning } from '../../release/report/report.ts';
import type { CheckFinding } from './check.ts';
import type { Edit } from './graph/graph.ts';

/** `at` is the field of the changed object that is most to blame. */
export type Consequence = Pick<Warning, 'code' | 'message' | 'fix'> & { readonly certain: boolean; readonly at?: Keys };

/** A consequence stands on the changed object that causes it. Its message names the object that suffers. */
export function findingOn({ release, ref, type, after }: Edit, { at, ...warning }: Consequence): CheckFinding {
  const path = after && at ? pathOfKeys(after, at, type.schema) : [];
  return { release, ref, apiVersion: type.apiVersion, warning: { ...warning, path } };
}
