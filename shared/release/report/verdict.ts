import {
  CHECK_FAILS_ON,
  DRIFT_FAILS_ON,
  type Failure,
  FAILURES,
  type Gate,
  type Words,
  wordsOfWarning,
} from './gate.ts';
import type { ObjectReport, Report, Unchecked } from './report.ts';

/** One object's findings of one kind. What was left unchecked belongs to no object. */
export interface VerdictEntry {
  readonly object?: ObjectReport;
  readonly failure: Failure;
  readonly count: number;
}

export interface Verdict {
  readonly passed: boolean;
  /** `tolerated`: it passes only because `failOn` leaves out a finding that fails by default. */
  readonly level: 'failed' | 'tolerated' | 'passed';
  readonly blocking: readonly VerdictEntry[];
  readonly notBlocking: readonly VerdictEntry[];
  readonly unchecked: readonly Unchecked[];
  readonly blocks: (finding: Words) => boolean;
}

const SERIOUS = { check: CHECK_FAILS_ON, drift: [...DRIFT_FAILS_ON, 'invalid'] };

/** The one place that decides whether a report passes, and what stands in its way. Every output asks it. */
export function verdictOf({ objects, unchecked }: Report, { command, failOn }: Gate): Verdict {
  // A finding goes by its second word where that alone blocks.
  const wordFor = ({ failure, alsoAs }: Words): Failure =>
    alsoAs && !failOn.includes(failure) && failOn.includes(alsoAs) ? alsoAs : failure;
  const blocks = (finding: Words): boolean => failOn.includes(wordFor(finding));
  const entries = objects.flatMap((object): VerdictEntry[] => {
    const words = failuresOf(object).map(wordFor);
    return [...new Set(words)].map((failure) => {
      return { object, failure, count: words.filter((word) => word === failure).length };
    });
  });
  if (unchecked.length > 0) entries.push({ failure: 'unchecked', count: unchecked.length });
  const blocking = entries.filter(blocks);
  const notBlocking = entries.filter((entry) => !blocks(entry));
  const passed = blocking.length === 0;
  const isSerious = notBlocking.some(({ failure }) => SERIOUS[command].includes(failure));
  const level = !passed ? 'failed' : isSerious ? 'tolerated' : 'passed';
  return { passed, level, blocking, notBlocking, unchecked, blocks };
}

/** The words of each finding. The outcome `conflict` is a finding of its own only where it names no field. */
function failuresOf({ outcome, conflicts, overwrites, drift, warnings }: ObjectReport): Words[] {
  const failures = [
    ...FAILURES.filter((failure) => failure === outcome && (outcome !== 'conflict' || conflicts.length === 0)),
    ...conflicts.map(() => 'conflict' as const),
    ...overwrites.map(() => 'overwrite' as const),
    ...drift.map(() => 'drift' as const),
  ];
  return [...failures.map((failure) => ({ failure })), ...warnings.map(wordsOfWarning)];
}
