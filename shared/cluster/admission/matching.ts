// Which requests a webhook, a policy or a binding is for.
import { NAMESPACE, sameKind } from '../../apiserver/meta/object-ref.ts';
import type { ResourceType } from '../../apiserver/schema/resource-type.ts';
import { Cursor } from '../../apiserver/validation/cursor.ts';
import { selects } from '../../apiserver/validation/labels.ts';
import { isEmpty, type Json, type JsonObject, listIn, objectIn, objectsIn, stringsIn } from '../../value/json.ts';
import type { AdmissionRequest } from './request.ts';
import type { Review } from './review.ts';

export interface Match {
  /** The version in which it is shown the object. */
  readonly version: string;
  /** False if that rests on the labels of a Namespace which is hidden. */
  readonly isSure: boolean;
}

export function operationOf({ object, old }: AdmissionRequest): 'CREATE' | 'UPDATE' | 'DELETE' {
  return !object ? 'DELETE' : old ? 'UPDATE' : 'CREATE';
}

export function isSelected(selector: JsonObject | undefined, labels: JsonObject | undefined): boolean {
  return !selector || selects(Cursor.on(selector), Cursor.on(labels));
}

/** `settings` holds the selectors and `matchPolicy`. Without `rules`, every resource matches. */
export function matchOf(
  settings: JsonObject | undefined,
  rules: readonly JsonObject[] | undefined,
  request: AdmissionRequest,
  review: Review,
): Match | undefined {
  const { ref, object, old } = request;
  const versionUnder = (some: readonly JsonObject[]): string | undefined =>
    coveredVersion(some, request, settings?.matchPolicy !== 'Exact', review);
  const version = rules ? versionUnder(rules) : request.type.version;
  if (version === undefined || versionUnder(objectsIn(settings, 'excludeResourceRules')) !== undefined)
    return undefined;
  const labelsOf = (each: JsonObject | undefined): JsonObject | undefined => objectIn(each, 'metadata', 'labels');
  if (![object, old].some((each) => each && isSelected(objectIn(settings, 'objectSelector'), labelsOf(each))))
    return undefined;

  const selector = objectIn(settings, 'namespaceSelector');
  const isNamespace = sameKind(ref, NAMESPACE);
  if (!selector || isEmpty(selector) || !(ref.namespace || isNamespace)) return { version, isSure: true };
  const home = isNamespace ? (object ?? old) : review.namespace(ref.namespace);
  if (!home) return { version, isSure: false };
  const labels = { ...labelsOf(home), 'kubernetes.io/metadata.name': ref.namespace || ref.name };
  return isSelected(selector, labels) ? { version, isSure: true } : undefined;
}

/** By default a rule also covers the other versions of its resources, to which the server then converts. */
function coveredVersion(
  rules: readonly JsonObject[],
  request: AdmissionRequest,
  takesEquivalent: boolean,
  { surroundings: { cluster } }: Review,
): string | undefined {
  const { type } = request;
  const versions = rules.flatMap((rule) =>
    ruleCovers(rule, type, request.ref.name, operationOf(request)) ? stringsIn(rule, 'apiVersions') : [],
  );
  if (versions.includes('*') || versions.includes(type.version)) return type.version;
  const isServed = (version: string): boolean =>
    type.definition
      ? objectsIn(type.definition, 'spec', 'versions').some(({ name }) => name === version)
      : !('outcome' in cluster.kinds.typeOf(type.group ? `${type.group}/${version}` : version, type));
  return takesEquivalent ? versions.find(isServed) : undefined;
}

/** Apart from the version. */
export function ruleCovers(
  rule: JsonObject,
  type: Pick<ResourceType, 'group' | 'plural' | 'namespaced'>,
  name: string,
  operation: string,
): boolean {
  const lists = (field: string, ...wanted: Json[]): boolean =>
    listIn(rule, field).some((item) => item === '*' || wanted.includes(item));
  const names = listIn(rule, 'resourceNames');
  return (
    lists('operations', operation) &&
    lists('apiGroups', type.group) &&
    lists('resources', type.plural, `${type.plural}/*`, '*/*') &&
    (names.length === 0 || names.includes(name)) &&
    rule.scope !== (type.namespaced ? 'Cluster' : 'Namespaced')
  );
}
