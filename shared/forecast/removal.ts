import { CRD, NAMESPACE, sameKind } from '../apiserver/meta/object-ref.ts';
import { AdmissionRefusal } from '../cluster/admission/request.ts';
import type { Findings } from './findings/findings.ts';
import { wholeObject } from '../release/changes.ts';
import type { Rehearsal } from './rehearse/rehearsal.ts';

/** What becomes of an object whose manifest is gone. */
export function forecastRemoval(rehearsal: Rehearsal): Findings {
  const [found, message] = [removalOf(rehearsal), rehearsal.live && rehearsal.deployer.holdsRemoval];
  if (!message) return found;
  return { ...found, warnings: [{ code: 'awaits-confirmation', path: [], message }, ...(found.warnings ?? [])] };
}

function removalOf({ type, live, options, deployer }: Rehearsal): Findings {
  if (!live) return { outcome: 'skipped', reason: 'it is not in the cluster' };
  const prunes = options.prune ?? deployer.prunes;
  if (!prunes || deployer.sparedBy) {
    const why = prunes ? `because of ${deployer.sparedBy}` : 'since nothing prunes it';
    const message = `It leaves git but stays in the cluster, ${why}.`;
    return {
      outcome: 'unchanged',
      warnings: [{ code: 'orphaned', path: [], message, fix: 'If it must go, delete it with kubectl delete.' }],
    };
  }
  const keep = deployer.advice.keep && `To keep it, ${deployer.advice.keep}.`;
  const reason = ['Its manifest is gone, so it is pruned.', keep].filter(Boolean).join(' ');
  const dependents = sameKind(type, NAMESPACE) ? 'in this Namespace' : sameKind(type, CRD) ? 'of this kind' : undefined;
  const changes = wholeObject('remove', live, type.schema);
  if (!dependents) return { outcome: 'delete', reason, changes };
  const message = `Every object ${dependents} is deleted with it.`;
  return { outcome: 'delete', reason, changes, warnings: [{ code: 'cascading-delete', path: [], message, fix: keep }] };
}

/** A prune is a request too, which the server may refuse. */
export function admittedRemoval(rehearsal: Rehearsal): Findings {
  const [found, { admit, live }] = [forecastRemoval(rehearsal), rehearsal];
  if (found.outcome !== 'delete' || !live) return found;
  try {
    admit.authorize({ verb: 'delete' }, true);
    admit.validateDeletion(live);
    return found;
  } catch (error) {
    if (!(error instanceof AdmissionRefusal)) throw error;
    return { outcome: 'invalid', reason: `it cannot be pruned: ${error.message}` };
  }
}
