import { FieldSet } from '../apiserver/fields/field-set.ts';
import { fieldsOf } from '../apiserver/merge/fields-of.ts';
import { CannotTell } from '../apiserver/meta/status.ts';
import { driftOf } from '../forecast/drift.ts';
import type { Subject } from '../forecast/findings/object-report.ts';
import type { Rehearsal } from '../forecast/rehearse/rehearsal.ts';
import type { Rehearser } from '../forecast/rehearse/rehearser.ts';
import type { ReleaseObject } from '../forecast/rehearse/release-objects.ts';
import { withRewrites } from '../forecast/rewrites.ts';
import { isWithin } from '../release/patterns.ts';
import type { Drift, Located } from '../release/report/report.ts';
import { stringIn } from '../value/json.ts';
import { addedFields } from './added.ts';
import { isCleanedUp, isNobodysEdit } from './nobodys-edit.ts';

export type Comparison = { readonly subject: Subject } & (
  | { readonly findings: readonly Located<Drift>[]; readonly rehearsal?: Rehearsal }
  | { readonly state: 'skipped' | 'unknown'; readonly reason: string }
);

/** One live object against one manifest. A manifest that cannot be compared is `unknown`. It may throw NotReady. */
export function compareObject(
  object: ReleaseObject,
  rehearser: Rehearser,
  humanManagers: readonly string[] | undefined,
): Comparison {
  const { ref, apiVersion, manifest } = object;
  const subject = { ref, apiVersion, manifest };
  try {
    return comparisonOf(object, subject, rehearser, humanManagers);
  } catch (error) {
    if (!(error instanceof CannotTell)) throw error;
    return { subject, state: 'unknown', reason: error.message };
  }
}

function comparisonOf(
  object: ReleaseObject,
  subject: Subject,
  rehearser: Rehearser,
  humanManagers: readonly string[] | undefined,
): Comparison {
  const { ref, manifest } = object;
  const skipped = (reason: string): Comparison => ({ subject, state: 'skipped', reason });
  const unknown = (reason: string): Comparison => ({ subject, state: 'unknown', reason });
  if (!stringIn(manifest.object, 'metadata', 'name')) return skipped('its name is generated, so it cannot be found');
  const rehearsal = rehearser.begin(object);
  if ('outcome' in rehearsal) {
    if (rehearsal.outcome === 'skipped') return skipped(rehearsal.reason);
    const isGone = rehearsal.outcome === 'invalid' && rehearser.cluster.live(ref).state === 'absent';
    return isGone ? { subject, findings: [{ path: [], type: 'deleted' }] } : unknown(rehearsal.reason);
  }

  const { live, type, deployer, desired } = rehearsal;
  if (deployer.hook) return skipped('a hook, which is made anew at each deployment');
  if (!live && isCleanedUp(manifest.object)) return skipped('it is cleaned up once it has run');
  if (live && !desired.canonical) return unknown('the server could not read its manifest; fieldgate check tells why');
  const ignored = FieldSet.of(deployer.ignores?.(desired.object) ?? []);
  const additions = live
    ? addedFields(live, fieldsOf(desired.written, type.schema), type, { humanManagers, manager: deployer.manager })
    : [];
  const { drift = [], secrets = rehearsal.secrets } = withRewrites(
    { ...rehearsal, previous: desired },
    { outcome: 'unchanged', drift: driftOf(rehearsal, manifest, desired).filter((each) => !isNobodysEdit(each)) },
  );
  const added = additions.filter((each) => !isWithin(ignored, each.path) && !isNobodysEdit(each));
  return { subject: { ...subject, secrets, versions: [live] }, findings: [...drift, ...added], rehearsal };
}
