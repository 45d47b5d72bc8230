import { isEmpty, type Json } from '../../../value/json.ts';
import { checkCidr, contains, ipAddress, parseCidr, parseIp } from '../addresses.ts';
import { type ApiGroup, SPEC } from '../behaviour.ts';
import { checkPortNumber, checkPortNumberOrName, PROTOCOLS, requireFields } from '../../validation/checks.ts';
import { checkLoadBalancerStatus } from '../core/service-checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import {
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  domainPrefixedPath,
  type Format,
  pathSegment,
  portName,
} from '../../validation/formats.ts';
import data from '../../generated/networking.ts';
import { checkImmutable } from '../../validation/immutable.ts';
import { checkLabelSelector } from '../../validation/labels.ts';

const hostOrWildcard: Format = (host) => dnsSubdomain(host.replace(/^\*\./, 'a.'));

function checkReference(reference: Cursor): void {
  reference.get('apiGroup').ifSet()?.is(dnsSubdomain);
  for (const field of ['kind', 'name']) reference.get(field).required()?.is(pathSegment);
}

function checkBackend(backend: Cursor): void {
  const [service, resource] = [backend.get('service'), backend.get('resource')];
  if (service.isSet === resource.isSet)
    return backend.holding('').invalid('exactly one of a resource and a service backend is required');
  if (resource.isSet) return checkReference(resource);
  service
    .get('name')
    .required()
    ?.is(service.before(36) ? dns1035Label : dnsLabel);
  const [name, number] = [service.get('port', 'name'), service.get('port', 'number')];
  if (name.isSet && number.isSet) backend.holding('').invalid('cannot set both port name & port number');
  else if (name.isSet) name.is(portName);
  else if (number.isSet) checkPortNumber(number);
  else backend.missing('port name or number is required');
}

function checkPath(entry: Cursor): void {
  const [type, path] = [entry.get('pathType'), entry.get('path')];
  if (!type.present('pathType must be specified')) return;
  type.oneOf(['Exact', 'ImplementationSpecific', 'Prefix']);
  const isLiteral = type.text === 'Exact' || type.text === 'Prefix';
  if ((isLiteral || path.isSet) && !path.text.startsWith('/')) path.invalid('must be an absolute path');
  if (isLiteral && /\/\/|\/\.\.?(?:\/|$)|%2[fF]/.test(path.text))
    path.invalid("must not contain '//', '%2f', or '.' or '..' as a segment");
  checkBackend(entry.get('backend'));
}

function checkIngress(ingress: Cursor, old: Cursor | undefined): void {
  const spec = ingress.get('spec');
  if (spec.has('defaultBackend')) checkBackend(spec.get('defaultBackend'));
  else if (!spec.has('rules')) spec.invalid('either `defaultBackend` or `rules` must be specified');
  for (const rule of spec.get('rules').items) {
    rule
      .get('host')
      .ifSet()
      ?.is((host) => (parseIp(host) ? 'must be a DNS name, not an IP address' : hostOrWildcard(host)));
    rule.get('http').ifSet()?.get('paths').required()?.items.forEach(checkPath);
  }
  for (const tls of spec.get('tls').items) {
    for (const host of tls.get('hosts').items) host.is(hostOrWildcard);
    tls.get('secretName').ifSet()?.is(dnsSubdomain);
  }
  const [className, annotation] = [
    spec.get('ingressClassName'),
    ingress.get('metadata', 'annotations', 'kubernetes.io/ingress.class'),
  ];
  className.ifSet()?.is(dnsSubdomain);
  if (!old && className.isSet && annotation.isSet && !className.equals(annotation)) {
    annotation
      .filedAt(`annotations.${annotation.key}`)
      .invalid('must match `ingressClassName` when both are specified');
  }
}

function checkIngressClass(ingressClass: Cursor): void {
  const spec = ingressClass.get('spec');
  spec.get('controller').required()?.is(domainPrefixedPath);
  const parameters = spec.get('parameters');
  if (!parameters.isSet) return;
  checkReference(parameters);
  const [scope, namespace] = [parameters.get('scope'), parameters.get('namespace')];
  scope.oneOf(['Cluster', 'Namespace']);
  if (scope.text === 'Namespace') namespace.present("`parameters.scope` is set to 'Namespace'")?.is(dnsLabel);
  if (scope.text === 'Cluster') namespace.ifSet()?.forbidden("`parameters.scope` is set to 'Cluster'");
}

