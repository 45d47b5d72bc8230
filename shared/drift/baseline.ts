import { FieldSet } from '../apiserver/fields/field-set.ts';
import { fieldsOf } from '../apiserver/merge/fields-of.ts';
import { LAST_APPLIED } from '../apiserver/meta/object-ref.ts';
import { type Owner, ownersOf } from '../apiserver/ownership/owner.ts';
import type { Schema } from '../apiserver/schema/schema.ts';
import { LIMITS } from '../limits.ts';
import {
  byManager,
  fieldsOwnedBy,
  LAST_APPLIED_PATH,
  watchedFields,
  watchedOwners,
} from '../release/watched-fields.ts';
import { isConfigMapRecord, isRecord } from '../tools/helm/record.ts';
import { stringifyJson, tryParseJson } from '../value/json-text.ts';
import { equal, isObject, type JsonObject, stringIn } from '../value/json.ts';
import { countJsonNodes } from '../value/size.ts';
import { isByHand } from './added.ts';
import { largestBaseline } from './deployed.ts';
import { extendHistory, fieldChanges } from './history.ts';
import { captureValues, differencesFrom, hashValues } from './owned-values.ts';
import { pack } from './packed-tracking.ts';
import type { Baseline, Departure, Gain, Observation, Sighting, Tracking } from './tracking.ts';

const DELETION_DAYS = 7;
/** Baselines kept for managers that no longer own anything, such as one whose every field was edited. */
const DEPARTED_MANAGERS = 8;
/** An entry's time is in whole seconds, and clocks differ a little. */
const SAME_MOMENT_MS = 5000;

/** The tracking state after an observation. It is the very same object if there is nothing new to store. */
export function track(tracking: Tracking | undefined, observation: Observation): Tracking {
  const { after, now, writer } = observation;
  if (!after) return afterDeletion(tracking ?? { since: now, baselines: [], gains: [], history: [] }, observation);

  const uid = stringIn(after, 'metadata', 'uid');
  if (!tracking || tracking.deletedAt !== undefined || tracking.uid !== uid) {
    const outlived = tracking && outlivedBaseline(tracking, after, now);
    const baselines = nextBaselines(outlived ? [outlived] : [], { ...observation, before: undefined, after });
    const earlier = outlived ? afterDeletion(tracking, { now }).history : [];
    return {
      uid,
      since: now,
      baselines,
      gains: [],
      history: extendHistory(earlier, [{ at: now, event: writer ? 'created' : 'found', ...writer }]),
    };
  }
  // A mirror once held the content of Helm's records. Nobody has removed it from the cluster.
  const isEmptied = !writer && !after.data && observation.before?.data && (isRecord(after) || isConfigMapRecord(after));
  if (isEmptied) return { ...tracking, baselines: nextBaselines([], { ...observation, after }) };
  const next: Tracking = {
    ...tracking,
    baselines: nextBaselines(tracking.baselines, { ...observation, after }),
    gains: nextGains(tracking.gains, { ...observation, after }),
    history: extendHistory(tracking.history, fieldChanges({ ...observation, after })),
  };
  return stringifyJson(pack(next)) === stringifyJson(pack(tracking)) ? tracking : next;
}

/** A person who makes a deleted object again does not settle its deletion. Its deployer does, by deploying it. */
function outlivedBaseline(tracking: Tracking, after: JsonObject, now: string): Baseline | undefined {
  const makers = deployingEntries(after);
  if (!makers.some((maker) => isByHand(maker, { manager: '' }))) return undefined;
  const baseline = tracking.baselines.find(({ remadeAt }) => remadeAt) ?? largestBaseline(tracking.baselines);
  if (!baseline || (expiresAt(tracking) ?? Infinity) <= Date.parse(now)) return undefined;
  if (makers.some(({ manager }) => manager === baseline.manager)) return undefined;
  return { remadeAt: tracking.deletedAt ?? now, ...baseline };
}

/** Accepts a deletion as intended, so that it is no longer drift. It is the very same object if there was none. */
export function acknowledge(tracking: Tracking): Tracking {
  if (tracking.deletedAt !== undefined) return { ...tracking, baselines: [] };
  const baselines = tracking.baselines.filter(({ remadeAt }) => remadeAt === undefined);
  return baselines.length < tracking.baselines.length ? { ...tracking, baselines } : tracking;
}

/** When a deletion stops being drift, in milliseconds. The record can be dropped then. */
export function expiresAt({ deletedAt }: Pick<Tracking, 'deletedAt'>): number | undefined {
  return deletedAt === undefined ? undefined : Date.parse(deletedAt) + DELETION_DAYS * 86_400_000;
}

function afterDeletion(tracking: Tracking, { now, writer }: Observation): Tracking {
  if (tracking.deletedAt !== undefined) return tracking;
  const history = extendHistory(tracking.history, [{ at: now, event: 'deleted', ...writer }]);
  return { ...tracking, deletedAt: now, gains: [], history };
}

