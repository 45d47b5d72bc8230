import { FieldSet } from '../apiserver/fields/field-set.ts';
import { fieldStep, type Step } from '../apiserver/fields/path.ts';
import { fieldsOf } from '../apiserver/merge/fields-of.ts';
import { merge } from '../apiserver/merge/merge.ts';
import { extract, removeFields } from '../apiserver/merge/select.ts';
import { asMap } from '../apiserver/merge/shape.ts';
import type { Conflict } from '../apiserver/ownership/conflict.ts';
import type { Model, Owned } from '../apiserver/ownership/model.ts';
import { trackApply, trackUpdate } from '../apiserver/ownership/track.ts';
import { SCHEMALESS } from '../apiserver/schema/schema.ts';
import { MASK } from '../release/secret/mask.ts';
import { equal, isEmpty, isObject, type JsonObject, objectIn, setOwn } from '../value/json.ts';
import { ENV, mapEnv, maskedPaths } from '../release/secret/env.ts';

export const MODEL: Model = { apiVersion: 'v2', schema: SCHEMALESS, unowned: FieldSet.EMPTY, modelOf: () => MODEL };

export interface Applier {
  readonly manager: string;
  /** Which of the manager's fields stay although they are not sent. */
  readonly keeps?: 'env' | 'all';
}

export interface Merged extends Owned {
  /** The fields that were taken from other managers. */
  readonly conflicts: readonly Conflict[];
}

const KEPT = { none: FieldSet.EMPTY, env: FieldSet.of([ENV]), all: FieldSet.SELF };

/**
 * The engine's forced apply, under the rules in which documents differ from Kubernetes objects: only leaves are owned,
 * null removes, a map goes with its last field, and whatever another manager loses is a conflict.
 */
export function applyContent(live: Owned, sent: JsonObject, { manager, keeps }: Applier, now: string): Merged {
  const author = { manager, now, force: true };
  const before = live.owners.find((owner) => owner.manager === manager);
  const held = before?.fields ?? FieldSet.EMPTY;

  // The engine keeps a map for as long as somebody holds the map itself.
  const enclosed = live.owners.map((owner) => ({ ...owner, fields: withMapsAbove(owner.fields, false) }));
  const nulls = nullsIn(sent).intersection(fieldsOf(live.object, SCHEMALESS));
  const rest = withoutNulls(asMap(removeFields(live.object, nulls, SCHEMALESS)));
  const cleared = trackUpdate({ object: live.object, owners: enclosed }, rest, author, MODEL);

  const kept = held.difference(held.withoutSubtrees(KEPT[keeps ?? 'none'].union(FieldSet.of(maskedPaths(sent)))));
  const applied = asMap(merge(extract(rest, kept, SCHEMALESS), statedIn(sent), SCHEMALESS));
  const result = trackApply(cleared, applied, author, MODEL);
  const object = withoutNulls(result.object, applied);

  const remaining = new Map(result.owners.map((owner) => [owner.manager, owner.fields]));
  const conflicts = live.owners.flatMap((owner) => {
    const lost = owner.fields.difference(remaining.get(owner.manager) ?? FieldSet.EMPTY);
    return owner === before ? [] : lost.leaves().map((path) => ({ path, owner }));
  });
  const leaves = leavesOf(object);
  const owners = result.owners.map((owner) => {
    const fields = owner.fields.intersection(leaves);
    if (owner.manager !== manager) return { ...owner, fields };
    return { ...owner, fields, time: fields.equals(held) && equal(object, live.object) ? before?.time : now };
  });
  return { object, owners: owners.filter(({ fields }) => !fields.isEmpty), conflicts };
}

/** The values that an apply sets: neither removals nor masks. */
function statedIn(sent: JsonObject): JsonObject {
  return withoutNulls(mapEnv(sent, ({ value }) => (value === MASK ? null : value)));
}

/** Scalars, lists and empty maps. */
export function leavesOf(content: JsonObject): FieldSet {
  const thinned = (fields: FieldSet): FieldSet => (fields.children.size === 0 ? fields : fields.map(false, thinned));
  return thinned(fieldsOf(content, SCHEMALESS));
}

function withMapsAbove(fields: FieldSet, member: boolean): FieldSet {
  return fields.map(member, (below) => withMapsAbove(below, true));
}

function nullsIn(object: JsonObject): FieldSet {
  const children = new Map<Step, FieldSet>();
  for (const [key, value] of Object.entries(object)) {
    const below = value === null ? FieldSet.SELF : isObject(value) ? nullsIn(value) : FieldSet.EMPTY;
    if (!below.isEmpty) children.set(fieldStep(key), below);
  }
  return FieldSet.node(false, children);
}

/** Drops nulls, which is what the engine leaves of an emptied map, and the maps that this empties, unless `wanted` has them. */
function withoutNulls(object: JsonObject, wanted?: JsonObject): JsonObject {
  const kept: JsonObject = {};
  for (const [key, value] of Object.entries(object)) {
    if (value !== null && (!isObject(value) || isEmpty(value))) {
      setOwn(kept, key, value);
      continue;
    }
    const inner = withoutNulls(asMap(value), objectIn(wanted, key));
    if (!isEmpty(inner) || objectIn(wanted, key)) setOwn(kept, key, inner);
  }
  return kept;
}
