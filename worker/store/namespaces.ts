import {
  NAMESPACE,
  namespaceRef,
  type ObjectRef,
  refOf,
  SYSTEM_NAMESPACES,
  sameKind,
} from '../../shared/apiserver/meta/object-ref.ts';
import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import { ApiError, forbidden, notFound } from '../../shared/apiserver/meta/status.ts';
import type { Stamps } from '../../shared/apiserver/meta/write-request.ts';
import { impliedNamespace } from '../../shared/release/live/coverage.ts';
import { getIn, type JsonObject, objectIn, stringIn } from '../../shared/value/json.ts';
import type { Found } from './records.ts';
import { objectOf } from './state.ts';

const NAMESPACES = { group: '', plural: 'namespaces' };

/** What stands for one of the four Namespaces that always exist, until it is written. A write stamps it first. */
export function systemNamespace(ref: ObjectRef, stamps?: Stamps): JsonObject | undefined {
  const implied = impliedNamespace(ref, {});
  if (!implied || !stamps) return implied;
  return { ...implied, metadata: { ...objectIn(implied, 'metadata'), uid: stamps.uid, creationTimestamp: stamps.now } };
}

/** Stored Namespaces in order of name, with the system ones that they lack, from after a name. */
export async function* withSystemNamespaces(stored: AsyncIterable<JsonObject>, after = ''): AsyncGenerator<JsonObject> {
  let due = SYSTEM_NAMESPACES.filter((name) => name > after);
  const implied = (names: string[]): JsonObject[] =>
    names.map((name) => systemNamespace(namespaceRef(name))).filter((each) => each !== undefined);
  for await (const namespace of stored) {
    const { name } = refOf(namespace);
    yield* implied(due.filter((each) => each < name));
    due = due.filter((each) => each > name);
    yield namespace;
  }
  yield* implied(due);
}

export function admitDeletion(ref: ObjectRef): void {
  if (sameKind(ref, NAMESPACE) && SYSTEM_NAMESPACES.includes(ref.name)) {
    throw forbidden(NAMESPACES, ref.name, 'this namespace may not be deleted');
  }
}

/** Throws if the Namespace is known to be missing or terminating. One that is in doubt is let pass. */
export function admitCreation(type: ResourceType, ref: ObjectRef, namespace: Found): void {
  if (namespace.presence.state === 'absent') throw notFound(NAMESPACES, ref.namespace);
  const object = objectOf(namespace);
  if (stringIn(object, 'status', 'phase') !== 'Terminating' && !getIn(object, 'metadata', 'deletionTimestamp')) return;
  const why = `unable to create new content in namespace ${ref.namespace} because it is being terminated`;
  const { status } = forbidden(type, ref.name, why);
  const message = `namespace ${ref.namespace} is being terminated`;
  const causes = [{ reason: 'NamespaceTerminating', message, field: 'metadata.namespace' }];
  throw ApiError.from({ ...status, details: { ...status.details, causes } });
}