function checkPolicyPort(entry: Cursor): void {
  const [port, end] = [entry.get('port'), entry.get('endPort')];
  entry.get('protocol').oneOf(PROTOCOLS);
  if (port.isSet) checkPortNumberOrName(port);
  if (typeof port.value === 'number') end.ifSet()?.between(Math.max(port.number, 1), 65535);
  else end.ifSet()?.invalid('may only be specified with a numeric `port`');
}

function checkPeer(peer: Cursor): void {
  peer.required('must specify a peer');
  checkLabelSelector(peer.get('podSelector'));
  checkLabelSelector(peer.get('namespaceSelector'));
  const block = peer.get('ipBlock');
  if (!block.isSet) return;
  if (peer.keys.length > 1) peer.forbidden('may not specify both ipBlock and another peer');
  if (block.get('cidr').required()) checkCidr(block.get('cidr'));
  const network = parseCidr(block.get('cidr').text);
  if (!network) return;
  for (const exception of block.get('except').items) {
    const part = parseCidr(exception.text);
    if (!part || !contains(network, part) || part.prefix <= network.prefix)
      exception.invalid('must be a strict subset of `cidr`');
    else checkCidr(exception);
  }
}

function checkNetworkPolicy(policy: Cursor): void {
  const spec = policy.get('spec');
  checkLabelSelector(spec.get('podSelector'));
  for (const [direction, peers] of [
    ['ingress', 'from'],
    ['egress', 'to'],
  ] as const) {
    for (const rule of spec.get(direction).items) {
      rule.get('ports').items.forEach(checkPolicyPort);
      rule.get(peers).items.forEach(checkPeer);
    }
  }
  const types = spec.get('policyTypes');
  if (types.items.length > 2) types.invalid('may not specify more than two policyTypes');
  else for (const type of types.items) type.oneOf(['Ingress', 'Egress']);
}

/** The server compares a policy's spec literally, and an empty list or label map never equals the none that it stored. */
function holdsEmptyCollection(value: Json | undefined, key = ''): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (isEmpty(value)) return Array.isArray(value) ? key !== 'policyTypes' : key === 'matchLabels';
  return Object.entries(value).some(([name, member]) => holdsEmptyCollection(member, name));
}

export const networking: ApiGroup = {
  name: 'networking.k8s.io',
  data,
  completions: {
    'networking.v1.NetworkPolicySpec': (spec) => {
      spec.policyTypes ??= spec.egress ? ['Ingress', 'Egress'] : ['Ingress'];
    },
  },
  kinds: {
    IPAddress: {
      name: ipAddress,
      check(address) {
        const parent = address.get('spec', 'parentRef');
        if (!parent.present()) return;
        requireFields(parent, 'resource', 'name');
        parent.get('group').ifSet()?.is(dnsSubdomain);
        for (const field of ['resource', 'namespace', 'name']) parent.get(field).is(pathSegment);
      },
      checkUpdate: (next, old) => checkImmutable(next.get('spec'), old.get('spec'), 'parentRef'),
    },
    Ingress: { generation: SPEC, check: checkIngress, checkStatus: checkLoadBalancerStatus },
    IngressClass: {
      generation: SPEC,
      check: checkIngressClass,
      checkUpdate: (next, old) => checkImmutable(next.get('spec'), old.get('spec'), 'controller'),
    },
    NetworkPolicy: {
      generation: SPEC,
      seemsChanged: ({ spec }) => holdsEmptyCollection(spec),
      check: checkNetworkPolicy,
    },
    ServiceCIDR: {
      check(object) {
        const ranges = object.get('spec', 'cidrs');
        if (new Set(ranges.texts.map((range) => range.includes(':'))).size < ranges.items.length)
          ranges.invalid('may hold one range of each IP family');
        for (const range of ranges.required('at least one CIDR required')?.items ?? []) checkCidr(range);
      },
      checkUpdate(next, old) {
        // A second family may be added.
        const [ranges, before] = [next.get('spec', 'cidrs'), old.get('spec', 'cidrs').texts];
        if (ranges.items.length < before.length) ranges.invalid('field is immutable');
        for (const [index, range] of ranges.items.entries()) {
          if (index < before.length && range.text !== before[index]) range.invalid('field is immutable');
        }
      },
    },
  },
};
