import { isEmpty, type Json, type JsonObject, own, setOwn } from '../../value/json.ts';
import type { Step } from '../fields/path.ts';
import { type ListSchema, type MapSchema, memberSchema, type Schema, SCHEMALESS } from '../schema/schema.ts';
import { asList, asMap, itemStep, shapeOf } from './shape.ts';

/** Lays an applied value over a live one. It removes nothing: null over a map or list that has content leaves it be. */
export function merge(live: Json | undefined, applied: Json, schema: Schema): Json {
  if (typeof applied !== 'object' && schema.scalar) return applied;
  const shape = shapeOf(applied, schema);
  if (shape === 'map' && schema.map?.atomic === false && !isEmpty(asMap(live))) {
    return mergeMembers(asMap(live), asMap(applied), schema.map);
  }
  if (shape === 'list' && schema.list && schema.list.type !== 'atomic' && Array.isArray(live) && live.length > 0) {
    return mergeItems(live, asList(applied), schema.list);
  }
  return applied;
}

/** Returns `live` itself if nothing differs, which lets later comparisons skip it. */
function mergeMembers(live: JsonObject, applied: JsonObject, map: MapSchema): JsonObject {
  let merged = live;
  for (const key in applied) {
    const before = own(live, key);
    const after = merge(before, applied[key] ?? null, memberSchema(map, key) ?? SCHEMALESS);
    if (after === before) continue;
    if (merged === live) merged = { ...live };
    setOwn(merged, key, after);
  }
  return merged;
}

/** Applied items come out in their own order, and the other live items keep their places around them. */
function mergeItems(live: Json[], applied: readonly Json[], list: ListSchema): Json[] {
  const liveSteps = live.map((item) => itemStep(item, list));
  const liveByStep = new Map<Step | undefined, Json | undefined>();
  // An apply that names a repeated key replaces all its copies, and inherits from none.
  for (const [index, step] of liveSteps.entries()) liveByStep.set(step, liveByStep.has(step) ? undefined : live[index]);

  const positions = new Map<Step | undefined, number>();
  const anchors: number[] = [];
  const named = applied.map((item, position) => {
    const step = itemStep(item, list);
    positions.set(step, position);
    if (liveByStep.has(step)) anchors.push(position);
    return merge(liveByStep.get(step), item, list.items);
  });

  const result: Json[] = [];
  let placed = 0;
  let nextAnchor = 0;
  const placeThrough = (last: number): void => {
    for (const item of named.slice(placed, last + 1)) result.push(item);
    placed = last + 1;
  };
  for (const [index, item] of live.entries()) {
    const position = positions.get(liveSteps[index]);
    if (position === undefined) result.push(item);
    else if (position === anchors[nextAnchor]) {
      placeThrough(position);
      nextAnchor += 1;
    } else if (nextAnchor === anchors.length) placeThrough(placed); // a spare copy yields its place to a new item
  }
  placeThrough(named.length);
  return result.length === live.length && result.every((item, index) => item === live[index]) ? live : result;
}
