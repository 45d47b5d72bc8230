import { FieldSet } from '../apiserver/fields/field-set.ts';
import { fieldPath, fieldStep, formatStep, type Path, type Step } from '../apiserver/fields/path.ts';
import { asList, asMap, groupItems } from '../apiserver/merge/shape.ts';
import { APPLIED_HASH, LAST_APPLIED } from '../apiserver/meta/object-ref.ts';
import { type ListSchema, memberSchema, type Schema, SCHEMALESS } from '../apiserver/schema/schema.ts';
import { equal, isEmpty, isObject, type Json, type JsonObject, own } from '../value/json.ts';
import type { Change, Located } from './report/report.ts';

export interface Difference {
  readonly path: Path;
  readonly from?: Json;
  readonly to?: Json;
  /** A list's items have changed places. `from` and `to` then name them. */
  readonly reordered?: boolean;
}

const SERVER_METADATA = [
  'creationTimestamp',
  'deletionGracePeriodSeconds',
  'deletionTimestamp',
  'generation',
  'managedFields',
  'resourceVersion',
  'selfLink',
  'uid',
];

const ROLLOUT_COUNTERS = ['deployment.kubernetes.io/revision', 'deprecated.daemonset.template.generation'];

/** What the server, controllers and the deployers keep for themselves. */
export const BOOKKEEPING = FieldSet.of([
  fieldPath('status'),
  ...SERVER_METADATA.map((key) => fieldPath('metadata', key)),
  ...[LAST_APPLIED, APPLIED_HASH, ...ROLLOUT_COUNTERS].map((key) => fieldPath('metadata', 'annotations', key)),
]);

/** Where two versions of an object differ, as people see it: down to single values, but a list item comes or goes whole. */
export function differences(before: JsonObject, after: JsonObject, schema: Schema, unseen = BOOKKEEPING): Difference[] {
  const found: Difference[] = [];
  const path: Step[] = [];

  function visit(step: Step, from: Json | undefined, to: Json | undefined, at: Schema, hidden: FieldSet): void {
    if (hidden.member) return;
    path.push(step);
    if (at.map?.atomic === false && opensAs(isObject, step, from, to)) visitMembers(asMap(from), asMap(to), at, hidden);
    else if (at.list && at.list.type !== 'atomic' && opensAs(Array.isArray, step, from, to))
      visitItems(asList(from), asList(to), at.list);
    else if (!equal(from, to)) found.push({ path: [...path], from, to });
    path.pop();
  }

  function visitMembers(from: JsonObject, to: JsonObject, { map }: Schema, hidden: FieldSet): void {
    const visitKey = (key: string): void => {
      const was = own(from, key) ?? undefined;
      const is = own(to, key) ?? undefined;
      if (was === is) return;
      const step = fieldStep(key);
      visit(step, was, is, (map && memberSchema(map, key)) ?? SCHEMALESS, hidden.child(step));
    };
    for (const key in from) visitKey(key);
    for (const key in to) if (!Object.hasOwn(from, key)) visitKey(key);
  }

  function visitItems(from: readonly Json[], to: readonly Json[], list: ListSchema): void {
    if (equal(from as Json[], to as Json[])) return;
    const [was, is] = [groupItems(from, list), groupItems(to, list)];
    // Items that share a key are shown together.
    const item = (group: Json[] | undefined): Json | undefined => (group?.length === 1 ? group[0] : group);
    for (const step of new Set([...was.keys(), ...is.keys()])) {
      visit(step, item(was.get(step)), item(is.get(step)), list.items, FieldSet.EMPTY);
    }
    const [oldOrder, newOrder] = [
      [...was.keys()].filter((step) => is.has(step)),
      [...is.keys()].filter((step) => was.has(step)),
    ];
    if (equal(oldOrder, newOrder)) return;
    found.push({ path: [...path], from: oldOrder.map(formatStep), to: newOrder.map(formatStep), reordered: true });
  }

  visitMembers(before, after, schema, unseen);
  return found;
}

/** Whether a difference is looked into. A field that comes or goes is, unless it is empty. */
function opensAs(isShape: (value: Json) => value is JsonObject | Json[], step: Step, from?: Json, to?: Json): boolean {
  if (from !== undefined && to !== undefined) return isShape(from) && isShape(to);
  const only = from ?? to ?? null;
  return step.startsWith('f:') && isShape(only) && !isEmpty(only);
}

export const IDENTITY = FieldSet.of([
  fieldPath('apiVersion'),
  fieldPath('kind'),
  fieldPath('metadata', 'name'),
  fieldPath('metadata', 'namespace'),
]);
const UNSHOWN = IDENTITY.union(BOOKKEEPING);

/** All that an object holds besides its identity, as the changes that create or delete it. */
export function wholeObject(type: 'add' | 'remove', object: JsonObject, schema: Schema): Located<Change>[] {
  const [before, after] = type === 'add' ? [{}, object] : [object, {}];
  return differences(before, after, schema, UNSHOWN).map(({ path, from, to }) => ({ path, from, to, type }));
}
