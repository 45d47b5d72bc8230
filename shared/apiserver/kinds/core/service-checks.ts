import { objectIn } from '../../../value/json.ts';
import { checkCidr, checkIp, checkRoutable, parseIp } from '../addresses.ts';
import { checkAppProtocol, checkPortNumber, checkPortNumberOrName, PROTOCOLS } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dnsLabel, dnsSubdomain, qualifiedName } from '../../validation/formats.ts';
import { checkLabels } from '../../validation/labels.ts';
import { hasClusterIp, hasHealthCheck, isExternal } from './service.ts';

/** The default of `--service-node-port-range`. */
const NODE_PORTS = [30000, 32767] as const;
const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges';
const TRAFFIC_POLICIES = ['Cluster', 'Local'];

export function checkService(service: Cursor, old: Cursor | undefined): void {
  const spec = service.get('spec');
  const type = spec.get('type').text;
  spec.get('type').oneOf(['ClusterIP', 'ExternalName', 'LoadBalancer', 'NodePort']);
  if (type === 'ExternalName') checkExternalName(spec);
  else if (spec.passes(() => checkClusterIps(spec, old?.get('spec', 'clusterIPs').texts ?? []))) checkSingleStack(spec);
  checkPorts(spec);
  checkNodePorts(spec, old?.get('spec'));
  checkLabels(spec.get('selector'));
  spec.get('sessionAffinity').oneOf(['ClientIP', 'None']);
  spec.get('sessionAffinityConfig', 'clientIP', 'timeoutSeconds').ifSet()?.between(1, 86400);
  for (const address of spec.get('externalIPs').items) checkRoutable(address);
  checkTraffic(spec);
  const ranges = spec.get('loadBalancerSourceRanges').named('LoadBalancerSourceRanges');
  for (const range of ranges.items) checkCidr(range.holding(range.text.trim()));
  const annotated = service.get('metadata', 'annotations').entry(SOURCE_RANGES);
  const inAnnotation = !ranges.isSet && annotated.isSet;
  if (inAnnotation && annotated.text.trim())
    for (const range of annotated.text.split(',')) checkCidr(annotated.holding(range.trim()));
  spec.get('loadBalancerClass').ifSet()?.is(qualifiedName);
  if (type === 'LoadBalancer') return;
  for (const field of [
    inAnnotation ? annotated : ranges,
    spec.get('allocateLoadBalancerNodePorts'),
    spec.get('loadBalancerClass'),
  ]) {
    field.ifSet()?.forbidden("may only be used when `type` is 'LoadBalancer'");
  }
}

function checkExternalName(spec: Cursor): void {
  for (const field of ['clusterIPs', 'ipFamilies', 'ipFamilyPolicy'])
    spec.get(field).ifSet()?.forbidden('may not be set for ExternalName services');
  const name = spec.get('externalName');
  name.holding(name.text.replace(/\.$/, '')).required()?.is(dnsSubdomain);
}

function checkClusterIps(spec: Cursor, held: readonly string[]): void {
  const [addresses, families, policy] = [spec.get('clusterIPs'), spec.get('ipFamilies'), spec.get('ipFamilyPolicy')];
  if (addresses.isSet && addresses.texts[0] !== spec.get('clusterIP').text)
    addresses.invalid('first value must match `clusterIP`');
  policy.oneOf(['PreferDualStack', 'RequireDualStack', 'SingleStack']);
  const seen = new Set<string>();
  for (const family of families.items) {
    family.oneOf(['IPv4', 'IPv6']);
    family.uniqueIn(seen);
  }
  for (const [index, address] of addresses.items.entries()) {
    if (index === 0 && address.text === 'None') {
      if (addresses.items.length > 1) addresses.invalid("'None' must be the first and only value");
      if (['NodePort', 'LoadBalancer'].includes(spec.get('type').text))
        address.invalid(`may not be set to 'None' for ${spec.get('type').text} services`);
    } else if (
      (held.includes(address.text) || checkIp(address)) &&
      address.text !== 'None' &&
      index < families.items.length &&
      seen.has('IPv4') !== seen.has('IPv6') &&
      parseIp(address.text)?.family !== families.texts[index]
    ) {
      address.invalid(`expected an ${families.texts[index]} value as indicated by \`ipFamilies[${index}]\``);
    }
  }
  const parsed = addresses.texts.map((text) => parseIp(text)?.family);
  if (!parsed.includes(undefined) && new Set(parsed).size < parsed.length)
    addresses.invalid('may specify no more than one IP for each IP family');
}

