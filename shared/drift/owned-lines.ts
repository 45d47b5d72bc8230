import type { FieldSet } from '../apiserver/fields/field-set.ts';
import { fieldStep, indexStep, parseStep, type Path, type Step } from '../apiserver/fields/path.ts';
import { childSchema } from '../apiserver/merge/fields-of.ts';
import { itemStep } from '../apiserver/merge/shape.ts';
import { type Owner, ownersOf, withoutOwners } from '../apiserver/ownership/owner.ts';
import type { Schema } from '../apiserver/schema/schema.ts';
import { isSecret } from '../release/secret/digest.ts';
import { maskSecret } from '../release/secret/mask.ts';
import { fieldsOwnedBy, storedFields } from '../release/watched-fields.ts';
import { type Json, type JsonObject, memberAt } from '../value/json.ts';
import { yamlLines } from '../value/yaml/write.ts';
import { stepTo } from './owned-values.ts';

/** One line of an object's YAML, with who owns the field on it. */
export interface OwnedLine {
  readonly text: string;
  /** Of the innermost field that starts on the line. Absent within a block of text. */
  readonly path?: Path;
  /** Several share the field. With none, a line that `isField` is unowned, as a default is. */
  readonly owners: readonly Owner[];
  /** False for a line that only opens a map or list, or continues a block of text. */
  readonly isField: boolean;
}

interface Place {
  readonly value: Json | undefined;
  readonly path: Path;
  readonly schema: Schema | undefined;
  /** What anyone owns from here down. */
  readonly fields: FieldSet;
  /** Those who own the value as a whole, or an atomic one around it. */
  readonly owners: readonly Owner[];
  /** Those who own something here or below. */
  readonly involved: readonly Owner[];
}

/** The object as YAML, without managedFields or a Secret's values. With no schema, lists are read as their owners key them. */
export function ownedLines(object: JsonObject, schema: Schema | undefined, entries = ownersOf(object)): OwnedLine[] {
  const involved = entries.map((owner) => ({ ...owner, fields: storedFields(owner.fields, object) }));
  const bare = withoutOwners(object);
  const value = isSecret(bare) ? maskSecret(bare) : bare;
  const trail: Place[] = [{ value, path: [], schema, fields: fieldsOwnedBy(involved), owners: [], involved }];
  let previous: readonly (string | number)[] = [];
  const lines = yamlLines(value);

  return lines.map(({ text, at }): OwnedLine => {
    if (at) {
      const fork = at.findIndex((member, depth) => member !== previous[depth]);
      trail.length = Math.max(fork, 0) + 1;
      for (const member of at.slice(trail.length - 1)) trail.push(enter(trail.at(-1) as Place, member));
      previous = at;
    }
    const here = trail.at(-1) as Place;
    if (!at) return { text, owners: here.owners, isField: false };
    const opens = typeof here.value === 'object' && here.value !== null && Object.keys(here.value).length > 0;
    return { text, path: here.path, owners: here.owners, isField: !opens };
  });
}

function enter(parent: Place, member: string | number): Place {
  const value = memberAt(parent.value, member);
  const step = typeof member === 'string' ? fieldStep(member) : stepToItem(parent, value ?? null, member);
  const path = [...parent.path, step];
  const involved = parent.involved.filter(({ fields }) => !fields.at(path).isEmpty);
  return {
    value,
    path,
    schema: parent.schema && childSchema(parent.schema, step),
    fields: parent.fields.child(step),
    owners: isAtomic(parent) ? parent.owners : involved.filter(({ fields }) => fields.has(path)),
    involved,
  };
}

/** Whether owning the value means owning all that is in it. */
function isAtomic({ value, schema, fields, owners }: Place): boolean {
  if (owners.length === 0 || fields.children.size > 0) return false;
  // Below an atomic value nobody has fields, whatever the schema says of the parts.
  if (!fields.member || !schema) return true;
  return Array.isArray(value) ? schema.list?.type === 'atomic' : schema.map?.atomic === true;
}

function stepToItem({ schema, fields }: Place, item: Json, index: number): Step {
  if (schema?.list && schema.list.type !== 'atomic') return itemStep(item, schema.list) ?? indexStep(index);
  const [sample] = fields.children.keys();
  const parsed = sample === undefined ? undefined : parseStep(sample);
  if (parsed?.type === 'key') return stepTo(item, Object.keys(parsed.key));
  return parsed?.type === 'value' ? stepTo(item, undefined) : indexStep(index);
}
