import { groupedBy } from '../../value/grouping.ts';
import { stringifyJson } from '../../value/json-text.ts';
import {
  type Acceptance,
  CHECK_FAILS_ON,
  DRIFT_FAILS_ON,
  type Failure,
  FAILURES,
  type Gate,
  type Words,
  wordsOfWarning,
} from './gate.ts';
import {
  findingId,
  jointId,
  sourceId,
  uncheckedId,
  whatOfCollision,
  whatOfDrift,
  whatOfOutcome,
  whatOfWarning,
} from './ids.ts';
import type { BlockingEntry, ObjectReport, Report, Unchecked } from './report.ts';

/** Where a finding stands in its object's entry. */
export type Slot = 'outcome' | `${'conflicts' | 'overwrites' | 'drift' | 'warnings'}/${number}`;

/** One finding. What was left unchecked belongs to no object. */
export interface VerdictEntry {
  readonly failure: Failure;
  readonly object?: ObjectReport;
  readonly slot?: Slot;
  readonly unchecked?: Unchecked;
  readonly path?: string;
  readonly code?: string;
}

/** A finding that `failOn` names. */
export interface Stop extends VerdictEntry {
  /** What to accept. Where many objects share the finding, it is the same for them all. */
  readonly id: string;
  /** Its id where it stands alone. */
  readonly ownId: string;
  /** The address that accepting it trusts. Nothing lets such a finding through but a render. */
  readonly source?: string;
  readonly acceptance?: Acceptance;
}

export interface Verdict {
  readonly passed: boolean;
  /** `tolerated`: it passes only by an acceptance, or because `failOn` leaves out a finding that fails by default. */
  readonly level: 'failed' | 'tolerated' | 'passed';
  readonly blocking: readonly Stop[];
  readonly accepted: readonly Stop[];
  readonly notBlocking: readonly VerdictEntry[];
  readonly unchecked: readonly Unchecked[];
  /** Acceptances of no present finding. */
  readonly unmatched: readonly Acceptance[];
  /** Accepts all of these findings at once, but for untrusted sources. */
  readonly idOfAll: string;
  /** Whether `failOn` names a kind of finding. */
  readonly blocks: (finding: Words) => boolean;
}

interface Found extends VerdictEntry, Words {
  /** Its kind, path and values. Only a finding that blocks needs them. */
  readonly what?: () => unknown[];
}

const SERIOUS = { check: CHECK_FAILS_ON, drift: [...DRIFT_FAILS_ON, 'invalid'] };
/** A finding of more objects than this is one finding. */
export const MOST_REPEATED = 2;

/** The one place that decides whether a report passes, and what stands in its way. Every output asks it. */
export function verdictOf({ objects, unchecked, trusted = [] }: Report, gate: Gate): Verdict {
  const { command, failOn, accept = [] } = gate;
  // A finding goes by its second word where that alone blocks.
  const wordFor = ({ failure, alsoAs }: Words): Failure =>
    alsoAs && !failOn.includes(failure) && failOn.includes(alsoAs) ? alsoAs : failure;
  const blocks = (finding: Words): boolean => failOn.includes(wordFor(finding));
  const found = [
    ...objects.flatMap(findingsIn),
    ...unchecked.map((gap): Found => ({ failure: 'unchecked', unchecked: gap, code: gap.code })),
  ].map((each) => ({ ...each, failure: wordFor(each) }));
  const notBlocking = found.filter((each) => !blocks(each));
  const stops = withIds(found.filter(blocks));

  const idOfAll = jointId(stops.flatMap(({ ownId, source }) => (source ? [] : ownId)));
  const given = new Map(accept.toReversed().map((acceptance) => [acceptance.id, acceptance]));
  const judged = [
    ...stops.map((stop): Stop => {
      const acceptance = given.get(stop.id) ?? given.get(stop.ownId) ?? given.get(idOfAll);
      return stop.source ? stop : { ...stop, acceptance };
    }),
    ...trusted.map((source): Stop => {
      const id = sourceId(source);
      return { failure: 'unknown', id, ownId: id, source, acceptance: given.get(id) ?? { id } };
    }),
  ];
  const blocking = judged.filter(({ acceptance }) => !acceptance);
  const accepted = judged.filter(({ acceptance }) => acceptance);
  const known = new Set([idOfAll, ...judged.flatMap(({ id, ownId }) => [id, ownId])]);
  const unmatched = [...given.values()].filter(({ id }) => !known.has(id)).reverse();
  const passed = blocking.length === 0;
  const isSerious = accepted.length > 0 || notBlocking.some(({ failure }) => SERIOUS[command].includes(failure));
  const level = !passed ? 'failed' : isSerious ? 'tolerated' : 'passed';
  return { passed, level, blocking, accepted, notBlocking, unchecked, unmatched, idOfAll, blocks };
}

