import { LAST_APPLIED, refOf } from '../../apiserver/meta/object-ref.ts';
import { ApiError } from '../../apiserver/meta/status.ts';
import { type Owner, ownersOf } from '../../apiserver/ownership/owner.ts';
import { clientSideApply } from '../../apiserver/patch/three-way.ts';
import { LAST_APPLIED_PATH } from '../../release/watched-fields.ts';
import type { JsonObject } from '../../value/json.ts';
import type { ObjectClient } from '../client.ts';
import type { ManagedObject, Profile } from '../deployer.ts';
import { annotationOf, inject, labelOf } from '../metadata.ts';

export const CLIENT_SIDE_MANAGER = 'kubectl-client-side-apply';

const APPLY_SET = 'applyset.kubernetes.io/part-of';
const RECREATE = 'run kubectl replace --force';

/** `kubectl apply --server-side`. */
export const kubectl: Profile = (managed) => {
  const { options, owners } = managed;
  const manager = options.fieldManager ?? 'kubectl';
  return {
    name: 'kubectl',
    manager,
    serverSide: true,
    // The server lets this one name take over from a client-side apply.
    predecessors: manager === 'kubectl' ? owners.filter(appliedClientSide).map((owner) => owner.manager) : [],
    advice: { force: 'run kubectl apply --server-side --force-conflicts', recreate: RECREATE },
    decorate: (manifest) => inApplySet(manifest, managed),
    deploy: (client, manifest) => applyAndMigrate(client, manifest, manager, options.forceConflicts === true),
  };
};

/** `kubectl apply`. */
export const kubectlClient: Profile = (managed, trace) => ({
  name: 'kubectl-client',
  manager: managed.options.fieldManager ?? trace?.manager ?? CLIENT_SIDE_MANAGER,
  serverSide: false,
  advice: { recreate: RECREATE },
  decorate: (manifest) => inApplySet(manifest, managed),
  deploy: (client, manifest) => client.send(clientSideApply(managed.type, manifest, client.object)),
});

export function appliedClientSide({ operation, fields }: Owner): boolean {
  return operation === 'Update' && fields.has(LAST_APPLIED_PATH);
}

/** After its apply, kubectl takes over from whoever applied client-side, and applies again. No dry run shows that. */
export function applyAndMigrate(client: ObjectClient, manifest: JsonObject, manager: string, force: boolean): void {
  client.apply(manifest, force);
  const recorded = annotationOf(client.object, LAST_APPLIED);
  if (recorded === undefined) return;
  const predecessors = new Set(
    ownersOf(client.object).flatMap((owner) => (appliedClientSide(owner) ? owner.manager : [])),
  );
  if (predecessors.size === 0) return;
  try {
    if (manager === 'kubectl') {
      const { apiVersion = '', kind = '' } = manifest;
      const metadata = { name: refOf(manifest).name, annotations: { [LAST_APPLIED]: recorded } };
      client.tryApply({ apiVersion, kind, metadata }, { manager: 'kubectl-last-applied' });
    }
    client.takeOver((owner) => owner.operation === 'Update' && predecessors.has(owner.manager));
    if (force) client.apply(manifest, true);
    else client.tryApply(manifest);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    client.warnings.push({
      code: 'migration-fails',
      message: 'The second apply, after the move from client-side apply, is refused. So is the next deployment.',
      fix: 'Add the fields that only the last client-side apply set to the manifest.',
    });
  }
}

function inApplySet(manifest: JsonObject, { live }: ManagedObject): JsonObject {
  return inject(manifest, { labels: { [APPLY_SET]: labelOf(live, APPLY_SET) } });
}
