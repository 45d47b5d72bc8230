import { type Path, startsWith } from '../apiserver/fields/path.ts';
import { fieldsOf } from '../apiserver/merge/fields-of.ts';
import { valueAt } from '../apiserver/merge/select.ts';
import { refOf, sameKind, SECRET } from '../apiserver/meta/object-ref.ts';
import { type Owner, sameWriter } from '../apiserver/ownership/owner.ts';
import { type Difference, differences } from '../release/changes.ts';
import { DesiredState, withStringDataFolded } from '../release/desired-state.ts';
import type { Collision, Located, Warning } from '../release/report/report.ts';
import { fieldsOwnedBy, storedFields } from '../release/watched-fields.ts';
import { equal, type JsonObject, scalarsIn } from '../value/json.ts';
import { compareQuantities, parseQuantity } from '../value/quantity.ts';
import { departures, holdsEdit, putsValuesBack } from './edits.ts';
import { conflictFix, controllerFix, overwriteFix } from './fixes.ts';
import { originOf, otherManagers, type Rehearsal, valuesAt } from './rehearse/rehearsal.ts';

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
    if (isDropped && previous?.sets(path) && equal(previous.yields(path), from)) continue;
    for (const owner of others.filter(({ fields }) => !fields.at(path).isEmpty)) {
      // Only a base can show that what the deployer wrote under an earlier name was not from git.
      const isOwn = deployer.predecessors?.includes(owner.manager) === true;
      const isLost = (!isOwn || previous !== undefined) && holdsEdit(rehearsal, path, owner);
      const removed = isDropped && deployer.serverSide && !client.recreated && removal(rehearsal, path, owner);
      if (isLost) {
        const fix = removed ? `${removed.message} ${removed.fix}` : overwriteFix(rehearsal, path, owner);
        losses.overwrites.push({ ...collision(rehearsal, path, owner), desired: desired.at(path) ?? to, fix });
      } else if (removed) losses.warnings.push(removed);
      else if (!isDropped && putsValuesBack(owner.manager) && departures(rehearsal, path, owner).length > 0)
        losses.warnings.push(controllerValue(rehearsal, path, owner));
    }
  }
  return losses;
}

/**
 * The edits of fields that hold one of Flux's variables, and that the rehearsal leaves at their live values. What Flux
 * sends is not known. But a manager takes a field from Flux only by giving it another value.
 */
export function editsOfVariables(rehearsal: Rehearsal, paths: readonly Path[]): Located<Collision>[] {
  const { type, live, owners, deployer, manifest, helm } = rehearsal;
  const own = fieldsOwnedBy(owners.filter(({ manager, subresource }) => manager === deployer.manager && !subresource));
  if (!live || paths.length === 0 || deployer.name !== 'flux' || own.isEmpty) return [];
  const written = withStringDataFolded(type, manifest);
  const [sent, held] = [deployer.decorate?.(written) ?? written, storedFields(own, live)];
  return otherManagers(rehearsal, owners, live)
    .filter(({ manager }) => !putsValuesBack(manager))
    .flatMap((owner) =>
      owner.fields.leaves().flatMap((path) => {
        if (!paths.some((each) => startsWith(each, path)) || !held.at(path).isEmpty) return [];
        const [found, desired] = [collision(rehearsal, path, owner), valueAt(sent, path, type.schema)];
        // A chart that looks a value up keeps an edit of it.
        const isVariable = !helm || scalarsIn(desired).some((text) => text.includes('${'));
        if (!isVariable || desired === undefined || equal(desired, found.live)) return [];
        const fix = "To keep the live value, put it in the manifest or in its variable's source.";
        return { ...found, base: desired, desired, fix };
      }),
    );
}

/** The edits of a generated ConfigMap that its successor, whose name has another hash, does not have. */
export function editsLeftBehind(rehearsal: Rehearsal, successor: JsonObject): Located<Collision>[] {
  const { type, live, owners } = rehearsal;
  if (!live) return [];
  const next = { ...rehearsal, desired: new DesiredState(type, successor) };
  const fix = `${refOf(successor).name} takes the place of this ConfigMap. To keep the live value, put it in the generator's input.`;
  return differences(live, successor, type.schema)
    .filter(({ path: [field] }) => field === 'f:data' || field === 'f:binaryData')
    .flatMap(({ path }) =>
      otherManagers(rehearsal, owners, live)
        .filter((owner) => holdsEdit(next, path, owner))
        .map((owner) => ({ ...collision(next, path, owner), fix })),
    );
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

function controllerValue(rehearsal: Rehearsal, path: Path, owner: Owner): Located<Warning> {
  const { manager } = owner;
  const message = `The deployment replaces this value until ${manager} puts it back.`;
  const fix = controllerFix(rehearsal, path, owner);
  return { code: 'controller-value', path, manager, ...valuesAt(rehearsal, path), message, fix };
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
