export const FAILURES = [
  'conflict',
  'overwrite',
  'invalid',
  'unknown',
  'rollout',
  'breakage',
  'data-loss',
  'delete',
  'drift',
  'warning',
  'unchecked',
] as const;
export type Failure = (typeof FAILURES)[number];

export const CHECK_FAILS_ON: readonly Failure[] = [
  'conflict',
  'overwrite',
  'invalid',
  'unknown',
  'rollout',
  'breakage',
  'data-loss',
];
export const DRIFT_FAILS_ON: readonly Failure[] = ['drift', 'unknown'];

/** Which command made a report, and which findings fail it. */
export interface Gate {
  readonly command: 'check' | 'drift';
  readonly failOn: readonly Failure[];
  readonly accept?: readonly Acceptance[];
}

/** Lets the finding with this id through. */
export interface Acceptance {
  readonly id: string;
  readonly by?: string;
  readonly reason?: string;
}

/** The words of `fail-on` that cover one finding. */
export interface Words {
  readonly failure: Failure;
  /** It blocks under this word too. */
  readonly alsoAs?: Failure;
}

export function wordsOfWarning({ code, certain }: { readonly code?: string; readonly certain?: boolean }): Words {
  if (code === 'pods-refused') return { failure: 'rollout', alsoAs: 'warning' };
  if (code === 'data-loss') return { failure: 'data-loss', alsoAs: 'warning' };
  if (certain) return { failure: 'breakage', alsoAs: 'warning' };
  return { failure: 'warning', alsoAs: code === 'recreated' ? 'delete' : undefined };
}
