import type { Path } from '../apiserver/fields/path.ts';
import { fieldsOf } from '../apiserver/merge/fields-of.ts';
import { type Owner, sameWriter } from '../apiserver/ownership/owner.ts';
import type { Collision, Located, Warning } from '../release/report/report.ts';
import { equal, type JsonObject } from '../value/json.ts';
import { type Rehearsal, originOf, otherManagers, valuesAt } from './rehearse/rehearsal.ts';
import type { Difference } from '../release/changes.ts';
import { SECRET, sameKind } from '../apiserver/meta/object-ref.ts';
import { compareQuantities, parseQuantity } from '../value/quantity.ts';
import { conflictFix, overwriteFix } from './fixes.ts';

const HOLDS_QUANTITIES = /^f:(limits|requests|hard|capacity|overhead)$/;

/** `isRefused`: the server refuses the object even when it is forced. */
export function conflictsOf(rehearsal: Rehearsal, isRefused: boolean): Located<Collision>[] {
  return rehearsal.client.conflicts.map(({ path, owner }) => {
    const found = collision(rehearsal, path, owner);
    const fix = conflictFix(rehearsal, path, owner, isRefused);
    return { ...found, fix, ...(isRespelled(rehearsal, found) && { equivalent: true }) };
  });
}

/** The server looks for conflicts before it gives a quantity its canonical spelling. */
function isRespelled({ type, desired }: Rehearsal, { path, live, desired: wanted }: Located<Collision>): boolean {
  if (live === undefined || wanted === undefined || sameKind(type, SECRET)) return false;
  const [held, sent] = [live, wanted].map((value) =>
    typeof value === 'object' ? undefined : parseQuantity(String(value)),
  );
  const isSameAmount = held && sent && compareQuantities(held, sent) === 0;
  if (isSameAmount && HOLDS_QUANTITIES.test(path.at(-2) ?? '')) return true;
  return equal(desired.yields(path), live) && !equal(wanted, live);
}

export interface Losses {
  readonly overwrites: Located<Collision>[];
  readonly warnings: Located<Warning>[];
}

/** The values of other managers that the deployment replaces or removes without being stopped. */
export function lossesOf(rehearsal: Rehearsal, live: JsonObject, changed: readonly Difference[]): Losses {
  const { client, deployer, desired, previous } = rehearsal;
  const losses: Losses = { overwrites: [], warnings: [] };
  const others = changed.length > 0 ? otherManagers(rehearsal, ownersBefore(rehearsal, live), live) : [];
  if (others.length === 0) return losses;
  const stopped = new Set(client.conflicts.map(({ path }) => path.join()));

  for (const { path, from, to, reordered } of changed) {
    if (reordered || from === undefined || stopped.has(path.join())) continue;
    const isDropped = !desired.sets(path);
    // The change itself drops the field, and nobody has put another value there.
    if (isDropped && (client.recreated || (previous?.sets(path) && equal(previous.yields(path), from)))) continue;
    for (const owner of others.filter(({ fields }) => !fields.at(path).isEmpty)) {
      if (isDropped && deployer.serverSide) losses.warnings.push(removal(rehearsal, path, owner));
      else if (!deployer.predecessors?.includes(owner.manager)) {
        const fix = overwriteFix(rehearsal, path, owner);
        losses.overwrites.push({ ...collision(rehearsal, path, owner), desired: desired.at(path) ?? to, fix });
      }
    }
  }
  return losses;
}

/** An apply finds the fields of an object without managedFields owned by `before-first-apply`. */
function ownersBefore({ owners, deployer, type }: Rehearsal, live: JsonObject): readonly Owner[] {
  if (owners.length > 0 || !deployer.serverSide) return owners;
  return [
    {
      manager: 'before-first-apply',
      operation: 'Update',
      apiVersion: type.apiVersion,
      fields: fieldsOf(live, type.schema),
    },
  ];
}

function collision(
  rehearsal: Rehearsal,
  path: Path,
  { manager, operation, subresource, time }: Owner,
): Located<Collision> {
  return {
    path,
    manager,
    operation,
    subresource,
    time,
    ...valuesAt(rehearsal, path),
    origin: originOf(rehearsal, path),
  };
}

function removal(rehearsal: Rehearsal, path: Path, owner: Owner): Located<Warning> {
  const { client, deployer } = rehearsal;
  const about = { path, manager: owner.manager, ...valuesAt(rehearsal, path) };
  const keep = 'To keep it, add it to the manifest';
  if (!client.takenOver.some((taken) => sameWriter(taken, owner))) {
    const message = `This goes, and takes with it what ${owner.manager} has set in it.`;
    return { code: 'removes-foreign-field', ...about, message, fix: `${keep}.` };
  }
  return {
    code: 'takeover-deletes',
    ...about,
    message: `${deployer.manager} takes over the fields of ${owner.manager}, and deletes this one because the manifest lacks it.`,
    fix: deployer.advice.evade ? `${keep}, or ${deployer.advice.evade}.` : `${keep}.`,
  };
}