function nextBaselines(baselines: readonly Baseline[], sighting: Sighting): Baseline[] {
  const earlier = byManager(deployingEntries(sighting.before));
  const current = byManager(deployingEntries(sighting.after));
  const owners = watchedOwners(sighting.after);
  const { writer } = sighting;

  const kept = baselines
    .map((baseline) => ({ ...baseline, departures: departuresFrom(baseline, owners, sighting) }))
    .filter((baseline) => {
      const { manager } = baseline;
      if (writer) return writer.manager !== manager || writer.subresource !== undefined;
      return !hasDeployed(baseline, earlier.get(manager) ?? [], current.get(manager) ?? []);
    });
  const departed = new Set(kept.filter(({ manager }) => !current.has(manager)).slice(0, -DEPARTED_MANAGERS));
  const settled = new Set(kept.map(({ manager }) => manager));
  const recorded = [...current]
    .filter(([manager]) => !settled.has(manager))
    .map(([manager, entries]) => record(manager, entries, sighting));
  return [...kept.filter((baseline) => !departed.has(baseline)), ...recorded];
}

/** A write to a subresource is never a deployment, even under the deployer's name, as with `kubectl scale`. */
function deployingEntries(object: JsonObject | undefined): Owner[] {
  return object ? ownersOf(object).filter(({ subresource }) => !subresource) : [];
}

function hasDeployed(baseline: Baseline, earlier: readonly Owner[], current: readonly Owner[]): boolean {
  const fields = fieldsOwnedBy(current);
  const time = latestTime(current);
  if (time > latestTime(earlier) || !fields.difference(fieldsOwnedBy(earlier)).isEmpty) return true;
  // A second deployment within the same second leaves the entry as it was, and shows only in values that it still owns.
  const couldBeSameSecond = Math.abs(Date.parse(baseline.recordedAt) - time) <= SAME_MOMENT_MS;
  return (
    couldBeSameSecond &&
    baseline.departures.some(({ path, live, manager }) => live !== undefined && !manager && fields.has(path))
  );
}

function latestTime(entries: readonly Owner[]): number {
  return entries.reduce((latest, { time }) => Math.max(latest, Date.parse(time ?? '') || 0), 0);
}

function record(manager: string, entries: readonly Owner[], { after, now, schema, writer }: Sighting): Baseline {
  const sent = entries.map((entry) => ({ ...entry, fields: fieldsSent(entry, after, schema) }));
  const values = captureValues(after, fieldsOwnedBy(sent), schema);
  const unverified = writer?.manager !== manager;
  return { manager, recordedAt: now, unverified, values, hash: hashValues(values), departures: [] };
}

/** An Update entry also owns the server's defaults. After a client-side apply, the annotation tells them apart. */
function fieldsSent(entry: Owner, object: JsonObject, schema: Schema | undefined): FieldSet {
  const owned = watchedFields(entry.fields, object);
  if (!schema || entry.operation !== 'Update' || !entry.fields.has(LAST_APPLIED_PATH)) return owned;
  const text = stringIn(object, 'metadata', 'annotations', LAST_APPLIED) ?? '';
  if (countJsonNodes(text) > LIMITS.objectNodes) return owned;
  const sent = tryParseJson(text);
  return isObject(sent) ? owned.intersection(watchedFields(fieldsOf(sent, schema), object)) : owned;
}

function departuresFrom(
  baseline: Baseline,
  owners: readonly Owner[],
  { after, now, schema, writer }: Sighting,
): Departure[] {
  const known = new Map(baseline.departures.map((departure) => [departure.path.join('\n'), departure]));
  return differencesFrom(baseline.values, after, schema).map((difference) => {
    const earlier = known.get(difference.path.join('\n'));
    const owner = owners.findLast(
      ({ manager, subresource, fields }) =>
        (manager !== baseline.manager || subresource) && !fields.at(difference.path).isEmpty,
    );
    const sameValue = earlier && equal(earlier.live, difference.live);
    const manager = owner?.manager ?? (sameValue ? earlier.manager : writer?.manager);
    return { ...difference, manager, firstSeen: earlier?.firstSeen ?? now };
  });
}

function nextGains(gains: readonly Gain[], { before, after, now }: Sighting): Gain[] {
  const earlier = byManager(watchedOwners(before));
  const current = new Map(
    [...byManager(watchedOwners(after))].map(([name, entries]) => [name, fieldsOwnedBy(entries)]),
  );
  const held = gains.map(({ manager, at, fields }) => {
    return { manager, at, fields: FieldSet.fromFieldsV1(fields).intersection(current.get(manager) ?? FieldSet.EMPTY) };
  });
  const gained = [...current].map(([manager, fields]) => {
    return { manager, at: now, fields: fields.difference(fieldsOwnedBy(earlier.get(manager) ?? [])) };
  });
  return [...held, ...gained]
    .filter(({ fields }) => !fields.isEmpty)
    .map((gain) => ({ ...gain, fields: gain.fields.toFieldsV1() }));
}
