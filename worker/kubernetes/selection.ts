import { kindKey, refOf } from '../../shared/apiserver/meta/object-ref.ts';
import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import { matchesLabels, parseFieldSelector, parseLabelSelector } from '../../shared/apiserver/api/selector.ts';
import { badRequest } from '../../shared/apiserver/meta/status.ts';
import { servedVersion } from '../../shared/apiserver/custom/definition.ts';
import { getIn, type JsonObject, objectsIn, stringIn } from '../../shared/value/json.ts';
import type { Caller } from '../access/caller.ts';
import type { AppContext } from '../http/context.ts';
import type { Selection } from '../store/records.ts';
import type { RequestInfo } from './request-info.ts';

/** The part of a collection that a list, a watch or a delete is about. */
export interface Selected {
  /** What to ask the store for. */
  readonly selection: Selection;
  /** Whether a stored object fits the selectors, and the caller may read it. */
  includes(object: JsonObject, caller: Caller): boolean;
}

/** What a field selector may name besides an object's name and namespace. */
const SELECTABLE_FIELDS: Readonly<Record<string, readonly string[]>> = {
  '/Event': [
    ...['apiVersion', 'fieldPath', 'kind', 'name', 'namespace', 'resourceVersion', 'uid'].map(
      (key) => `involvedObject.${key}`,
    ),
    'reason',
    'reportingComponent',
    'type',
  ],
  '/Namespace': ['status.phase'],
  '/Pod': [
    ...['nodeName', 'restartPolicy', 'schedulerName', 'serviceAccountName'].map((key) => `spec.${key}`),
    ...['nominatedNodeName', 'phase', 'podIP'].map((key) => `status.${key}`),
  ],
  '/Secret': ['type'],
  '/Service': ['spec.clusterIP', 'spec.type'],
  'certificates.k8s.io/CertificateSigningRequest': ['spec.signerName'],
};

/** Throws a 403 if the caller could read nothing there. Otherwise what it may not read is left out without a trace. */
export function select(c: AppContext, { cluster, type, namespace }: RequestInfo): Selected {
  const selection = { group: type.group, kind: type.kind, ...(namespace && { namespace }) };
  if (!c.var.caller.mayList(cluster, selection)) {
    throw c.var.caller.refusal(
      'read',
      `${type.plural} in ${namespace && `namespace "${namespace}" of `}cluster "${cluster}"`,
    );
  }
  const labels = parseLabelSelector(c.req.query('labelSelector') ?? '');
  const fields = parseFieldSelector(c.req.query('fieldSelector') ?? '');
  const selectable = selectableFields(type);
  const unknown = fields.find(({ field }) => !selectable.includes(field));
  if (unknown) {
    const known = selectable.map((field) => `"${field}"`).join(', ');
    throw badRequest(`"${unknown.field}" is not a known field selector: only ${known}`);
  }
  return {
    selection,
    includes: (object, caller) =>
      matchesLabels(labels, object) &&
      fields.every(({ field, value, negated }) => (fieldText(object, field) === value) !== negated) &&
      caller.may('read', cluster, refOf(object)),
  };
}

function selectableFields(type: ResourceType): string[] {
  const declared = objectsIn(servedVersion(type), 'selectableFields').map(
    (field) => stringIn(field, 'jsonPath')?.slice(1) ?? '',
  );
  return ['metadata.name', 'metadata.namespace', ...(SELECTABLE_FIELDS[kindKey(type)] ?? []), ...declared];
}

function fieldText(object: JsonObject, field: string): string {
  const value = getIn(object, ...field.split('.')) ?? '';
  return typeof value === 'object' ? '' : String(value);
}
