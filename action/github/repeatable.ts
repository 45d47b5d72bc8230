import type { UncheckedCode } from '../../shared/release/report/codes.ts';
import { buildReport, type ObjectReport, type Report } from '../../shared/release/report/report.ts';

export const OF_UNRENDERED: readonly UncheckedCode[] = ['release-unrendered', 'base-unreadable'];

/**
 * A recheck's report without what follows from running no command, of which the check has spoken. That includes files
 * that no release reads, since a command may declare the release that does. Undefined if no command was needed.
 */
export function repeatablePart(report: Report): Report | undefined {
  const isNotRun = ({ cause }: ObjectReport): boolean => cause === 'not-run-here';
  if (!report.objects.some(isNotRun)) return undefined;
  const isUnread = ({ outcome, release, file }: ObjectReport): boolean => outcome === 'unknown' && !release && !!file;
  return buildReport({
    ...report,
    objects: report.objects.filter((object) => !isNotRun(object) && !isUnread(object)),
    unchecked: report.unchecked.filter(({ code }) => !OF_UNRENDERED.includes(code)),
  });
}
