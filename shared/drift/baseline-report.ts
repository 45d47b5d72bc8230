import type { ResourceType } from '../apiserver/schema/resource-type.ts';
import { managersOf } from '../tools/choose.ts';
import { FieldSet } from '../apiserver/fields/field-set.ts';
import type { Coverage } from '../release/live/coverage.ts';
import type { DataAge, Lookup } from '../release/live/live-source.ts';
import type { Subject } from '../forecast/findings/object-report.ts';
import type { Drift, Located, ObjectReport, Report } from '../release/report/report.ts';
import { isObject, type JsonObject } from '../value/json.ts';
import { addedFields, isByHand } from './added.ts';
import { expiresAt } from './baseline.ts';
import type { DriftIndex } from './drift-index.ts';
import { compared, type DriftQuery, driftReport, notCompared, notListed } from './drift-report.ts';
import { isCleanedUp } from './nobodys-edit.ts';
import { fieldsIn, rebuild } from './owned-values.ts';
import { brokenStampDrift, checkStamp } from './stamp.ts';
import type { Baseline, Tracking, Writer } from './tracking.ts';

export interface TrackedObject extends Subject {
  readonly index: DriftIndex;
  readonly lookup: Exclude<Lookup, { state: 'present' }> | { readonly state: 'present' };
  /** Called only for an object that may have drifted. */
  readonly load: () => Loaded;
}

interface Loaded {
  readonly tracking: Tracking;
  readonly live?: JsonObject;
  readonly type?: ResourceType;
}

/** One object against a manager's baseline. Undefined if that manager never deployed it, or its deletion is settled. */
export function baselineReport(object: TrackedObject, query: DriftQuery): ObjectReport | undefined {
  const { index, lookup } = object;
  const manager = candidates(index, query).find((name) => index.managers.includes(name));
  if (manager === undefined || (expiresAt(index) ?? Infinity) <= Date.parse(query.now)) return undefined;
  if (lookup.state === 'unknown' || lookup.state === 'skipped') return notCompared(object, lookup, query);

  if (index.deletedAt !== undefined) {
    const sent = object.load().tracking.baselines.map(({ values }) => rebuild(values));
    if (sent.some((each) => isObject(each) && isCleanedUp(each))) return undefined;
    return compared(object, manager, [{ path: [], type: 'deleted', firstSeen: index.deletedAt }], query);
  }
  const deployment = { manager, humanManagers: query.humanManagers };
  const mayHaveDrifted =
    index.drifted.includes(manager) ||
    index.stampedBy === manager ||
    index.remadeFrom === manager ||
    index.writers.some((writer) => isByHand(writer, deployment));
  return compared(object, manager, mayHaveDrifted ? findings(object, manager, query) : [], query);
}

/** The report of all that `baselineReport` gave for a cluster. A kind that cannot be listed may hide drift too. */
export function baselinesReport(
  objects: ObjectReport[],
  age: DataAge,
  query: DriftQuery,
  { listings }: Coverage,
): Report {
  const { fieldManager } = query;
  const unlisted = listings.filter(({ state }) => state === 'forbidden').map((listing) => notListed(listing, query));
  const whyNone =
    fieldManager === undefined
      ? 'no object was deployed by a known deployer; name the field manager, or give manifests'
      : `no object has a baseline for the field manager ${JSON.stringify(fieldManager)}`;
  return driftReport([...objects, ...unlisted], age, whyNone);
}

function candidates({ stampedBy, writers, managers, remadeFrom }: DriftIndex, query: DriftQuery): string[] {
  const { fieldManager, deployer = 'auto', anyManager } = query;
  if (fieldManager !== undefined) return [fieldManager];
  const stamps = deployer === 'auto' || deployer === 'fieldgate';
  const known = [...(stamps && stampedBy !== undefined ? [stampedBy] : []), ...managersOf(deployer)];
  // A deleted object has no writers left, only their baselines.
  const others = [...writers, ...managers.map((manager): Writer => ({ manager }))]
    .filter((writer) => anyManager && !writer.subresource && !isByHand(writer, { manager: '' }))
    .map(({ manager }) => manager);
  const all = [...known, ...others];
  return remadeFrom !== undefined && all.includes(remadeFrom) ? [remadeFrom, ...all] : all;
}

function findings({ index, load }: TrackedObject, manager: string, query: DriftQuery): Located<Drift>[] {
  const { tracking, live, type } = load();
  const baseline = tracking.baselines.find((each) => each.manager === manager);
  if (!baseline || !live) return [];

  const gains = tracking.gains.map((gain) => ({ ...gain, fields: FieldSet.fromFieldsV1(gain.fields) }));
  const additions = addedFields(live, fieldsIn(baseline.values), type, { ...query, manager }).map((addition) => {
    const gain = gains.find((each) => each.manager === addition.manager && each.fields.has(addition.path));
    const firstSeen = gain?.at ?? tracking.since;
    // A field that was taken from the deployer before its baseline was recorded looks like an addition.
    return {
      ...addition,
      firstSeen,
      ...(baseline.unverified && firstSeen <= baseline.recordedAt && { unverified: true }),
    };
  });
  // The stamp was made at deployment, so it can tell of an edit that an unverified baseline has absorbed.
  const checksStamp = baseline.unverified && baseline.departures.length === 0 && index.stampedBy === manager;
  if (checksStamp && checkStamp(live, manager) === 'broken') {
    return brokenStampDrift(additions).map((finding) => ({ firstSeen: baseline.recordedAt, ...finding }));
  }
  const { remadeAt } = baseline;
  const remade: Located<Drift>[] = remadeAt ? [{ path: [], type: 'deleted', remade: true, firstSeen: remadeAt }] : [];
  return [...remade, ...departuresOf(baseline), ...additions];
}

function departuresOf({ departures, unverified }: Baseline): Located<Drift>[] {
  return departures.map((departure) => ({
    ...departure,
    type: departure.live === undefined ? 'removed' : 'changed',
    ...(unverified && { unverified }),
  }));
}
