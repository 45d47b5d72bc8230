import { describePlace, type Place } from '../../shared/print/grouping.ts';
import type { ObjectReport, Report } from '../../shared/release/report/report.ts';

/** Commits that GitHub has: the one that was read, and the one before the change. */
export interface Commits {
  readonly head?: string;
  readonly base?: string;
}

/** Gives the address of a line on GitHub. A removed manifest is found only at the base. */
export function fileLinks(
  repositoryUrl: string,
  commits: Commits,
  { objects }: Report,
): (place: Place) => string | undefined {
  const gone = new Set(objects.filter(leavesGit).map(({ file = '', line }) => describePlace({ file, line })));
  return (place) => {
    const commit = gone.has(describePlace(place)) ? commits.base : commits.head;
    if (!commit || /^(?:\/|\.\.\/)/.test(place.file)) return undefined;
    const path = place.file.split('/').map(encodeURIComponent).join('/');
    return `${repositoryUrl}/blob/${commit}/${path}${place.line ? `#L${place.line}` : ''}`;
  };
}

function leavesGit({ outcome, warnings }: ObjectReport): boolean {
  return outcome === 'delete' || warnings.some(({ code }) => code === 'orphaned');
}