function checkSingleStack(spec: Cursor): void {
  const [addresses, policy] = [spec.get('clusterIPs'), spec.get('ipFamilyPolicy')];
  if (
    policy.text === 'SingleStack' &&
    ((addresses.items.length > 1 && addresses.texts[0] !== 'None') || spec.get('ipFamilies').items.length > 1)
  ) {
    policy.invalid(
      "must be 'RequireDualStack' or 'PreferDualStack' when multiple cluster IPs or IP families are specified",
    );
  }
}

function checkPorts(spec: Cursor): void {
  const ports = spec.get('ports').items;
  if (spec.get('clusterIP').text !== 'None' && spec.get('type').text !== 'ExternalName') spec.get('ports').required();
  const [names, numbers] = [new Set<string>(), new Set<string>()];
  for (const port of ports) {
    const name = port.get('name');
    if (ports.length > 1) name.required();
    if (name.unlessEmpty()?.is(dnsLabel)) name.uniqueIn(names);
    checkPortNumber(port.get('port'));
    port.get('protocol').oneOf(PROTOCOLS);
    checkPortNumberOrName(port.get('targetPort'));
    checkAppProtocol(port);
    port.uniqueIn(numbers, `${port.get('protocol').text}/${port.get('port').number}`);
  }
}

function checkNodePorts(spec: Cursor, old: Cursor | undefined): void {
  const nodePortsOf = (of: Cursor): Cursor[] =>
    [...of.get('ports').items.map((port) => port.get('nodePort')), of.get('healthCheckNodePort')].filter(
      (port) => port.isSet,
    );
  const type = spec.get('type').text;
  const seen = new Set<string>();
  for (const port of spec.get('ports').items) {
    const nodePort = port.get('nodePort').ifSet();
    if (type === 'ClusterIP') nodePort?.forbidden("may not be used when `type` is 'ClusterIP'");
    nodePort?.uniqueIn(seen, `${port.get('protocol').text}/${nodePort.number}`);
  }
  const isOutside = ({ number }: Cursor): boolean => number < NODE_PORTS[0] || number > NODE_PORTS[1];
  // A stored port outside the default range shows that the cluster has another.
  if ((type !== 'NodePort' && type !== 'LoadBalancer') || (old && nodePortsOf(old).some(isOutside))) return;
  for (const port of nodePortsOf(spec).filter(isOutside)) {
    port.invalid(`provided port is not in the valid range. The range of valid ports is ${NODE_PORTS.join('-')}`);
  }
}

function checkTraffic(spec: Cursor): void {
  const fields = objectIn(spec.value) ?? {};
  const policy = spec.get('externalTrafficPolicy');
  if (isExternal(fields)) policy.oneOf(TRAFFIC_POLICIES);
  else policy.ifSet()?.invalid('may only be set for externally-accessible services');
  if (!hasHealthCheck(fields)) {
    spec
      .get('healthCheckNodePort')
      .ifSet()
      ?.invalid("may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'");
  }
  spec.get('internalTrafficPolicy').ifSet()?.oneOf(TRAFFIC_POLICIES);
  const nearer = spec.before(34) ? [] : ['PreferSameZone', 'PreferSameNode'];
  spec
    .get('trafficDistribution')
    .ifSet()
    ?.oneOf(['PreferClose', ...nearer]);
}

export function checkServiceUpdate(service: Cursor, stored: Cursor): void {
  const [spec, old] = [service.get('spec'), stored.get('spec')];
  const both = (test: typeof hasClusterIp): boolean => [spec, old].every(({ value }) => test(objectIn(value) ?? {}));
  if (both(hasClusterIp)) {
    const staysHeadless = [spec, old].every((each) => each.get('clusterIP').text === 'None');
    for (const field of staysHeadless ? [] : ['clusterIPs', 'ipFamilies']) {
      const before = old.get(field).texts;
      for (const [index, item] of spec.get(field).items.entries()) {
        // A stored Service without an address stands for one with an address that is not known here.
        const isFixed = index < before.length || (index === 0 && field === 'clusterIPs');
        if (isFixed && item.text !== before[index]) item.invalid('may not change once set');
      }
    }
  }
  const [balancer, healthPort] = [spec.get('loadBalancerClass'), spec.get('healthCheckNodePort')];
  if (both(({ type }) => type === 'LoadBalancer') && !balancer.equals(old.get(balancer.key)))
    balancer.invalid('may not change once set');
  if (both(hasHealthCheck) && !healthPort.equals(old.get(healthPort.key))) healthPort.forbidden('field is immutable');
}

export function checkLoadBalancerStatus(status: Cursor): void {
  for (const ingress of status.get('loadBalancer', 'ingress').items) {
    if (ingress.has('ip')) checkIp(ingress.get('ip'));
    ingress
      .get('hostname')
      .ifSet()
      ?.is((name) => (parseIp(name) ? 'must be a DNS name, not an IP address' : dnsSubdomain(name)));
  }
}
