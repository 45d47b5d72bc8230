import { groupedBy } from '../../value/grouping.ts';
import {
  equal,
  getIn,
  isEmpty,
  isObject,
  type Json,
  type JsonObject,
  objectIn,
  own,
  setOwn,
  withIn,
} from '../../value/json.ts';
import { asList, asMap } from '../merge/shape.ts';
import { badRequest } from '../meta/status.ts';
import type { Verb } from '../meta/write-request.ts';
import { lastApplied, withLastApplied, withoutLastApplied } from '../ownership/last-applied.ts';
import type { ResourceType } from '../schema/resource-type.ts';
import { type Field, type Schema, SCHEMALESS } from '../schema/schema.ts';
import {
  DELETE_FROM_LIST,
  ELEMENT_ORDER,
  hasStrategy,
  mergeIdentity,
  PATCH,
  patchField,
  RETAIN_KEYS,
} from './directives.ts';

/** The three sides of a client-side apply. For a two-way patch, pass `previous` as `live`. */
export interface Sides<T = JsonObject> {
  /** What was sent last time. What it holds and `next` lacks is removed. */
  readonly previous: T;
  readonly next: T;
  /** Whatever differs from `next` here is overwritten. */
  readonly live: T;
}

/** The write that `kubectl apply` sends without `--server-side`. `manifest` has its namespace filled in. */
export function clientSideApply(type: ResourceType, manifest: JsonObject, live: JsonObject | undefined): Verb {
  const keys = ['metadata', 'annotations'];
  const bare = withoutLastApplied(withIn(manifest, keys, objectIn(manifest, ...keys) ?? {}));
  const next = withLastApplied(bare, bare);
  return live ? threeWayPatch(type, { previous: lastApplied(live) ?? {}, next, live }) : { verb: 'create', body: next };
}

/** A strategic merge patch for a built-in kind, and a merge patch for a custom one. */
export function threeWayPatch(type: ResourceType, sides: Sides): Verb {
  return type.definition
    ? { verb: 'patch', patchType: 'merge', body: mergeDiff(sides) }
    : { verb: 'patch', patchType: 'strategic', body: strategicDiff(sides, type.schema, false) };
}

function removals({ previous, next }: Sides): JsonObject {
  return Object.fromEntries(
    Object.keys(previous)
      .filter((key) => !Object.hasOwn(next, key))
      .map((key) => [key, null]),
  );
}

export function mergeDiff(sides: Sides): JsonObject {
  const patch = removals(sides);
  for (const [key, next] of Object.entries(sides.next)) {
    const [previous, live] = [own(sides.previous, key), own(sides.live, key)];
    if (isObject(next)) {
      const inner = mergeDiff({ previous: asMap(previous), next, live: asMap(live) });
      if (!isEmpty(inner) || (!isObject(live) && isEmpty(next))) setOwn(patch, key, inner);
    } else if (next === null ? previous !== null : !equal(next, live)) setOwn(patch, key, next);
  }
  return patch;
}

function strategicDiff(sides: Sides, schema: Schema, retainKeys: boolean): JsonObject {
  const patch = removals(sides);
  for (const [key, next] of Object.entries(sides.next)) {
    const [previous, live, field] = [own(sides.previous, key), own(sides.live, key), patchField(schema, key)];
    if (isObject(next) && isObject(live) && !hasStrategy(field, 'replace')) {
      const inner = strategicDiff(
        { previous: asMap(previous), next, live },
        field.schema,
        hasStrategy(field, 'retainKeys'),
      );
      if (!isEmpty(inner)) setOwn(patch, key, inner);
    } else if (Array.isArray(next) && Array.isArray(live) && live.length > 0 && hasStrategy(field, 'merge')) {
      Object.assign(patch, listDiff(key, { previous: asList(previous), next, live }, field));
    } else if (!equal(next, live)) setOwn(patch, key, next);
  }
  if (!retainKeys) return patch;
  const kept = Object.keys(sides.next).filter((key) => sides.next[key] !== null);
  const liveHasMore = Object.keys(sides.live).some(
    (key) => sides.live[key] !== null && !Object.hasOwn(sides.next, key),
  );
  return kept.length > 0 && (liveHasMore || !isEmpty(patch)) ? { ...patch, [RETAIN_KEYS]: kept.sort() } : patch;
}

/** The entries that patch the merging list `name`: its changed items, its deletions and its order. */
function listDiff(name: string, sides: Sides<readonly Json[]>, field: Field): JsonObject {
  const { patchMergeKey: mergeKey } = field;
  const keyOf = (item: Json): Json => (mergeKey === undefined ? item : { [mergeKey]: getIn(item, mergeKey) ?? null });
  const [previous, live] = [queues(sides.previous, field), queues(sides.live, field)];

  const changed = sides.next.flatMap((item): Json[] => {
    const identity = mergeIdentity(item, field);
    if (!identity) throw badRequest(`an item of ${name} lacks its merge key, ${mergeKey}`);
    const [was, is] = [previous.get(identity)?.pop(), live.get(identity)?.pop()];
    if (is === undefined) return [item];
    if (!isObject(item)) return [];
    const itemSides = { previous: asMap(was), next: item, live: asMap(is) };
    const inner = strategicDiff(itemSides, field.schema.list?.items ?? SCHEMALESS, hasStrategy(field, 'retainKeys'));
    return isEmpty(inner) ? [] : [{ ...inner, ...asMap(keyOf(item)) }];
  });
  const dropped = [...previous.values()].flat().map(keyOf);
  const order = sides.next.map(keyOf);
  if (changed.length + dropped.length === 0 && equal(order, sides.live.map(keyOf))) return {};

  const items =
    mergeKey === undefined ? changed : [...changed, ...dropped.map((key) => ({ ...asMap(key), [PATCH]: 'delete' }))];
  return {
    ...(order.length > 0 && { [ELEMENT_ORDER + name]: order }),
    ...(items.length > 0 && { [name]: items }),
    ...(mergeKey === undefined && dropped.length > 0 && { [DELETE_FROM_LIST + name]: dropped }),
  };
}

/** Items by identity, last first: items that share a key, like a port for TCP and UDP, pair up in order. */
function queues(items: readonly Json[], field: Field): Map<string, Json[]> {
  return groupedBy(items.toReversed(), (item) => mergeIdentity(item, field));
}
