import { refKey, refOf } from '../apiserver/meta/object-ref.ts';
import { objectOf } from '../cluster/cluster.ts';
import type { LiveSource } from '../release/live/live-source.ts';
import type { Drift, ObjectReport } from '../release/report/report.ts';
import { APPLICATION, trackedObjects } from '../tools/argocd/application.ts';
import { inventoryOf } from '../tools/flux/inventory.ts';
import { DEPLOYING_KINDS, deployersOf } from '../tools/flux/secret-sources.ts';
import { managersOf } from '../tools/choose.ts';
import type { JsonObject } from '../value/json.ts';
import { refOfEntry } from './entry-ref.ts';
import { type Effect, undoOf } from './undo.ts';

const CONTROLLER_MANAGERS = [...managersOf('flux'), ...managersOf('argocd')];

/**
 * Says when Argo CD or Flux undoes each finding against a baseline. With no manifest to rehearse, nothing is said of
 * other deployers, whose flags decide that, nor of an object whose release is not seen.
 */
export async function withBaselineUndo(objects: readonly ObjectReport[], source: LiveSource): Promise<ObjectReport[]> {
  const drifted = objects.filter(
    ({ drift, fieldManager = '' }) => drift.length > 0 && CONTROLLER_MANAGERS.includes(fieldManager),
  );
  if (drifted.length === 0) return [...objects];
  const declarers = (await Promise.all([APPLICATION, ...DEPLOYING_KINDS].map((kind) => source.list(kind)))).flat();
  const byRef = new Map(declarers.map((declarer) => [refKey(refOf(declarer)), declarer]));
  const byMember = new Map(
    declarers.flatMap((declarer) =>
      (inventoryOf(declarer) ?? trackedObjects({ object: declarer }, 'all')).map(
        ({ object }) => [refKey(refOf(object)), declarer] as const,
      ),
    ),
  );
  const lookups = await source.read(drifted.map(refOfEntry));
  const declarerOf = new Map<ObjectReport, JsonObject | undefined>(
    drifted.map((entry, index) => {
      const labelled = deployersOf(objectOf(lookups[index] ?? { state: 'absent' })).at(-1);
      return [entry, byMember.get(refKey(refOfEntry(entry))) ?? (labelled && byRef.get(refKey(labelled)))];
    }),
  );
  return objects.map((entry) => {
    const declarer = declarerOf.get(entry);
    if (!declarer) return entry;
    const told = (each: Drift): Drift => ({ ...each, undo: undoOf(each.type, effectOn(each, entry), { declarer }) });
    return { ...entry, drift: entry.drift.map(told) };
  });
}

/** Only kustomize-controller removes what it did not deploy, and only kubectl's fields. */
function effectOn({ type, manager }: Drift, { fieldManager }: ObjectReport): Effect {
  const isTakenOver = fieldManager === 'kustomize-controller' && manager?.startsWith('kubectl');
  return type !== 'added' || isTakenOver ? 'undoes' : 'keeps';
}
