import { formatPath, type Path } from '../../../shared/apiserver/fields/path.ts';
import { sameKind, SECRET } from '../../../shared/apiserver/meta/object-ref.ts';
import { ownersOf } from '../../../shared/apiserver/ownership/owner.ts';
import { putsValuesBack } from '../../../shared/forecast/edits.ts';
import type { Lookup } from '../../../shared/release/live/live-source.ts';
import { MASK } from '../../../shared/release/secret/mask.ts';
import { equal, getIn, type Json, type JsonObject } from '../../../shared/value/json.ts';
import { abridged, type Expected, type Field, refOfExpected } from './forecast.ts';
import { amountOf, fits, isHidden, orderIn, valueIn } from './values.ts';
import type { Difference, Place, Remark } from './verification.ts';

export interface Mismatch {
  readonly expected: Expected;
  /** Empty for the whole object. */
  readonly path: Path;
  readonly difference: Difference;
  /** It is as it was before the merge. */
  readonly isOld: boolean;
}

/** One object, held against its forecast. */
export interface Comparison {
  readonly matches: number;
  readonly mismatches: readonly Mismatch[];
  readonly uncompared: readonly Remark[];
  /** Why it cannot be compared yet. */
  readonly waits?: string;
}

export const placeOf = ({ kind, namespace, name }: Place): Place => ({ kind, namespace: namespace || undefined, name });

/** Whether the forecast says anything of the live object. */
export function isComparable({ outcome, fields }: Expected): boolean {
  return ['create', 'update', 'delete'].includes(outcome) || fields.length > 0;
}

/** `lookup` is that of a comparable object. */
export function compare(expected: Expected, lookup: Lookup | undefined): Comparison {
  const place = placeOf(expected);
  const gaps = expected.gaps.map((gap) => ({ ...place, ...gap }));
  const nothing = { matches: 0, mismatches: [], uncompared: gaps };
  const leftOut = (reason: string): Comparison => ({ ...nothing, uncompared: [...gaps, { ...place, reason }] });
  const wholly = (forecast: string, live: string, isOld: boolean): Comparison => ({
    ...nothing,
    mismatches: [{ expected, path: [], isOld, difference: { ...place, forecast, live } }],
  });
  if (!lookup) return nothing;
  if (lookup.state === 'skipped') return leftOut(lookup.reason);
  if (lookup.state === 'unknown') return { ...leftOut(lookup.reason), waits: `cannot be seen: ${lookup.reason}` };
  if (expected.outcome === 'delete') {
    if (lookup.state === 'absent') return { ...nothing, matches: 1 };
    const isGoing = getIn(lookup.object, 'metadata', 'deletionTimestamp') !== undefined;
    return isGoing ? { ...nothing, waits: 'is being deleted' } : wholly('absent', 'present', true);
  }
  if (lookup.state === 'absent') {
    const isPassing = expected.fields.some(({ path }) => path.at(-1) === 'f:ttlSecondsAfterFinished');
    return isPassing
      ? leftOut('it is deleted once it has run')
      : wholly('present', 'absent', expected.outcome === 'create');
  }
  const results = expected.fields.map((field) => compareField(expected, field, lookup.object));
  return {
    matches: results.filter((each) => each === true).length,
    mismatches: results.filter((each) => each !== true && 'difference' in each),
    uncompared: [...gaps, ...results.filter((each) => each !== true && 'reason' in each)],
  };
}

function compareField(expected: Expected, { path, from, to }: Field, object: JsonObject): true | Mismatch | Remark {
  const place = { ...placeOf(expected), path: formatPath(path) };
  const found = valueIn(object, path);
  const order = orderIn(found, from, to);
  const live = abridged(order ?? found);
  const strictness = expected.outcome === 'create' ? 'written' : from === undefined ? 'part' : 'whole';
  const isSecret = sameKind(refOfExpected(expected), SECRET);
  if (fits(to, live, strictness) || (isHidden(to) && (order || path[0] === 'f:stringData')))
    return isHidden(to) ? { ...place, reason: 'the forecast hides its value' } : true;
  if (object.apiVersion !== expected.apiVersion)
    return { ...place, reason: 'the live data has it in another API version' };
  if (expected.isRewritten) return { ...place, reason: 'a webhook changes the object, as was forecast' };

  const isOld = isHidden(from) ? live !== undefined : equal(from, live);
  const manager = ownersOf(object).find(({ fields }) => !fields.at(path).isEmpty)?.manager;
  if (manager !== undefined && putsValuesBack(manager)) return { ...place, reason: `${manager} keeps the value` };
  // Whatever has put another value there may have taken it from a Secret.
  const isPlain = (value: Json): boolean =>
    typeof value === 'boolean' || path.at(-1) === 'f:image' || (isAmount(path) && amountOf(value) !== undefined);
  const isShown = live === undefined || equal(from, live) || (!isSecret && !isHidden(to) && isPlain(live));
  return { expected, path, isOld, difference: { ...place, forecast: to, live: isShown ? live : MASK, manager } };
}

function isAmount(path: Path): boolean {
  return path.at(-1) === 'f:replicas' || path.includes('f:resources');
}
