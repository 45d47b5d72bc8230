import { fieldPath, type Path, startsWith } from '../apiserver/fields/path.ts';
import type { Owner } from '../apiserver/ownership/owner.ts';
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
  const leave = leaveFix(rehearsal, owner);
  return [cedingNote(rehearsal, path, owner), ...(isAutoscaled(rehearsal, path, owner) ? [leave, take] : [take, leave])]
    .join(' ')
    .trim();
}

export function overwriteFix(rehearsal: Rehearsal, path: Path, owner: Owner): string {
  const accept = originOf(rehearsal, path) === 'change' ? 'If the new value should win, add an ignore rule.' : '';
  const keep = isAutoscaled(rehearsal, path, owner) ? '' : 'To keep the live value, put it in the manifest.';
  const leave = rehearsal.desired.sets(path) ? leaveFix(rehearsal, owner) : '';
  return [cedingNote(rehearsal, path, owner), keep, leave, accept].filter(Boolean).join(' ');
}

function leaveFix({ deployer }: Rehearsal, { manager }: Owner): string {
  // A patch deletes a dropped field whoever owns it.
  const caveat = deployer.serverSide ? '' : ', which resets it once';
  return `To leave it to ${manager}, ${deployer.advice.leave ?? `remove it from the manifest${caveat}`}.`;
}

function cedingNote({ options, ref, deployer }: Rehearsal, path: Path, { manager }: Owner): string {
  if (!isCeded(options.cede ?? [], ref, path, manager)) return '';
  if (deployer.name !== 'fieldgate') return `A rule cedes this field, but the deployer ${deployer.name} does not cede.`;
  return 'A rule cedes this field, but that counts only when every conflict is ceded.';
}
