import { diffArrays } from 'diff';

/** What two sequences share, then what only the first has, then what only the second has. */
export interface Stretch<T> {
  readonly kept: [before: T, after: T][];
  removed: readonly T[];
  added: readonly T[];
}

/** The search takes time by the square of the edits. Past these, all that lies between the common ends counts as replaced. */
const MOST_EDITS = { identical: 1000, compared: 200 };

export function aligned<T>(before: readonly T[], after: readonly T[], isSame?: (a: T, b: T) => boolean): Stretch<T>[] {
  const same = isSame ?? ((a: T, b: T): boolean => a === b);
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shorter && same(before[start] as T, after[start] as T)) start += 1;
  while (start + end < shorter && same(before.at(-1 - end) as T, after.at(-1 - end) as T)) end += 1;
  const [was, is] = [before.slice(start, before.length - end), after.slice(start, after.length - end)];
  const options = { comparator: isSame, maxEditLength: MOST_EDITS[isSame ? 'compared' : 'identical'] };
  const middle = (was.length > 0 && is.length > 0 && diffArrays(was, is, options)) || [
    { count: was.length, removed: true },
    { count: is.length, added: true },
  ];

  let stretch: Stretch<T> = { kept: [], removed: [], added: [] };
  const stretches = [stretch];
  let [from, to] = [0, 0];
  const runs: { count: number; removed?: boolean; added?: boolean }[] = [{ count: start }, ...middle, { count: end }];
  for (const { count, removed, added } of runs) {
    if (count === 0) continue;
    if (removed) stretch.removed = stretch.removed.concat(before.slice(from, (from += count)));
    else if (added) stretch.added = stretch.added.concat(after.slice(to, (to += count)));
    else {
      if (isEdit(stretch)) stretches.push((stretch = { kept: [], removed: [], added: [] }));
      for (let left = count; left > 0; left -= 1) stretch.kept.push([before[from++] as T, after[to++] as T]);
    }
  }
  return stretches;
}

function isEdit({ removed, added }: Stretch<unknown>): boolean {
  return removed.length + added.length > 0;
}

/** Of a stretch's shared part, the `context` that follows the last edit and that leads to the next, and how much lies between. */
export function around<T>(
  stretch: Stretch<T>,
  isFirst: boolean,
  context: number,
): { trailing: T[]; skipped: number; leading: T[] } {
  const kept = stretch.kept.map(([, after]) => after);
  const trailing = kept.slice(0, isFirst ? 0 : context);
  const leading = isEdit(stretch) ? kept.slice(Math.max(trailing.length, kept.length - context)) : [];
  return { trailing, skipped: kept.length - trailing.length - leading.length, leading };
}
