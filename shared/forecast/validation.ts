// An object that cannot be rehearsed for want of live data is still sent, as a create, to a server that holds nothing.
// An update may pass where that fails: the live object can have what the manifest lacks, or a value from laxer days.
import { pathOfKeys } from '../apiserver/merge/place.ts';
import { valueAt } from '../apiserver/merge/select.ts';
import { refOf } from '../apiserver/meta/object-ref.ts';
import { ApiError, CannotTell, type StatusCause } from '../apiserver/meta/status.ts';
import type { Admit } from '../apiserver/meta/write-request.ts';
import type { ResourceType } from '../apiserver/schema/resource-type.ts';
import { checkNamespace, MissingNamespace } from '../cluster/admission/namespaces.ts';
import { withStringDataFolded } from '../release/desired-state.ts';
import type { Manifest } from '../release/manifest/manifest.ts';
import type { Obstacle } from '../release/report/report.ts';
import { DeployerRefusal, ObjectClient } from '../tools/client.ts';
import type { Deployer } from '../tools/deployer.ts';
import { type JsonObject, withIn } from '../value/json.ts';
import { keysOfField, reasonOf } from './refusal.ts';
import { readablePart } from './rehearse/readable-part.ts';
import type { Rehearser } from './rehearse/rehearser.ts';
import type { ReleaseObject } from './rehearse/release-objects.ts';

/** `invalid` if the object is refused whatever is live, and `unknown` if the change makes it unfit to be created. */
export function validate(object: ReleaseObject, type: ResourceType, rehearser: Rehearser): Obstacle | undefined {
  const { manifest, base } = object;
  if (manifest.partial !== undefined || manifest.doubt !== undefined) return undefined;
  const { refusal, deployer, sent, isWhole } = created(object, manifest, type, rehearser);
  if (!refusal || refusal instanceof CannotTell) return undefined;
  if (refusal instanceof DeployerRefusal) return { outcome: 'invalid', reason: refusal.message };
  const reason = reasonOf(type, refusal);
  if (refusal instanceof MissingNamespace) return { outcome: 'invalid', cause: 'no-namespace', reason };
  if (refusal.status.code !== 422 || (deployer.isValidated && isWhole)) return { outcome: 'invalid', reason };

  const old = new Set(causesOf(base && created(object, base, type, rehearser).refusal).map(describeCause));
  const causes = causesOf(refusal).filter((cause) => !old.has(describeCause(cause)));
  if (causes.some((cause) => isOwnFault(cause, sent, type))) return { outcome: 'invalid', reason };
  if (!isWhole || causes.length === 0) return undefined;
  return { outcome: 'unknown', reason: `it is refused, unless the live object makes up for this: ${reason}` };
}

interface Creation {
  readonly deployer: Deployer;
  readonly sent: JsonObject;
  readonly isWhole: boolean;
  readonly refusal?: ApiError | DeployerRefusal;
}

function created(object: ReleaseObject, manifest: Manifest, type: ResourceType, rehearser: Rehearser): Creation {
  const { cluster, now } = rehearser;
  const { options } = object.release;
  const { object: readable, isWhole } = readablePart(manifest);
  const deployer = rehearser.creatorOf(object, type, readable);
  const addressed = withIn(
    { ...readable, apiVersion: type.apiVersion },
    ['metadata', 'namespace'],
    object.ref.namespace || undefined,
  );
  const sent = deployer.decorate?.(addressed) ?? addressed;
  const creation = { deployer, sent, isWhole };
  if (!refOf(sent).name || (deployer.skips && !deployer.isValidated)) return creation;

  const ref = { ...object.ref, name: refOf(sent).name };
  const isMade =
    (options.createNamespace ?? deployer.createsNamespace) && ref.namespace === (options.namespace ?? ref.namespace);
  // No object is live in a Namespace that is missing.
  const lacksNamespace = ref.namespace && !isMade && cluster.namespace(ref.namespace).state === 'absent';
  const admit: Admit = { authorize: () => (lacksNamespace ? checkNamespace({ type, ref }, cluster) : undefined) };
  try {
    deployer.deploy(new ObjectClient({ type, ref, manager: deployer.manager, now, admit }), sent, undefined);
    return creation;
  } catch (error) {
    if (error instanceof ApiError || error instanceof DeployerRefusal) return { ...creation, refusal: error };
    throw error;
  }
}

function causesOf(refusal: Creation['refusal']): StatusCause[] {
  return (refusal instanceof ApiError && refusal.status.details?.causes) || [];
}

function describeCause({ field, message }: StatusCause): string {
  return `${field}: ${message}`;
}

/** Whether the fault lies in a value that the manifest sets. A custom kind lets any value stand that is live already. */
function isOwnFault({ reason = '', field = '' }: StatusCause, sent: JsonObject, type: ResourceType): boolean {
  if (/^FieldValue(?:Required|Forbidden|NotFound)$/.test(reason)) return false;
  if (field.startsWith('metadata.')) return true;
  if (type.definition) return false;
  const written = withStringDataFolded(type, sent);
  const value = valueAt(written, pathOfKeys(written, keysOfField(field), type.schema), type.schema) ?? undefined;
  return reason.startsWith('FieldValueToo') || (value !== undefined && typeof value !== 'object');
}
