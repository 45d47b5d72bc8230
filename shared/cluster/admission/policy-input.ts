// What the expressions of policies and webhooks are given.
import { HIDDEN } from '../../apiserver/cel/hidden.ts';
import { CEL } from '../../apiserver/cel/load.ts';
import { convertsByWebhook } from '../../apiserver/custom/definition.ts';
import { refOf, sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import { keptIn } from '../../value/grouping.ts';
import { type Json, type JsonObject, mapValues, objectIn, objectsIn, stringIn, withIn } from '../../value/json.ts';
import { SERVICE } from './kinds.ts';
import { operationOf } from './matching.ts';
import type { AdmissionRequest } from './request.ts';
import type { Review } from './review.ts';

export type Input = Readonly<Record<string, Json>>;
export type Conditions = 'hold' | 'fail' | { readonly error: string } | { readonly undecided: string };

const inputs = new WeakMap<AdmissionRequest, Map<string, Input>>();

/** `object`, `oldObject` and `request`. Every policy that sees a request gets the same values, which are converted once. */
export function inputOf(request: AdmissionRequest, version: string, review: Review): Input {
  const byVersion = keptIn(inputs, request, () => new Map<string, Input>());
  return keptIn(byVersion, version, () => builtInput(request, version, review));
}

function builtInput(request: AdmissionRequest, version: string, review: Review): Input {
  const { type, ref, object, old } = request;
  const { group, kind, plural: resource, definition } = type;
  const shown = (each: JsonObject | undefined): Json => {
    if (!each) return null;
    // Only a CRD without a webhook converts by changing nothing but the version.
    if (version !== type.version && (!definition || convertsByWebhook(definition))) return HIDDEN;
    const versioned = { ...each, apiVersion: group ? `${group}/${version}` : version };
    return withIn(
      withoutDigests(sameKind(type, SERVICE) ? withAllocations(versioned) : versioned, review),
      ['metadata', 'managedFields'],
      HIDDEN,
    );
  };
  const { user } = review;
  return {
    object: shown(object),
    oldObject: shown(old),
    request: {
      kind: { group, version, kind },
      resource: { group, version, resource },
      requestKind: { group, version: type.version, kind },
      requestResource: { group, version: type.version, resource },
      name: ref.name,
      ...(ref.namespace ? { namespace: ref.namespace } : kind === 'Namespace' && { namespace: HIDDEN }),
      operation: operationOf(request),
      userInfo: user ? { username: user.name, groups: [...user.groups], uid: HIDDEN, extra: HIDDEN } : HIDDEN,
      dryRun: review.isDryRun,
      uid: HIDDEN,
      options: HIDDEN,
    },
  };
}

/** A source that holds digests cannot show a policy a Secret's values. */
export function withoutDigests(object: JsonObject, { surroundings }: Review): JsonObject {
  const data = sameKind(refOf(object), SECRET) && surroundings.cluster.source.digestSecrets && objectIn(object, 'data');
  return data ? { ...object, data: mapValues(data, () => HIDDEN) } : object;
}

/** The server has picked a Service's address and node ports by the time that a policy sees it. */
function withAllocations(service: JsonObject): JsonObject {
  const spec = objectIn(service, 'spec') ?? {};
  if (spec.type === 'ExternalName') return service;
  const getsPorts = spec.ports && (spec.type === 'NodePort' || spec.allocateLoadBalancerNodePorts === true);
  const ports = getsPorts
    ? { ports: objectsIn(spec, 'ports').map((port) => ({ nodePort: HIDDEN, ...port })) }
    : undefined;
  return { ...service, spec: { clusterIP: HIDDEN, clusterIPs: HIDDEN, ...spec, ...ports } };
}

/** One false condition rules a request out, whatever becomes of the others. */
export function conditionsOf(holder: JsonObject | undefined, input: () => Input): Conditions {
  const conditions = objectsIn(holder, 'matchConditions');
  if (conditions.length === 0) return 'hold';
  const scope = new CEL.value.PolicyScope({ ...input(), namespaceObject: null }, objectsIn(holder, 'variables'));
  const outcomes = conditions.map((condition) => scope.test(stringIn(condition, 'expression') ?? ''));
  if (outcomes.some((outcome) => 'holds' in outcome && !outcome.holds)) return 'fail';
  return outcomes.find((outcome) => 'undecided' in outcome) ?? outcomes.find((outcome) => 'error' in outcome) ?? 'hold';
}
