import { ApiError } from '../../meta/status.ts';
import type { Completion } from '../../schema/type-catalog.ts';
import { equal, getIn, type JsonObject, listIn, objectIn, objectsIn, withIn } from '../../../value/json.ts';
import { stringifyJson } from '../../../value/json-text.ts';
import { parseIp } from '../addresses.ts';

type Spec = JsonObject;

export const hasClusterIp = (spec: Spec): boolean => spec.type !== 'ExternalName';
const isBalanced = (spec: Spec): boolean => spec.type === 'LoadBalancer';
const hasNodePorts = (spec: Spec): boolean => spec.type === 'NodePort' || isBalanced(spec);
const getsNodePorts = (spec: Spec): boolean =>
  spec.type === 'NodePort' || (isBalanced(spec) && spec.allocateLoadBalancerNodePorts !== false);
export const hasHealthCheck = (spec: Spec): boolean => isBalanced(spec) && spec.externalTrafficPolicy === 'Local';
export const isExternal = (spec: Spec): boolean =>
  hasNodePorts(spec) || (spec.type === 'ClusterIP' && spec.externalIPs !== undefined);

/** The fields that only some Services have. One that a write leaves as it was goes when the Service stops needing it. */
const DEPENDENT_FIELDS: readonly (readonly [needs: (spec: Spec) => boolean, ...fields: string[]])[] = [
  [hasClusterIp, 'clusterIP', 'clusterIPs'],
  [hasClusterIp, 'ipFamilies'],
  [hasClusterIp, 'ipFamilyPolicy'],
  [hasHealthCheck, 'healthCheckNodePort'],
  [isBalanced, 'allocateLoadBalancerNodePorts'],
  [isBalanced, 'loadBalancerClass'],
  [isExternal, 'externalTrafficPolicy'],
];

export const completeService: Completion = (service) => {
  const spec = objectIn(service, 'spec') ?? {};
  if (spec.sessionAffinity === 'None') delete spec.sessionAffinityConfig;
  if (
    spec.sessionAffinity === 'ClientIP' &&
    getIn(spec, 'sessionAffinityConfig', 'clientIP', 'timeoutSeconds') === undefined
  ) {
    spec.sessionAffinityConfig = { clientIP: { timeoutSeconds: 10800 } };
  }
  for (const port of objectsIn(spec, 'ports')) port.targetPort ||= port.port ?? 0;
  if (isExternal(spec)) spec.externalTrafficPolicy ??= 'Cluster';
  if (hasClusterIp(spec)) spec.internalTrafficPolicy ??= 'Cluster';
  if (!isBalanced(spec)) return;
  spec.allocateLoadBalancerNodePorts ??= true;
  for (const ingress of objectsIn(service, 'status', 'loadBalancer', 'ingress'))
    if (ingress.ip) ingress.ipMode ??= 'VIP';
};

/** New addresses and node ports are the cluster's to choose, and stay unset. */
export function prepareService(service: JsonObject, stored: JsonObject | undefined): JsonObject {
  const old = objectIn(stored, 'spec');
  const spec = { ...objectIn(service, 'spec') };
  if (old) keepAllocations(spec, old);
  const followsPrimary =
    !spec.clusterIPs || (old && spec.clusterIP !== old.clusterIP && equal(spec.clusterIPs, old.clusterIPs));
  if (followsPrimary && spec.clusterIP) spec.clusterIPs = [spec.clusterIP];
  else if (followsPrimary) delete spec.clusterIPs;
  if (hasClusterIp(spec)) chooseFamilies(spec, old);
  else delete spec.internalTrafficPolicy;
  if (old) dropUnneeded(spec, old);
  if (old && hasNodePorts(spec)) requireDistinctNodePorts(spec);
  const prepared = { ...service, spec };
  return isBalanced(spec) ? prepared : withIn(prepared, ['status', 'loadBalancer'], {});
}

/** An update's node ports are allocated before it is validated, and the allocator takes a repeat for its own fault. */
function requireDistinctNodePorts(spec: Spec): void {
  const asked = objectsIn(spec, 'ports').filter(({ nodePort }) => nodePort);
  const keys = asked.map(({ protocol, nodePort }) => stringifyJson([protocol, nodePort]));
  const repeated = asked[keys.findIndex((key, index) => keys.indexOf(key) < index)];
  if (repeated) throw new ApiError(500, undefined, `duplicate nodePort: ${Number(repeated.nodePort)}`);
}

function keepAllocations(spec: Spec, old: Spec): void {
  const keep = (field: string): void => {
    if (old[field] !== undefined) spec[field] ??= old[field];
  };
  if (hasClusterIp(old) && hasClusterIp(spec)) ['clusterIP', 'clusterIPs'].forEach(keep);
  if (hasHealthCheck(old) && hasHealthCheck(spec)) keep('healthCheckNodePort');
  if (!getsNodePorts(old) || !getsNodePorts(spec) || !spec.ports) return;
  const taken = new Set(objectsIn(spec, 'ports').map((port) => port.nodePort));
  const byName = new Map(objectsIn(old, 'ports').map((port) => [port.name, port.nodePort]));
  spec.ports = objectsIn(spec, 'ports').map((port) => {
    const nodePort = byName.get(port.name);
    return port.nodePort || !nodePort || taken.has(nodePort) ? port : { ...port, nodePort };
  });
}

/** Where nothing shows the cluster's families, it is taken to have IPv4 alone. */
function chooseFamilies(spec: Spec, old: Spec | undefined): void {
  const isManual = spec.clusterIP === 'None' && !spec.selector;
  spec.ipFamilyPolicy ??= old?.ipFamilyPolicy ?? (isManual ? 'RequireDualStack' : 'SingleStack');
  const isSingle = spec.ipFamilyPolicy === 'SingleStack';
  for (const field of ['clusterIPs', 'ipFamilies']) {
    if (isSingle && spec[field] && equal(spec[field], old?.[field])) spec[field] = listIn(spec, field).slice(0, 1);
  }
  const families = [...listIn(spec, 'ipFamilies')];
  for (const address of listIn(spec, 'clusterIPs').slice(families.length)) {
    const ip = typeof address === 'string' && parseIp(address);
    if (ip && !families.includes(ip.family)) families.push(ip.family);
  }
  if (families.length === 0) families.push(listIn(old, 'ipFamilies')[0] ?? 'IPv4');
  const isDual = isManual || spec.ipFamilyPolicy === 'RequireDualStack' || listIn(old, 'ipFamilies').length > 1;
  if (!isSingle && isDual && families.length === 1) families.push(families[0] === 'IPv4' ? 'IPv6' : 'IPv4');
  spec.ipFamilies = families;
}

function dropUnneeded(spec: Spec, old: Spec): void {
  for (const [needs, ...fields] of DEPENDENT_FIELDS) {
    if (!needs(old) || needs(spec) || !fields.every((field) => equal(spec[field], old[field]))) continue;
    for (const field of fields) delete spec[field];
  }
  if (!hasNodePorts(old) || hasNodePorts(spec) || !spec.ports) return;
  const held = new Set(objectsIn(old, 'ports').map((port) => port.nodePort));
  const ports = objectsIn(spec, 'ports');
  if (ports.every(({ nodePort }) => !nodePort || held.has(nodePort)))
    spec.ports = ports.map((port) => withIn(port, ['nodePort'], undefined));
}
