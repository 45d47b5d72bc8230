import { equal, isObject, type Json, mapValues, objectIn, own } from '../value/json.ts';
import { copyWeight } from '../value/size.ts';
import { isLeaf, type OwnedValues, rebuild } from './owned-values.ts';
import type { Baseline, Departure, Tracking } from './tracking.ts';

// Managers that share a field have the same value in their baselines, and departures repeat it. Packed, it stands once.

interface PackedBaseline extends Omit<Baseline, 'values' | 'departures'> {
  /** Its `values`. A number in place of a branch means that the baseline of that index has the same branch there. */
  readonly packed: Json;
  /** What is expected follows from the values, and `live` is an index into `liveValues`. */
  readonly departures: readonly (Omit<Departure, 'expected' | 'live'> & { readonly live?: number })[];
}

export interface PackedTracking extends Omit<Tracking, 'baselines'> {
  readonly baselines: readonly PackedBaseline[];
  readonly liveValues: readonly Json[];
}

/** As it is stored and exported. */
export type StoredTracking = Tracking | PackedTracking;

/** In nodes. Below it, the plain form is as good, and simpler for whoever reads an export. */
const WORTH_PACKING = 256;
/** A branch is compared with those of this many earlier baselines, so that the work stays linear. */
const MOST_COMPARED = 16;

type Earlier = readonly (readonly [index: number, branch: OwnedValues])[];

export function pack(tracking: Tracking): StoredTracking {
  let saved = 0;
  const packBranch = (branch: OwnedValues, earlier: Earlier): Json => {
    const twin = earlier.find(([, other]) => equal(branch, other));
    if (twin) saved += copyWeight(branch);
    if (twin || earlier.length === 0 || isLeaf(branch)) return twin?.[0] ?? branch;
    return mapValues(branch, (below, step) => {
      const others = earlier.flatMap(([index, other]): Earlier => {
        const member = own(other, step);
        return isObject(member) ? [[index, member]] : [];
      });
      return isObject(below) ? packBranch(below, others) : below;
    });
  };

  const liveValues: Json[] = [];
  const lastAt = new Map<string, number>();
  const packDeparture = ({ expected, live, ...rest }: Departure): PackedBaseline['departures'][number] => {
    saved += copyWeight(expected) - 1;
    if (live === undefined) return rest;
    const place = rest.path.join('\n');
    const known = lastAt.get(place);
    if (known !== undefined && equal(liveValues[known], live)) saved += copyWeight(live);
    else lastAt.set(place, liveValues.push(live) - 1);
    return { ...rest, live: lastAt.get(place) };
  };

  const distinct: Earlier[number][] = [];
  const baselines = tracking.baselines.map(({ values, departures, ...rest }, index): PackedBaseline => {
    const packed = packBranch(values, distinct.slice(-MOST_COMPARED));
    if (typeof packed !== 'number') distinct.push([index, values]);
    return { ...rest, packed, departures: departures.map(packDeparture) };
  });
  return saved < WORTH_PACKING ? tracking : { ...tracking, baselines, liveValues };
}

/** The baselines share their equal branches, so this takes little more memory than the packed form. */
export function unpack(stored: StoredTracking): Tracking {
  if (!('liveValues' in stored)) return stored;
  const { liveValues, ...tracking } = stored;
  const baselines: Baseline[] = [];
  const unpackBranch = (branch: Json, path: readonly string[]): Json => {
    if (typeof branch === 'number') return objectIn(baselines[branch]?.values, ...path) ?? {};
    if (!isObject(branch) || isLeaf(branch)) return branch;
    return mapValues(branch, (below, step) => unpackBranch(below, [...path, step]));
  };
  for (const { manager, recordedAt, unverified, remadeAt, packed, hash, departures } of stored.baselines) {
    const values = unpackBranch(packed, []) as OwnedValues;
    const whole = departures.map(({ path, live, ...rest }): Departure => {
      const expected = rebuild(objectIn(values, ...path) ?? {});
      return { path, expected, ...(live !== undefined && { live: liveValues[live] }), ...rest };
    });
    baselines.push({ manager, recordedAt, unverified, ...(remadeAt && { remadeAt }), values, hash, departures: whole });
  }
  return { ...tracking, baselines };
}
