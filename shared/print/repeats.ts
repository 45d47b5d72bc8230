import type { Change } from '../release/report/report.ts';
import { groupedBy } from '../value/grouping.ts';
import { stringifyJson } from '../value/json-text.ts';
import { briefYaml } from '../value/yaml/brief.ts';
import type { Group } from './grouping.ts';

/** Changes that several objects get alike, such as a chart's label. */
export interface Repeat {
  readonly groups: readonly Group[];
  /** Those of all the groups. */
  readonly changes: ReadonlySet<Change>;
}

const FEWEST_ALIKE = 3;
const LONGEST_VALUE = 300;

/** The most widespread first. A new or deleted object is always shown whole. */
export function repeatsIn(groups: readonly Group[]): Repeat[] {
  const candidates = groups.flatMap((group, index) => {
    const [{ outcome, changes }] = group.members;
    if (outcome === 'create' || outcome === 'delete') return [];
    return changes.filter(isSmall).map((change) => ({ group, index, change }));
  });
  const alike = [...groupedBy(candidates, ({ change }) => stringifyJson(change)).values()].filter(
    ({ length }) => length >= FEWEST_ALIKE,
  );
  const together = groupedBy(alike, (found) => found.map(({ index }) => index).join());
  return [...together.values()]
    .map((found) => ({
      groups: (found[0] ?? []).map(({ group }) => group),
      changes: new Set(found.flat().map(({ change }) => change)),
    }))
    .sort((a, b) => b.groups.length - a.groups.length);
}

function isSmall({ from = null, to = null }: Change): boolean {
  return briefYaml([from, to], LONGEST_VALUE) !== undefined;
}
