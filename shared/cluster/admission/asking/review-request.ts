// What the API server tells a webhook about a request.
import { read } from '../../../apiserver/api/read.ts';
import { definedTypes } from '../../../apiserver/custom/definition.ts';
import { NAMESPACE, refOf, sameKind } from '../../../apiserver/meta/object-ref.ts';
import { CannotTell } from '../../../apiserver/meta/status.ts';
import type { ResourceType } from '../../../apiserver/schema/resource-type.ts';
import type { ReviewRequest } from '../../../release/live/webhook-question.ts';
import { type JsonObject, withIn } from '../../../value/json.ts';
import { operationOf } from '../matching.ts';
import type { AdmissionRequest } from '../request.ts';
import type { Review, User } from '../review.ts';
import { serviceAccountUser, userOf } from '../users.ts';

const OPTIONS = { CREATE: 'CreateOptions', UPDATE: 'UpdateOptions', DELETE: 'DeleteOptions' } as const;

/** By field manager, the account that a tool has where it is installed as its manual says. */
const USUAL_USERS: ReadonlyMap<string, User> = new Map([
  ['argocd-controller', serviceAccountUser('argocd', 'argocd-application-controller')],
  ['argocd-applicationset-controller', serviceAccountUser('argocd', 'argocd-applicationset-controller')],
  ['helm-controller', serviceAccountUser('flux-system', 'helm-controller')],
  ['kustomize-controller', serviceAccountUser('flux-system', 'kustomize-controller')],
]);

/** A webhook must be told of some user, also where nobody has named the deployer's. */
export function askingUser({ user, manager = '' }: Review): User {
  return user ?? USUAL_USERS.get(manager) ?? userOf('fieldgate');
}

/** The type in the version that a webhook's rule names. Throws CannotTell where only the API server can convert. */
export function typeIn(version: string, type: ResourceType): ResourceType {
  if (version === type.version) return type;
  const versions = type.definition ? definedTypes(type.definition) : (type.builtIn?.versions() ?? []);
  const other = versions.find((each) => each.version === version && sameKind(each, type));
  if (!other) throw new CannotTell(`it takes the version ${version}, which is not known`);
  return { ...other, convert: type.convert };
}

export function reviewRequestOf(request: AdmissionRequest, shownAs: ResourceType, review: Review): ReviewRequest {
  const { type, ref, object, old, sending } = request;
  const { group, kind, plural: resource } = type;
  const shown = (each: JsonObject): JsonObject => (shownAs === type ? each : read(shownAs, each));
  const operation = operationOf(request);
  const { name } = refOf(object ?? old ?? {});
  const namespace = sameKind(type, NAMESPACE) ? name : ref.namespace;
  const user = askingUser(review);
  const sent = sending?.request;
  return {
    kind: { group, version: shownAs.version, kind },
    resource: { group, version: shownAs.version, resource },
    requestKind: { group, version: type.version, kind },
    requestResource: { group, version: type.version, resource },
    ...(name && { name }),
    ...(namespace && { namespace }),
    operation,
    userInfo: { username: user.name, groups: user.groups },
    object: object ? shown(withIn(object, ['metadata', 'managedFields'], sending?.managedFields())) : null,
    oldObject: old ? shown(sending?.live ?? old) : null,
    options: {
      kind: OPTIONS[operation],
      apiVersion: 'meta.k8s.io/v1',
      ...(sent
        ? { fieldManager: sent.manager, ...(sent.fieldValidation && { fieldValidation: sent.fieldValidation }) }
        : !object && { propagationPolicy: 'Background' }),
    },
  };
}
