import { FieldSet } from '../fields/field-set.ts';
import { fieldsOf, withEnclosingFields } from '../merge/fields-of.ts';
import { removeFields } from '../merge/select.ts';
import { asMap } from '../merge/shape.ts';
import type { JsonObject } from '../../value/json.ts';
import { type Model, seenIn } from './model.ts';

/** Fields, as paths in one API version. */
export interface Held {
  readonly model: Model;
  readonly fields: FieldSet;
}

/**
 * Removes what an applier has stopped sending. A field goes if the applier held it before and nothing that is held now,
 * by anyone, keeps it. It takes with it all that lies inside it, owned or not. `now` has one entry for each API version.
 */
export function prune(merged: JsonObject, before: Held, now: readonly Held[]): JsonObject {
  const present = (object: JsonObject, { model }: Held): FieldSet =>
    withEnclosingFields(fieldsOf(seenIn(model, object), model.schema), model.schema);
  const without = (object: JsonObject, fields: FieldSet, { model }: Held): JsonObject =>
    asMap(removeFields(seenIn(model, object), fields, model.schema));

  const candidates = withEnclosingFields(before.fields, before.model.schema);
  const isFirst = ({ model }: Held): number => Number(model.apiVersion === before.model.apiVersion);
  let [whole, kept] = [seenIn(before.model, merged), without(merged, candidates, before)];
  const all = present(whole, before);
  for (const held of now.toSorted((a, b) => isFirst(b) - isFirst(a))) {
    const wanted = present(kept, held).union(withEnclosingFields(held.fields, held.model.schema));
    const seen = seenIn(held.model, whole);
    // A wanted field is still lost if the list item around it is not wanted.
    kept = without(seen, (seen === whole ? all : present(seen, held)).difference(wanted), held);
    whole = seen;
  }
  const dropped = all.intersection(candidates).difference(present(kept, before));
  return dropped === FieldSet.EMPTY ? seenIn(before.model, merged) : without(merged, dropped, before);
}
