import { FieldSet } from '../apiserver/fields/field-set.ts';
import { fieldPath, type Path, startsWith } from '../apiserver/fields/path.ts';
import { removeFields } from '../apiserver/merge/select.ts';
import { asMap } from '../apiserver/merge/shape.ts';
import { ApiError } from '../apiserver/meta/status.ts';
import { type Owner, sameWriter } from '../apiserver/ownership/owner.ts';
import type { JsonObject } from '../value/json.ts';
import { unlessThrown } from '../value/unless-thrown.ts';
import { type Rehearsal, originOf } from './rehearse/rehearsal.ts';
import { isCeded } from '../release/ceding.ts';

export function isReplicas({ type }: Rehearsal, path: Path): boolean {
  const replicas = type.scale && fieldPath(...type.scale.specReplicas);
  return replicas?.length === path.length && startsWith(path, replicas);
}

/** Whether this looks like an autoscaler at work, and not a person. */
export function isAutoscaled(rehearsal: Rehearsal, path: Path, { manager }: Owner): boolean {
  return isReplicas(rehearsal, path) && !manager.startsWith('kubectl');
}

export function conflictFix(rehearsal: Rehearsal, path: Path, owner: Owner, isRefused: boolean): string {
  const take = isRefused
    ? 'Taking the field does not help, since the server then refuses the object.'
    : `To take the field, ${rehearsal.deployer.advice.force ?? 'force the apply'}.`;
  const leave = leaveFix(rehearsal, path, owner);
  return [cedingNote(rehearsal, path, owner), ...(isAutoscaled(rehearsal, path, owner) ? [leave, take] : [take, leave])]
    .filter(Boolean)
    .join(' ');
}

export function overwriteFix(rehearsal: Rehearsal, path: Path, owner: Owner): string {
  const accept = originOf(rehearsal, path) === 'change' ? 'If the new value should win, add an ignore rule.' : '';
  const keep = isAutoscaled(rehearsal, path, owner) ? '' : 'To keep the live value, put it in the manifest.';
  const leave = rehearsal.desired.sets(path) ? leaveFix(rehearsal, path, owner) : '';
  return [cedingNote(rehearsal, path, owner), keep, leave, accept].filter(Boolean).join(' ');
}

export function controllerFix(rehearsal: Rehearsal, path: Path, owner: Owner): string | undefined {
  return `${cedingNote(rehearsal, path, owner)} ${leaveFix(rehearsal, path, owner)}`.trim() || undefined;
}

/** Empty if this deployer, in this cluster, has no way to leave the field. */
function leaveFix(rehearsal: Rehearsal, path: Path, owner: Owner): string {
  const { deployer, client } = rehearsal;
  const lead = `To leave it to ${owner.manager},`;
  if (deployer.advice.leave) return `${lead} ${deployer.advice.leave}.`;
  // A patch deletes a dropped field whoever owns it, and so does an apply after a takeover.
  if (client.takenOver.some((taken) => sameWriter(taken, owner)) || client.recreated) return '';
  if (deployer.serverSide) return `${lead} remove it from the manifest.`;
  return isRequired(rehearsal, path) ? '' : `${lead} remove it from the manifest, which resets it once.`;
}

function isRequired({ type: { rules, schema }, live = {} }: Rehearsal, path: Path): boolean {
  const without = asMap(removeFields(live, FieldSet.of([path]), schema));
  const faultsIn = (object: JsonObject): number => rules.validate(rules.decode(object), live, 'main').length;
  return unlessThrown(ApiError, () => faultsIn(without) > faultsIn(live)) ?? true;
}

function cedingNote({ options, ref, deployer }: Rehearsal, path: Path, { manager }: Owner): string {
  if (!isCeded(options.cede ?? [], ref, path, manager)) return '';
  if (deployer.name !== 'fieldgate') return `A rule cedes this field, but the deployer ${deployer.name} does not cede.`;
  return 'A rule cedes this field, but that counts only when every conflict is ceded.';
}
