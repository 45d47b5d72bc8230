import { groupedBy } from '../../value/grouping.ts';
import { equal, type JsonObject } from '../../value/json.ts';
import { FieldSet } from '../fields/field-set.ts';
import { fieldPath } from '../fields/path.ts';
import { compare, type Comparison } from '../merge/compare.ts';
import { fieldsOf, fitToSchema } from '../merge/fields-of.ts';
import { merge } from '../merge/merge.ts';
import { asMap } from '../merge/shape.ts';
import { ConflictError } from './conflict.ts';
import { type Model, modelFor, type Owned, seenIn } from './model.ts';
import { type Owner, sameWriter, type Writer } from './owner.ts';
import { type Held, prune } from './prune.ts';

/** Who makes a write, and when. */
export interface Author {
  readonly manager: string;
  readonly subresource?: string;
  readonly now: string;
}

const SYSTEM_METADATA = [
  'name',
  'namespace',
  'creationTimestamp',
  'selfLink',
  'uid',
  'clusterName',
  'generation',
  'managedFields',
  'resourceVersion',
];

/** Fields that identify the object or belong to the server. */
const NEVER_OWNED = FieldSet.of([
  ...['apiVersion', 'kind', 'metadata'].map((name) => fieldPath(name)),
  ...SYSTEM_METADATA.map((name) => fieldPath('metadata', name)),
]);

/** Server-side apply: merges `applied` in, prunes what the applier no longer sends, and settles who owns what. */
export function trackApply(live: Owned, applied: JsonObject, author: Author & { force: boolean }, model: Model): Owned {
  const writer = writerOf(author, 'Apply', model);
  const claimed = fieldsOf(applied, model.schema).withoutSubtrees(model.unowned);
  const owned = claimed.difference(NEVER_OWNED);
  const owners = fitOwners(live, model);
  const before = owners.find((owner) => sameWriter(owner, writer));
  const others = owners.filter((owner) => owner !== before);
  const fields = before?.fields.equals(owned) ? before.fields : owned;

  let object = asMap(merge(live.object, applied, model.schema));
  if (before) {
    for (const owner of owners) modelFor(model, owner, object);
    const previous = heldBy(before, model);
    if (previous.model !== model || (fields !== before.fields && !before.fields.difference(claimed).isEmpty)) {
      const now = [{ model, fields: claimed }, ...others.map((owner) => heldBy(owner, model))];
      object = seenIn(model, prune(object, previous, byVersion(now)));
    }
  }

  const { remaining, contested } = takeChanged({ object: live.object, owners: others }, object, model);
  if (contested.size > 0 && !author.force) {
    throw new ConflictError([...contested].flatMap(([owner, lost]) => lost.paths().map((path) => ({ path, owner }))));
  }
  const time = equal(live.object, object) ? before?.time : author.now;
  return { object, owners: withFields([...remaining, { time, fields, ...writer }]) };
}

/** Any other write: the writer takes every field that it changes, and never conflicts. */
export function trackUpdate(live: Owned, object: JsonObject, author: Author, model: Model): Owned {
  const writer = writerOf(author, 'Update', model);
  const { remaining, changes } = takeChanged({ object: live.object, owners: fitOwners(live, model) }, object, model);
  const taken = changes.added.union(changes.modified).difference(NEVER_OWNED);
  if (taken.isEmpty) return { object, owners: withFields(remaining) };
  const before = remaining.find((owner) => sameWriter(owner, writer));
  const after = { ...writer, time: author.now, fields: taken.union(before?.fields ?? FieldSet.EMPTY) };
  return { object, owners: withFields([...remaining.filter((owner) => owner !== before), after]) };
}

/** Versions that need no conversion count as one. */
function heldBy(owner: Owner, model: Model): Held {
  const theirs = model.convert && modelFor(model, owner);
  return { model: theirs ?? model, fields: owner.fields };
}

function byVersion(all: readonly Held[]): Held[] {
  const versions = [...groupedBy(all, ({ model }) => model.apiVersion).values()];
  return versions.map((same) => same.reduce((a, b) => ({ model: b.model, fields: a.fields.union(b.fields) })));
}

function writerOf({ manager, subresource }: Author, operation: Writer['operation'], { apiVersion }: Model): Writer {
  return { manager: manager || 'unknown', operation, apiVersion, subresource };
}

function withFields(owners: readonly Owner[]): Owner[] {
  return owners.filter(({ fields }) => !fields.isEmpty);
}

/** The owners as today's schema sees them, without those whose API version is gone. */
function fitOwners({ object, owners }: Owned, model: Model): Owner[] {
  return owners.flatMap((owner) => {
    const schema = modelFor(model, owner, object)?.schema;
    return schema ? [{ ...owner, fields: fitToSchema(owner.fields, schema) }] : [];
  });
}

interface OwnershipChange {
  readonly changes: Comparison;
  readonly remaining: Owner[];
  readonly contested: Map<Owner, FieldSet>;
}

/** Takes from each owner the fields that the write changes or removes. Only those it changes are conflicts. */
function takeChanged(live: Owned, object: JsonObject, model: Model): OwnershipChange {
  const changes = changesIn(model, live.object, object);
  const contested = new Map<Owner, FieldSet>();
  const remaining = live.owners.map((owner) => {
    const theirs = modelFor(model, owner, object) ?? model;
    const { added, modified, removed } = theirs === model ? changes : changesIn(theirs, live.object, object);
    const lost = owner.fields.intersection(added).union(owner.fields.intersection(modified));
    if (!lost.isEmpty) contested.set(owner, lost);
    return { ...owner, fields: owner.fields.difference(lost).difference(removed) };
  });
  return { changes, remaining, contested };
}

function changesIn(model: Model, before: JsonObject, after: JsonObject): Comparison {
  const { schema, unowned } = model;
  const { added, modified, removed } = compare(seenIn(model, before), seenIn(model, after), schema);
  return {
    added: added.withoutSubtrees(unowned),
    modified: modified.withoutSubtrees(unowned),
    removed: removed.withoutSubtrees(unowned),
  };
}
