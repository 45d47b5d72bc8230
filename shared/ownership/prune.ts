import { FieldSet } from '../fields/field-set.ts';
import { fieldsOf, withEnclosingFields } from '../merge/fields-of.ts';
import { removeFields } from '../merge/select.ts';
import { asMap } from '../merge/shape.ts';
import type { Schema } from '../schema/schema.ts';
import type { Json, JsonObject } from '../value/json.ts';

/**
 * Removes what an applier has stopped sending. A field goes if the applier held it before and nothing that is held now,
 * by anyone, keeps it. It takes with it all that lies inside it, owned or not.
 */
export function prune(merged: JsonObject, heldBefore: FieldSet, heldNow: FieldSet, schema: Schema): JsonObject {
  const present = (value: Json): FieldSet => withEnclosingFields(fieldsOf(value, schema), schema);
  const without = (fields: FieldSet): Json => removeFields(merged, fields, schema);

  const all = present(merged);
  const candidates = withEnclosingFields(heldBefore, schema);
  const untouched = present(without(candidates));
  const wanted = untouched.union(withEnclosingFields(heldNow, schema));
  // A wanted field is still lost if the list item around it is not wanted.
  const surviving = present(without(all.difference(wanted)));
  const dropped = all.intersection(candidates).difference(surviving);
  return dropped === FieldSet.EMPTY ? merged : asMap(without(dropped));
}
