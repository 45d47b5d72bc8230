import type { DataAge } from '../release/live/live-source.ts';
import { CHECK_FAILS_ON, DRIFT_FAILS_ON, FAILURES, type Failure, stopsRollout } from '../release/report/gate.ts';
import type { Outcome, Report, Unchecked } from '../release/report/report.ts';
import { counted, duration } from '../value/text/wording.ts';
import { UNCHECKED } from '../release/report/codes.ts';
import { groupedBy } from '../value/grouping.ts';

/** Which command made a report, and which findings fail it. */
export interface Gate {
  readonly command: 'check' | 'drift';
  readonly failOn: readonly Failure[];
}

export interface Verdict {
  /** `tolerated`: it passes only because `failOn` leaves out a finding that fails by default. */
  readonly level: 'failed' | 'tolerated' | 'passed';
  readonly headline: string;
}

const NOUNS: Record<Exclude<Failure, 'unchecked'>, string> = {
  conflict: 'conflict',
  overwrite: 'overwrite',
  invalid: 'invalid object',
  unknown: 'unknown object',
  rollout: 'stuck rollout',
  delete: 'deletion',
  drift: 'drift finding',
  warning: 'warning',
};

export function verdictOf(report: Report, { command, failOn }: Gate): Verdict {
  const { conflict, conflicts, overwrites, warnings, ...summary } = report.summary;
  const { unchecked = [] } = report;
  const rollout = report.objects.reduce((sum, object) => sum + object.warnings.filter(stopsRollout).length, 0);
  // Refused Pods count once: as a warning only where that alone blocks.
  const isMereWarning = failOn.includes('warning') && !failOn.includes('rollout');
  const counts = {
    ...summary,
    rollout,
    conflict: Math.max(conflict, conflicts),
    overwrite: overwrites,
    warning: isMereWarning ? warnings : warnings - rollout,
    unchecked: unchecked.length,
  };
  const describe = (failures: Failure[]): string =>
    failures
      .map((one) => (one === 'unchecked' ? describeUnchecked(unchecked) : counted(counts[one], NOUNS[one])))
      .join(', ');
  const found = FAILURES.filter((failure) => counts[failure] > 0);
  const blocking = found.filter((failure) => failOn.includes(failure));
  if (blocking.length > 0) {
    return { level: 'failed', headline: `${command === 'check' ? 'Blocked' : 'Failed'}: ${describe(blocking)}` };
  }
  const serious = command === 'check' ? CHECK_FAILS_ON : [...DRIFT_FAILS_ON, 'invalid'];
  const level = found.some((failure) => serious.includes(failure)) ? 'tolerated' : 'passed';
  if (summary.objects === summary.skipped) {
    return { level, headline: `Passed: no object was checked${found.length > 0 ? `; ${describe(found)}` : ''}` };
  }
  if (found.length > 0) return { level, headline: `Passed, with ${describe(found)}` };
  return { level, headline: command === 'check' ? 'Passed: nothing stands in the way' : 'Passed: no drift' };
}

function describeUnchecked(unchecked: readonly Unchecked[]): string {
  const counts = [...groupedBy(unchecked, ({ code }) => code)].map(([code, { length }]) => {
    // A newer Worker may know codes that this client does not.
    const [one, several] = UNCHECKED[code] ?? ['check left out', 'checks left out'];
    return counted(length, one, several);
  });
  return counts.join(', ');
}

const OUTCOME_WORDS: Record<Outcome, string> = {
  conflict: 'in conflict',
  invalid: 'invalid',
  unknown: 'unknown',
  create: 'to create',
  update: 'to update',
  delete: 'to delete',
  unchanged: 'unchanged',
  skipped: 'skipped',
};

/** What was looked at, and what was left out. */
export function tally({ summary, objects, skippedFiles = [] }: Report, { command }: Gate): string {
  const drifted = objects.filter(({ drift }) => drift.length > 0).length;
  const outcomes = command === 'check' ? Object.keys(OUTCOME_WORDS) : ['invalid', 'unknown', 'skipped'];
  const parts = (outcomes as Outcome[]).flatMap((outcome) =>
    summary[outcome] > 0 ? `${summary[outcome]} ${OUTCOME_WORDS[outcome]}` : [],
  );
  const ignored = objects.reduce((sum, object) => sum + (object.ignored?.length ?? 0), 0);
  return [
    `${counted(summary.objects, 'object')}${parts.length > 0 ? `: ${parts.join(', ')}` : ''}.`,
    drifted > 0 && `${counted(drifted, 'has', 'have')} drifted.`,
    skippedFiles.length > 0 && `${counted(skippedFiles.length, 'file')} skipped.`,
    ignored > 0 && `${counted(ignored, 'finding')} ignored.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** How old a cluster's data is and which Kubernetes it was judged as, with no outside text in it. */
export function describeAge(data: DataAge): string {
  const version = /^\d+\.\d+$/.exec(data.kubernetes ?? '')?.[0];
  return version ? `${ageOf(data)}, ${data.assumed ? 'assumed to be ' : ''}Kubernetes ${version}` : ageOf(data);
}

function ageOf({ source, ageSeconds }: DataAge): string {
  const age = ageSeconds === undefined ? undefined : duration(ageSeconds);
  if (source === 'mirror') return age ? `synced ${age} ago` : 'no complete sync';
  if (source === 'file') return age ? `a file, ${age} old` : 'a file of unknown age';
  return 'read just now';
}
