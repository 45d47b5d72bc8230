import { FAILURES, type Failure } from '../../shared/release/report/gate.ts';

export const FAIL_ON_FORM = `"none", or a list of ${FAILURES.join(', ')}`;

/** Reads `conflict,invalid` or `none`. Undefined for anything else: an empty list must not switch the gate off. */
export function parseFailOn(list: string): Failure[] | undefined {
  const words = new Set(list.split(/[\s,]+/).filter(Boolean));
  if (words.size === 1 && words.has('none')) return [];
  const failOn = FAILURES.filter((failure) => words.has(failure));
  return failOn.length > 0 && failOn.length === words.size ? failOn : undefined;
}
