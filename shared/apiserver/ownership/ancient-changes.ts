import { compareText } from '../../value/json.ts';
import { compareTimes, type Owner, sameWriter, writerKey } from './owner.ts';

const MOST_UPDATERS = 10;

/** Folds the oldest Update entries of each API version into one named `ancient-changes`, until ten are left. */
export function capUpdaters(owners: readonly Owner[]): readonly Owner[] {
  const updaters = owners.filter(({ operation }) => operation === 'Update');
  const most = owners.length - updaters.length + MOST_UPDATERS;
  if (owners.length <= most) return owners;

  const kept = new Set(owners);
  const oldest = new Map<string, Owner>();
  for (const owner of updaters.sort((a, b) => compareTimes(a, b) || compareText(writerKey(a), writerKey(b)))) {
    if (kept.size <= most) break;
    const { apiVersion, time } = owner;
    const bucket = { manager: 'ancient-changes', operation: 'Update', apiVersion, time } as const;
    const first = oldest.get(apiVersion);
    if (!first) oldest.set(apiVersion, owner);
    if (!first || !kept.has(owner)) continue;
    const into = [...kept].find((other) => other !== owner && sameWriter(other, bucket)) ?? first;
    kept.delete(into);
    kept.delete(owner);
    kept.add({ ...bucket, fields: into.fields.union(owner.fields) });
  }
  return [...kept];
}
