// An operator may create a CRD while a deployment runs. Argo CD can be told to wait for that.
import { describeRef, kindKey } from '../apiserver/meta/object-ref.ts';
import { optionsOn } from '../tools/argocd/sync-options.ts';
import type { Findings } from './findings/findings.ts';
import type { Rehearser } from './rehearse/rehearser.ts';
import type { ReleaseObject } from './rehearse/release-objects.ts';

const OPTION = 'SkipDryRunOnMissingResource=true';
const RUN_CODE = ['/Pod', 'apps/DaemonSet', 'apps/Deployment', 'apps/StatefulSet', 'batch/Job'];

/** The missing kind of such an object is no refusal. It passes if the change writes something that could bring the CRD. */
export function withLateKind(found: Findings, object: ReleaseObject, rehearser: Rehearser): Findings {
  const { release, manifest, ref } = object;
  if (found.outcome !== 'invalid' || found.cause !== 'no-crd' || rehearser.toolOf(release) !== 'argocd') return found;
  if (![...(release.options.argocd?.syncOptions ?? []), ...optionsOn(manifest.object)].includes(OPTION)) return found;
  const maker = rehearser.requests.find(
    ({ verb, type }) => verb !== 'delete' && (type.definition || RUN_CODE.includes(kindKey(type))),
  );
  if (!maker) {
    const reason = `${found.reason}. With ${OPTION} the sync starts, but fails unless something else brings the CRD`;
    return { outcome: 'unknown', reason };
  }
  const reason = `its CRD does not exist yet, which ${OPTION} allows, and ${describeRef(maker.ref)} may bring it`;
  return {
    outcome: 'skipped',
    reason,
    unchecked: [{ code: 'object-skipped', message: `${describeRef(ref)}: ${reason}.` }],
  };
}
