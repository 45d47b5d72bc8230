import type { ObjectReport, Report } from './report.ts';

export const FAILURES = [
  'conflict',
  'overwrite',
  'invalid',
  'unknown',
  'rollout',
  'delete',
  'drift',
  'warning',
  'unchecked',
] as const;
export type Failure = (typeof FAILURES)[number];

export const CHECK_FAILS_ON: readonly Failure[] = ['conflict', 'overwrite', 'invalid', 'unknown', 'rollout'];
export const DRIFT_FAILS_ON: readonly Failure[] = ['drift', 'unknown'];

export function stopsRollout({ code }: { readonly code?: string }): boolean {
  return code === 'pods-refused';
}

const FOUND: Record<Failure, (object: ObjectReport) => boolean> = {
  conflict: ({ outcome, conflicts }) => outcome === 'conflict' || conflicts.length > 0,
  overwrite: ({ overwrites }) => overwrites.length > 0,
  invalid: ({ outcome }) => outcome === 'invalid',
  unknown: ({ outcome }) => outcome === 'unknown',
  rollout: ({ warnings }) => warnings.some(stopsRollout),
  delete: ({ outcome }) => outcome === 'delete',
  drift: ({ drift }) => drift.length > 0,
  warning: ({ warnings }) => warnings.length > 0,
  // It belongs to the report as a whole.
  unchecked: () => false,
};

/** Those of `failOn` that this object trips. */
export function failuresOf(object: ObjectReport, failOn: readonly Failure[]): Failure[] {
  return failOn.filter((failure) => FOUND[failure](object));
}

export function passes(report: Report, failOn: readonly Failure[]): boolean {
  if (failOn.includes('unchecked') && report.unchecked?.length) return false;
  return report.objects.every((object) => failuresOf(object, failOn).length === 0);
}
