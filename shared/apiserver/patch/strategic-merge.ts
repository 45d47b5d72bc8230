import { getIn, isObject, type Json, type JsonObject, own, setOwn } from '../../value/json.ts';
import { asList } from '../merge/shape.ts';
import { ApiError, badRequest } from '../meta/status.ts';
import { type Field, type Schema, SCHEMALESS } from '../schema/schema.ts';
import {
  DELETE_FROM_LIST,
  ELEMENT_ORDER,
  hasStrategy,
  isDirective,
  mergeIdentity,
  PATCH,
  patchField,
  RETAIN_KEYS,
} from './directives.ts';

/** A merge patch in which some lists merge by key, steered by `$` directives. */
export function applyStrategicMerge(live: JsonObject, patch: JsonObject, schema: Schema): JsonObject {
  const { [PATCH]: directive, ...content } = patch;
  if (directive === 'replace') return content;
  if (directive === 'delete') return {};
  if (directive !== undefined) throw unmergeable(`${PATCH} must be replace or delete`);

  const result = retained(live, patch);
  const settle = (key: string, value: Json | undefined): void => {
    if (value === undefined) delete result[key];
    else setOwn(result, key, value);
  };
  for (const [key, value] of Object.entries(patch)) {
    if (key.startsWith(ELEMENT_ORDER)) {
      const name = key.slice(ELEMENT_ORDER.length);
      settle(name, mergeInOrder(own(result, name), own(patch, name), value, patchField(schema, name)));
    } else if (!isDirective(key) && !Object.hasOwn(patch, ELEMENT_ORDER + key)) {
      settle(key, mergeValue(own(result, key), value, patchField(schema, key)));
    }
  }
  for (const [key, value] of Object.entries(patch)) {
    const name = key.slice(DELETE_FROM_LIST.length);
    const items = key.startsWith(DELETE_FROM_LIST) && own(result, name);
    if (!Array.isArray(items)) continue;
    const unwanted = new Set(asList(value));
    settle(
      name,
      items.filter((item) => !unwanted.has(item)),
    );
  }
  return result;
}

/** The server has no status for these faults of a patch, so it answers as for a fault of its own. */
function unmergeable(why: string): ApiError {
  return new ApiError(500, undefined, why);
}

/** A copy of `live`, cut down to the keys that `$retainKeys` lists. */
function retained(live: JsonObject, patch: JsonObject): JsonObject {
  const listed = patch[RETAIN_KEYS];
  if (listed === undefined) return { ...live };
  const keys = new Set(asList(listed));
  const strays = Object.entries(patch).some(([key, value]) => value !== null && !isDirective(key) && !keys.has(key));
  if (strays || !Array.isArray(listed)) throw badRequest(`${RETAIN_KEYS} must list every field that the patch sets`);
  return Object.fromEntries(Object.entries(live).filter(([key]) => keys.has(key)));
}

function mergeValue(live: Json | undefined, patch: Json, field: Field): Json | undefined {
  if (patch === null) return undefined;
  if (isObject(live) && isObject(patch)) {
    return hasStrategy(field, 'replace') ? patch : applyStrategicMerge(live, patch, field.schema);
  }
  if (!Array.isArray(live) || !Array.isArray(patch)) return asNewValue(patch);
  if (!hasStrategy(field, 'merge')) return patch;
  const changes = patch.filter((item) => getIn(item, PATCH) === undefined);
  if (patch.some((item) => getIn(item, PATCH) === 'replace')) return changes;
  return arrange(mergeItems(live, patch, field), changes, live, field);
}

/** Part of a patch that meets nothing live: its nulls and the maps that hold `$patch` have nothing to act on. */
function asNewValue(patch: Json): Json | undefined {
  if (Array.isArray(patch)) return patch.map(asNewValue).filter((item) => item !== undefined);
  if (!isObject(patch)) return patch;
  if (patch[PATCH] !== undefined) return undefined;
  const value: JsonObject = {};
  for (const [key, member] of Object.entries(patch)) {
    const kept = member === null ? undefined : asNewValue(member);
    if (kept !== undefined) setOwn(value, key, kept);
  }
  return value;
}

