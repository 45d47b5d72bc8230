import { ApiError } from '../../shared/apiserver/meta/status.ts';
import { timestamp, type WriteRequest } from '../../shared/apiserver/meta/write-request.ts';
import { equal, getIn, type JsonObject, objectIn, objectsIn } from '../../shared/value/json.ts';
import type { RequestInfo } from './request-info.ts';

const CONDITIONS = [
  { type: 'NamesAccepted', reason: 'NoConflicts', message: 'no conflicts found' },
  { type: 'Established', reason: 'InitialNamesAccepted', message: 'the initial names have been accepted' },
];

/** Says in a CRD's status that its kind is served, as the API server does after a write. Installers wait for that. */
export async function establish({ store, type, name, warnings }: RequestInfo, definition: JsonObject): Promise<void> {
  const acceptedNames = objectIn(definition, 'spec', 'names');
  if (!acceptedNames || equal(acceptedNames, getIn(definition, 'status', 'acceptedNames'))) return;
  const held = objectsIn(definition, 'status', 'conditions');
  const added = CONDITIONS.filter((condition) => !held.some((other) => other.type === condition.type));
  const met = { status: 'True', lastTransitionTime: timestamp(Date.now()) };
  const body = [
    { op: 'add', path: '/status/acceptedNames', value: acceptedNames },
    {
      op: 'add',
      path: '/status/conditions',
      value: [...held, ...added.map((condition) => ({ ...condition, ...met }))],
    },
  ];
  const request: WriteRequest = {
    verb: 'patch',
    patchType: 'json',
    body,
    namespace: '',
    name,
    subresource: 'status',
    manager: 'kube-apiserver',
  };
  try {
    await store.write(type, request, { dryRun: false });
  } catch (error) {
    // The caller's own write has been made, and repeating it tries this again.
    if (!(error instanceof ApiError)) throw error;
    warnings.push(`the definition could not be marked as established: ${error.message}`);
  }
}
