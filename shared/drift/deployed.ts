import { fieldStep } from '../apiserver/fields/path.ts';
import { childSchema } from '../apiserver/merge/fields-of.ts';
import { groupItems, itemStep } from '../apiserver/merge/shape.ts';
import { type ObjectRef, sameKind, SECRET } from '../apiserver/meta/object-ref.ts';
import type { Schema } from '../apiserver/schema/schema.ts';
import { maskSecret } from '../release/secret/mask.ts';
import { getIn, isObject, type Json, type JsonObject, mapValues, objectIn } from '../value/json.ts';
import { fieldsIn, rebuild } from './owned-values.ts';
import type { Baseline } from './tracking.ts';

/** Where nothing else tells who deploys an object, it is whoever sent the most of it. */
export function largestBaseline(baselines: readonly Baseline[]): Baseline | undefined {
  const sized = baselines.map((baseline) => ({ baseline, size: fieldsIn(baseline.values).leaves().length }));
  return sized.sort((a, b) => b.size - a.size)[0]?.baseline;
}

export interface Deployed {
  readonly ref: ObjectRef;
  readonly apiVersion: string;
  readonly live?: JsonObject;
  readonly schema?: Schema;
}

/** A baseline as a manifest, fit to be shown. */
export function manifestOf({ values }: Baseline, { ref, apiVersion, live, schema }: Deployed): Json {
  const fields = inOrderOf(live, rebuild(values), schema) as JsonObject;
  const metadata = {
    name: ref.name,
    ...(ref.namespace && { namespace: ref.namespace }),
    ...objectIn(fields, 'metadata'),
  };
  const identity = { apiVersion, kind: ref.kind, metadata };
  const manifest = { ...identity, ...fields, ...identity };
  return sameKind(ref, SECRET) ? maskSecret(manifest) : manifest;
}

/** A baseline does not keep the order of a list's items, which matters to variables and init containers. */
function inOrderOf(live: Json | undefined, value: Json, schema: Schema | undefined): Json {
  if (isObject(value))
    return mapValues(value, (member, key) =>
      inOrderOf(getIn(live, key), member, schema && childSchema(schema, fieldStep(key))),
    );
  const list = schema?.list;
  if (!Array.isArray(value) || !Array.isArray(live) || !list || list.type === 'atomic') return value;
  const held = groupItems(live, list);
  const positions = new Map([...held.keys()].map((step, position) => [step, position]));
  return value
    .map((item) => ({ item, step: itemStep(item, list) ?? '' }))
    .sort((a, b) => (positions.get(a.step) ?? held.size) - (positions.get(b.step) ?? held.size))
    .map(({ item, step }) => inOrderOf(held.get(step)?.[0], item, list.items));
}