/** The live items that the patch does not delete, patched, followed by the new ones. */
function mergeItems(live: readonly Json[], patch: readonly Json[], field: Field): Json[] {
  if (field.patchMergeKey === undefined) return [...new Set([...live, ...patch])];
  const deleted = new Set<string>();
  for (const item of patch) {
    const [directive, identity] = [getIn(item, PATCH), mergeIdentity(item, field)];
    if (directive !== undefined && directive !== 'delete') throw unmergeable(`${PATCH} must be replace or delete`);
    if (!identity) throw unmergeable(`an item in the patch lacks its list's merge key, ${field.patchMergeKey}`);
    if (directive) deleted.add(identity);
  }
  const items = live.filter((item) => !deleted.has(mergeIdentity(item, field)));
  const positions = firstPositions(items, field);
  for (const item of patch) {
    if (!isObject(item) || item[PATCH] !== undefined) continue;
    const identity = mergeIdentity(item, field);
    const position = positions.get(identity) ?? items.length;
    const match = items[position];
    positions.set(identity, position);
    items[position] = isObject(match) ? applyStrategicMerge(match, item, field.schema.list?.items ?? SCHEMALESS) : item;
  }
  return items;
}

function mergeInOrder(live: Json | undefined, patch: Json | undefined, order: Json, field: Field): Json | undefined {
  if (!Array.isArray(order) || [live, patch].some((list) => list !== undefined && !Array.isArray(list))) {
    throw badRequest(`${ELEMENT_ORDER} applies only to lists`);
  }
  if (live === undefined && patch === undefined) return undefined;
  const [liveItems, patchItems] = [asList(live), asList(patch)];
  requireSameOrder(patchItems, order, field);
  if (patch === undefined) return arrange(liveItems, order, liveItems, field);
  const merges =
    live !== undefined && hasStrategy(field, 'merge') && !patchItems.some((item) => getIn(item, PATCH) === 'replace');
  const merged = merges ? mergeItems(liveItems, patchItems, field) : asList(asNewValue(patch));
  // On the server, new items fill the places that deleted ones left at the end of the live list.
  return arrange(merged, order, merges ? merged.slice(0, liveItems.length) : liveItems, field);
}

function requireSameOrder(patch: readonly Json[], order: readonly Json[], field: Field): void {
  if (order.length === 0) return;
  const wanted = order.map((item) => mergeIdentity(item, field));
  let next = 0;
  for (const item of patch) {
    if (getIn(item, PATCH) !== undefined) continue;
    next = wanted.indexOf(mergeIdentity(item, field), next) + 1;
    if (next === 0) throw unmergeable(`the order of a list in the patch does not match its ${ELEMENT_ORDER} list`);
  }
}

function firstPositions(items: readonly Json[], field: Field): Map<string, number> {
  return new Map(items.map((item, index) => [mergeIdentity(item, field), index] as const).reverse());
}

/** Items that `order` names follow it. Each of the others goes before the first named item that it preceded in `live`. */
function arrange(items: readonly Json[], order: readonly Json[], live: readonly Json[], field: Field): Json[] {
  const [wanted, was] = [firstPositions(order, field), firstPositions(live, field)];
  const ranked = items.map((item) => {
    const identity = mergeIdentity(item, field);
    if (!identity) throw unmergeable(`an item of the live list lacks its merge key, ${field.patchMergeKey}`);
    return { item, rank: wanted.get(identity) ?? -1, place: was.get(identity) ?? -1 };
  });
  const named = ranked.filter(({ rank }) => rank >= 0).sort((a, b) => a.rank - b.rank);
  const others = ranked
    .filter(({ rank }) => rank < 0)
    .sort((a, b) => a.place - b.place)
    .reverse();
  const result: Json[] = [];
  for (const { item, place } of named) {
    for (let next = others.at(-1); next && next.place >= 0 && next.place < place; next = others.at(-1)) {
      result.push(next.item);
      others.pop();
    }
    result.push(item);
  }
  return [...result, ...others.reverse().map(({ item }) => item)];
}
