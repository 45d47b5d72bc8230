import { SECRET, sameKind } from '../apiserver/meta/object-ref.ts';
import { watchedFields } from '../release/watched-fields.ts';
import { FieldSet } from '../apiserver/fields/field-set.ts';
import { fieldName, type Path, parseStep } from '../apiserver/fields/path.ts';
import { fieldsOf } from '../apiserver/merge/fields-of.ts';
import { valueAt } from '../apiserver/merge/select.ts';
import { type Owner, ownersOf } from '../apiserver/ownership/owner.ts';
import type { Located, Warning } from '../release/report/report.ts';
import { equal, isObject, type JsonObject } from '../value/json.ts';
import { type Rehearsal, otherManagers, valuesAt } from './rehearse/rehearsal.ts';
import { isCeded } from '../release/ceding.ts';
import { BOOKKEEPING, type Difference, differences } from '../release/changes.ts';
import { isAutoscaled, isReplicas } from './fixes.ts';
import { isWithin } from '../release/patterns.ts';

const HAND_EDITS = /^kubectl-(edit|set|patch|label|annotate)$/;

/** Surprises that raise no conflict, in the update that turns `live` into `result`. */
export function trapsOf(
  rehearsal: Rehearsal,
  live: JsonObject,
  result: JsonObject,
  changed: readonly Difference[],
): Located<Warning>[] {
  return [
    ...replicasReset(rehearsal, changed),
    ...idleRemovals(rehearsal, live, result),
    ...newCoOwners(rehearsal, live, result),
  ];
}

function replicasReset(rehearsal: Rehearsal, changed: readonly Difference[]): Located<Warning>[] {
  const reset = changed.find(
    ({ path, from }) => from !== undefined && isReplicas(rehearsal, path) && !rehearsal.desired.sets(path),
  );
  if (!reset) return [];
  const { path, to } = reset;
  return [
    {
      code: 'replicas-reset',
      path,
      message: 'The manifest does not set the replicas, so the count falls back to its default.',
      ...valuesAt(rehearsal, path),
      desired: to,
      fix: rehearsal.deployer.serverSide
        ? 'Keep the field until an autoscaler has written it. Once another manager owns it, dropping it changes nothing.'
        : 'A patch deletes a dropped field whoever owns it. Keep it, or first take it out of the record of the last deployment.',
    },
  ];
}

/** Fields that leave the manifest and stay in the cluster. */
function idleRemovals(rehearsal: Rehearsal, live: JsonObject, result: JsonObject): Located<Warning>[] {
  const { type, ref, options, desired } = rehearsal;
  const staying = droppedFields(rehearsal, live).filter((path) => {
    const value = valueAt(result, path, type.schema) ?? undefined;
    const isLeftover = value !== undefined && !equal(value, desired.yields(path));
    return isLeftover && !isCeded(options.cede ?? [], ref, path);
  });
  if (staying.length === 0) return [];

  const owners = ownersOf(result).map((owner) => ({ ...owner, fields: watchedFields(owner.fields, result) }));
  return staying.flatMap((path) => {
    const holder = owners.find(({ fields }) => !fields.at(path).isEmpty);
    if (holder && isAutoscaled(rehearsal, path, holder) && holder.manager !== rehearsal.deployer.manager) return [];
    if (!holder && isObject(valueAt(result, path, type.schema))) return [];
    const kept = sameKind(type, SECRET)
      ? 'a key written through stringData stays in data'
      : 'the server keeps or derives its value';
    return {
      code: 'removal-has-no-effect',
      path,
      manager: holder?.manager,
      message: `Removing this from the manifest does not remove it from the cluster: ${holder ? `${holder.manager} owns it` : kept}.`,
      ...valuesAt(rehearsal, path),
      fix: 'If it must go, remove it from the live object too, with kubectl edit or kubectl patch.',
    };
  });
}

/** What the base manifest sets and the new one does not. With no base, the deployer's last apply stands in for it. */
function droppedFields(rehearsal: Rehearsal, live: JsonObject): Path[] {
  const { type, desired, previous } = rehearsal;
  if (previous) {
    const changed = differences(previous.written, desired.written, type.schema);
    return changed.filter(({ to }) => to === undefined).map(({ path }) => path);
  }
  const applied = ownApply(rehearsal, rehearsal.owners);
  if (!applied) return [];
  const topmost = (fields: FieldSet, path: Path): Path[] =>
    [...fields.children].flatMap(([step, below]) => {
      const at = [...path, step];
      const isWhole = below.children.size === 0 || fieldName(step) === undefined;
      return isWhole && !desired.sets(at) ? [at] : topmost(below, at);
    });
  const dropped = watchedFields(applied.fields, live).difference(fieldsOf(desired.written, type.schema));
  return topmost(dropped.withoutSubtrees(BOOKKEEPING), []);
}

/** A value that was copied from the cluster into git is shared from then on. */
function newCoOwners(rehearsal: Rehearsal, live: JsonObject, result: JsonObject): Located<Warning>[] {
  const { owners, deployer, desired, previous, options } = rehearsal;
  if (!deployer.serverSide || otherManagers(rehearsal, owners, live).length === 0) return [];
  const ownersAfter = ownersOf(result);
  const applied = ownApply(rehearsal, owners);
  const claimed =
    ownApply(rehearsal, ownersAfter)?.fields.difference(applied?.fields ?? FieldSet.EMPTY) ?? FieldSet.EMPTY;
  const pinned = FieldSet.of(deployer.ignores?.(desired.object) ?? []);
  const isCopied = (path: Path, { manager }: Owner): boolean =>
    // Without a base, a first apply over somebody else's object shares everything, and copies nothing.
    previous ? !previous.agreesWith(desired, path) : applied !== undefined || HAND_EDITS.test(manager);
  const force = options.forceConflicts ? undefined : deployer.advice.force;
  const sequel = `the next change will ${force ? 'conflict with' : 'overwrite'} it, and a removal will do nothing`;

  return otherManagers(rehearsal, ownersAfter, result).flatMap((owner) =>
    owner.fields
      .intersection(claimed)
      .leaves()
      .filter((path) => !isItemIdentity(path) && !equal(desired.at(path), {}))
      .filter((path) => !isWithin(pinned, path) && isCopied(path, owner))
      .map((path) => ({
        code: 'shared-ownership',
        path,
        manager: owner.manager,
        message: `This matches the live value, so ${owner.manager} stays a co-owner: ${sequel}.`,
        ...valuesAt(rehearsal, path),
        fix: force
          ? `With the next change to it, ${force}.`
          : `After deploying, remove the entry of ${owner.manager} from metadata.managedFields.`,
      })),
  );
}

function ownApply({ deployer }: Rehearsal, owners: readonly Owner[]): Owner | undefined {
  return owners.find(
    ({ manager, operation, subresource }) => manager === deployer.manager && operation === 'Apply' && !subresource,
  );
}

/** A list item and its keys have no value to differ on. */
function isItemIdentity(path: Path): boolean {
  const [parent, name] = [path.at(-2), fieldName(path.at(-1) ?? '')];
  if (name === undefined) return true;
  const step = parent === undefined ? undefined : parseStep(parent);
  return step?.type === 'key' && Object.hasOwn(step.key, name);
}
