import type { Acceptance, Gate } from '../release/report/gate.ts';
import type { Unchecked } from '../release/report/report.ts';
import { type Stop, unmatchedNote, type Verdict } from '../release/report/verdict.ts';
import { groupedBy } from '../value/grouping.ts';

/** The ids that are still to be accepted. */
export function openIds(stops: readonly Stop[]): string[] {
  return [...new Set(stops.flatMap(({ id, acceptance }) => (acceptance ? [] : id)))];
}

export function acceptancesOf(stops: readonly Stop[]): Acceptance[] {
  return [...new Set(stops.flatMap(({ acceptance }) => acceptance ?? []))];
}

export function stopsOfGaps({ blocking, accepted }: Verdict, { command }: Gate): Map<Unchecked | undefined, Stop[]> {
  return groupedBy(command === 'check' ? [...blocking, ...accepted] : [], ({ unchecked }) => unchecked);
}

/** What is said of acceptances that stand beside no finding. */
export function acceptanceNotes({ accepted, unmatched }: Verdict): string[] {
  const sources = accepted.flatMap(({ source, acceptance: { by, reason } = {} }) =>
    source
      ? `The source ${source} is trusted for this change${by ? `, by ${by}` : ''}${reason ? `: ${reason}` : '.'}`
      : [],
  );
  return [...sources, ...unmatched.map(unmatchedNote)];
}
