import type { Report } from '../release/report/report.ts';
import type { Group } from './grouping.ts';

/** Something that was not held against the gate, and why. */
export interface LeftOut {
  readonly subject: string;
  readonly reason: string;
}

export function leftOut(report: Report, groups: readonly Group[]): LeftOut[] {
  const ignored = groups.flatMap(({ name, members: [object] }) =>
    (object.ignored ?? []).map(({ finding, path, reason, expires }) => ({
      subject: path ? `${name} ${path}` : name,
      reason: `${finding} ignored${expires ? ` until ${expires}` : ''}: ${reason}`,
    })),
  );
  const skipped = [
    ...groups.flatMap(({ name, members: [{ outcome, reason }] }) => (outcome === 'skipped' ? [{ name, reason }] : [])),
    ...(report.skippedFiles ?? []).map(({ file, reason }) => ({ name: file, reason })),
  ].map(({ name, reason }) => ({ subject: name, reason: reason ? `skipped: ${reason}` : 'skipped' }));
  return [...ignored, ...skipped];
}