/** The outcome `conflict` is a finding of its own only where it names no field. */
function findingsIn(object: ObjectReport): Found[] {
  const { outcome, conflicts, drift, warnings } = object;
  const outcomes = FAILURES.filter((word) => word === outcome && (outcome !== 'conflict' || conflicts.length === 0));
  const collision = (list: 'conflicts' | 'overwrites', failure: Failure): Found[] =>
    object[list].map((each, at) => {
      return { failure, object, slot: `${list}/${at}`, path: each.path, what: () => whatOfCollision(failure, each) };
    });
  return [
    ...outcomes.map((failure): Found => ({ failure, object, slot: 'outcome', what: () => whatOfOutcome(object) })),
    ...collision('conflicts', 'conflict'),
    ...collision('overwrites', 'overwrite'),
    ...drift.map((each, at): Found => {
      return { failure: 'drift', object, slot: `drift/${at}`, path: each.path, what: () => whatOfDrift(each) };
    }),
    ...warnings.map((each, at): Found => {
      const { path, code } = each;
      return { ...wordsOfWarning(each), object, slot: `warnings/${at}`, path, code, what: () => whatOfWarning(each) };
    }),
  ];
}

function withIds(found: readonly Found[]): Stop[] {
  const named = found.map(({ what: describe, ...entry }) => {
    const { object, unchecked, slot } = entry;
    if (!object) return { entry, ownId: uncheckedId(unchecked as Unchecked), likeness: entry.code };
    const source = slot === 'outcome' ? object.untrusted : undefined;
    if (source) return { entry: { ...entry, source }, ownId: sourceId(source) };
    const what = describe?.() ?? [];
    const said = slot === 'outcome' ? [object.outcome, object.reason ?? object.kind] : what;
    const likeness = stringifyJson([object.cluster, ...said].map((part) => part ?? null));
    return { entry, ownId: findingId(object, what), likeness };
  });
  const shared = new Map(
    [...groupedBy(named, ({ likeness }) => likeness)].flatMap(([likeness, alike]) =>
      likeness && alike.length > MOST_REPEATED ? [[likeness, jointId(alike.map(({ ownId }) => ownId))]] : [],
    ),
  );
  return named.map(({ entry, ownId, likeness = '' }) => ({ ...entry, ownId, id: shared.get(likeness) ?? ownId }));
}

/** A check's report as programs get it, with what blocks and what was let through. */
export function withVerdict(report: Report, gate: Gate): Report {
  if (gate.command !== 'check') return report;
  const { blocking, accepted, unmatched } = verdictOf(report, gate);
  const notes = [...new Set([...(report.notes ?? []), ...unmatched.map(unmatchedNote)])];
  const lists = { blocking: blocking.map(entryOf), accepted: accepted.map(entryOf) };
  return { ...report, ...lists, ...(notes.length > 0 && { notes }) };
}

export function unmatchedNote({ id, by }: Acceptance): string {
  return `No finding has the id ${id}${by ? `, which ${by} accepted` : ''}. It is gone or has changed, or is another check's.`;
}

function entryOf({ id, failure, object, source, path, code, acceptance }: Stop): BlockingEntry {
  const { cluster, kind = source ? 'Source' : 'Unchecked', namespace, name = source ?? code ?? '' } = object ?? {};
  const { by, reason } = acceptance ?? {};
  const optional = Object.entries({ cluster, namespace, path, code, file: object?.file, by, reason });
  return { id, failure, kind, name, ...Object.fromEntries(optional.filter(([, value]) => value)) };
}
