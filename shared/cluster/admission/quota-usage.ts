// What one object counts for in a ResourceQuota, and which quotas count it.
import { sameKind } from '../../apiserver/meta/object-ref.ts';
import type { ResourceType } from '../../apiserver/schema/resource-type.ts';
import { getIn, type JsonObject, listIn, objectIn, objectsIn, stringIn } from '../../value/json.ts';
import type { Quantity } from '../../value/quantity.ts';
import { type Amounts, amountsIn, count, larger, plus, podAmounts } from './amounts.ts';
import { CLAIM, POD, SERVICE } from './kinds.ts';

/** So many objects like this one. A negative number gives quota back. */
export interface Charge {
  readonly type: ResourceType;
  readonly object: JsonObject;
  readonly times: number;
}

type Usage = [name: string, amount: Quantity][];

/** Core resources that a quota can also name without `count/`. */
const PLAINLY_COUNTED =
  /^(?:configmaps|persistentvolumeclaims|replicationcontrollers|resourcequotas|secrets|services)$/;
const COMPUTE = /^(?:cpu|memory|ephemeral-storage)$/;

export function usageOf({ type, object }: Charge): Amounts {
  const { group, plural } = type;
  const usage: Usage = [[`count/${plural}${group && `.${group}`}`, count(1)]];
  if (!group && PLAINLY_COUNTED.test(plural)) usage.push([plural, count(1)]);
  const own = sameKind(type, POD)
    ? podUsage
    : sameKind(type, CLAIM)
      ? claimUsage
      : sameKind(type, SERVICE) && serviceUsage;
  return new Map(own ? [...usage, ...own(object)] : usage);
}

function podUsage(pod: JsonObject): Usage {
  if (['Succeeded', 'Failed'].includes(stringIn(pod, 'status', 'phase') ?? '')) return [];
  const spec = objectIn(pod, 'spec');
  const [overhead, limits] = [amountsIn(spec, 'overhead'), podAmounts(spec, 'limits')];
  const usage: Usage = [['pods', count(1)]];
  for (const [name, amount] of plus(podAmounts(spec, 'requests'), overhead)) {
    usage.push([`requests.${name}`, amount]);
    if (COMPUTE.test(name) || name.startsWith('hugepages-')) usage.push([name, amount]);
  }
  for (const [name, amount] of plus(limits, overhead))
    if (COMPUTE.test(name) && limits.has(name)) usage.push([`limits.${name}`, amount]);
  return usage;
}

/** Undefined if the claim leaves it to the cluster. */
export function storageClassOf(claim: JsonObject | undefined): string | undefined {
  const annotated = stringIn(claim, 'metadata', 'annotations', 'volume.beta.kubernetes.io/storage-class');
  return annotated ?? stringIn(claim, 'spec', 'storageClassName');
}

function claimUsage(claim: JsonObject): Usage {
  const asked = amountsIn(claim, 'spec', 'resources', 'requests');
  const size = larger(asked, amountsIn(claim, 'status', 'allocatedResources')).get('storage') ?? count(0);
  const name = storageClassOf(claim);
  const usage: Usage = [['requests.storage', size]];
  if (!name) return usage;
  const prefix = `${name}.storageclass.storage.k8s.io`;
  return [...usage, [`${prefix}/requests.storage`, size], [`${prefix}/persistentvolumeclaims`, count(1)]];
}

function serviceUsage(service: JsonObject): Usage {
  const { type, allocateLoadBalancerNodePorts: allocates } = objectIn(service, 'spec') ?? {};
  const ports = type === 'NodePort' || type === 'LoadBalancer' ? objectsIn(service, 'spec', 'ports') : [];
  return [
    ['services.loadbalancers', count(Number(type === 'LoadBalancer'))],
    ['services.nodeports', count(ports.filter(({ nodePort }) => nodePort || allocates !== false).length)],
  ];
}

export function isInScope(quota: JsonObject, charge: Charge): boolean {
  const plain = listIn(quota, 'spec', 'scopes').map((scopeName): JsonObject => ({ scopeName, operator: 'Exists' }));
  return [...plain, ...objectsIn(quota, 'spec', 'scopeSelector', 'matchExpressions')].every((scope) =>
    sameKind(charge.type, POD)
      ? podIsIn(scope, charge.object)
      : sameKind(charge.type, CLAIM) && claimIsIn(scope, charge.object),
  );
}

function podIsIn(scope: JsonObject, pod: JsonObject): boolean {
  const spec = objectIn(pod, 'spec');
  const name = stringIn(scope, 'scopeName') ?? '';
  if (name === 'PriorityClass') return selectsClass(scope, stringIn(spec, 'priorityClassName'));
  if (name === 'CrossNamespacePodAffinity')
    return affinityTerms(spec).some((term) => term.namespaces ?? term.namespaceSelector);
  const isNegated = name.startsWith('Not');
  if (name.endsWith('Terminating')) return (spec?.activeDeadlineSeconds !== undefined) !== isNegated;
  if (!name.endsWith('BestEffort')) return false;
  const amounts = larger(podAmounts(spec, 'requests'), podAmounts(spec, 'limits'));
  return ['cpu', 'memory'].every((resource) => !amounts.get(resource)?.digits) !== isNegated;
}

function affinityTerms(spec: JsonObject | undefined): JsonObject[] {
  return ['podAffinity', 'podAntiAffinity'].flatMap((key) => {
    const affinity = getIn(spec, 'affinity', key);
    const preferred = objectsIn(affinity, 'preferredDuringSchedulingIgnoredDuringExecution');
    return [
      ...objectsIn(affinity, 'requiredDuringSchedulingIgnoredDuringExecution'),
      ...preferred.map((weighted) => objectIn(weighted, 'podAffinityTerm') ?? {}),
    ];
  });
}

function claimIsIn(scope: JsonObject, claim: JsonObject): boolean {
  if (scope.scopeName !== 'VolumeAttributesClass') return false;
  const names = [
    stringIn(claim, 'spec', 'volumeAttributesClassName'),
    stringIn(claim, 'status', 'currentVolumeAttributesClassName'),
    stringIn(claim, 'status', 'modifyVolumeStatus', 'targetVolumeAttributesClassName'),
  ].filter(Boolean);
  return names.length > 0 ? names.some((name) => selectsClass(scope, name)) : selectsClass(scope, undefined);
}

function selectsClass(scope: JsonObject, name: string | undefined): boolean {
  const operator = stringIn(scope, 'operator') ?? '';
  const isFound = Boolean(name) && (!operator.endsWith('In') || listIn(scope, 'values').includes(name ?? ''));
  return isFound === (operator === 'In' || operator === 'Exists');
}
