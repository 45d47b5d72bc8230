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

/** Which command made a report, and which findings fail it. */
export interface Gate {
  readonly command: 'check' | 'drift';
  readonly failOn: readonly Failure[];
}

export function stopsRollout({ code }: { readonly code?: string }): boolean {
  return code === 'pods-refused';
}
