// The controls of the baseline level. https://kubernetes.io/docs/concepts/security/pod-security-standards/
import { asList } from '../../apiserver/merge/shape.ts';
import { getIn, type Json, objectsIn, stringIn } from '../../value/json.ts';
import {
  distinct,
  type PodUnderReview,
  plural,
  quoted,
  uses,
  type Violation,
  type Violations,
  violation,
  when,
} from './pod-under-review.ts';

const DEFAULT_CAPABILITIES = new Set<Json>(
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT'.split(
    ' ',
  ),
);
const ipv4 = (since: number, names: string): [string, number][] =>
  names.split(' ').map((name) => [`net.ipv4.${name}`, since]);
/** Each with the minor version that first allows it. */
const SAFE_SYSCTLS = new Map([
  ['kernel.shm_rmid_forced', 0],
  ...ipv4(0, 'ip_local_port_range ip_unprivileged_port_start ping_group_range tcp_syncookies'),
  ...ipv4(27, 'ip_local_reserved_ports'),
  ...ipv4(29, 'tcp_fin_timeout tcp_keepalive_intvl tcp_keepalive_probes tcp_keepalive_time'),
  ...ipv4(32, 'tcp_rmem tcp_wmem'),
  ...ipv4(37, 'tcp_notsent_lowat tcp_slow_start_after_idle'),
]);
const SELINUX_TYPES = new Map([
  ['', 0],
  ['container_t', 0],
  ['container_init_t', 0],
  ['container_kvm_t', 0],
  ['container_engine_t', 31],
]);
const HANDLERS = [
  ['livenessProbe'],
  ['readinessProbe'],
  ['startupProbe'],
  ['lifecycle', 'postStart'],
  ['lifecycle', 'preStop'],
];

const isTrue = when((value) => value === true);
const unconfined = when((type) => type !== undefined && type !== 'RuntimeDefault' && type !== 'Localhost');

export function baselineViolations(pod: PodUnderReview): Violations {
  return {
    appArmor: appArmor(pod),
    capabilities: violation(
      'non-default capabilities',
      pod.inContainers(['securityContext', 'capabilities', 'add'], (added) =>
        asList(added).filter((name) => !DEFAULT_CAPABILITIES.has(name)),
      ),
      ({ values }) => `must not include ${quoted(distinct(values))} in securityContext.capabilities.add`,
    ),
    hostNamespaces: hostNamespaces(pod),
    volumes: hostPaths(pod),
    hostPorts: violation(
      'hostPort',
      pod.inContainers(['ports'], (ports) => asList(ports).flatMap((port) => getIn(port, 'hostPort') || [])),
      ({ count, values }) =>
        `${uses(count)} ${plural('hostPort', distinct(values).length)} ${distinct(values).join(', ')}`,
    ),
    probeHosts: pod.minor >= 34 ? probeHosts(pod) : undefined,
    privileged: violation(
      'privileged',
      pod.inContainers(['securityContext', 'privileged'], isTrue),
      () => 'must not set securityContext.privileged=true',
    ),
    procMount: pod.isUserNamespaced ? undefined : procMount(pod),
    seLinux: seLinux(pod),
    seccomp: pod.minor >= 19 ? unconfinedSeccomp(pod) : seccompAnnotations(pod),
    sysctls: sysctls(pod),
    hostProcess: violation(
      'hostProcess',
      pod.inPodAndContainers(['windowsOptions', 'hostProcess'], isTrue),
      () => 'must not set securityContext.windowsOptions.hostProcess=true',
    ),
  };
}

export function procMount(pod: PodUnderReview): Violation | undefined {
  const unmasked = when((type) => type !== undefined && type !== 'Default');
  return violation(
    'procMount',
    pod.inContainers(['securityContext', 'procMount'], unmasked),
    ({ values }) => `must not set securityContext.procMount to ${quoted(distinct(values))}`,
  );
}

export function unconfinedSeccomp(pod: PodUnderReview): Violation | undefined {
  return violation(
    'seccompProfile',
    pod.inPodAndContainers(['seccompProfile', 'type'], unconfined),
    ({ values }) => `must not set securityContext.seccompProfile.type to ${quoted(distinct(values))}`,
  );
}

function forbiddenAnnotations(
  { annotations }: PodUnderReview,
  isMeant: (key: string) => boolean,
  allowed: RegExp,
): string[] {
  const keys = Object.keys(annotations).filter(
    (key) => isMeant(key) && !allowed.test(stringIn(annotations, key) ?? ''),
  );
  return distinct(keys.map((key) => `${key}=${JSON.stringify(stringIn(annotations, key))}`));
}

function seccompAnnotations(pod: PodUnderReview): Violation | undefined {
  const domain = 'seccomp.security.alpha.kubernetes.io';
  const keys = new Set([`${domain}/pod`, ...pod.containers.map(({ name }) => `container.${domain}/${name}`)]);
  const found = forbiddenAnnotations(pod, (key) => keys.has(key), /^(?:(?:runtime|docker)\/default$|localhost\/)/);
  if (found.length === 0) return undefined;
  const detail = `forbidden ${plural('annotation', found.length)} ${found.join(', ')}`;
  return { reason: 'seccompProfile', detail, at: ['metadata', 'annotations'] };
}

function appArmor(pod: PodUnderReview): Violation | undefined {
  const fields = pod.inPodAndContainers(['appArmorProfile', 'type'], unconfined);
  const isMeant = (key: string): boolean => key.startsWith('container.apparmor.security.beta.kubernetes.io/');
  const annotations = forbiddenAnnotations(pod, isMeant, /^(?:$|runtime\/default$|localhost\/)/);
  const values = [...distinct(fields?.values ?? []), ...annotations];
  if (values.length === 0) return undefined;
  const who = [fields?.who, annotations.length > 0 && plural('annotation', annotations.length)].filter(Boolean);
  return {
    reason: plural('forbidden AppArmor profile', values.length),
    detail: `${who.join(' and ')} must not set AppArmor profile type to ${quoted(values)}`,
    at: fields?.at ?? ['metadata', 'annotations'],
  };
}

function hostNamespaces({ spec }: PodUnderReview): Violation | undefined {
  const shared = ['hostNetwork', 'hostPID', 'hostIPC'].filter((key) => spec[key] === true);
  const detail = shared.map((key) => `${key}=true`).join(', ');
  return shared[0] ? { reason: 'host namespaces', detail, at: ['spec', shared[0]] } : undefined;
}

function hostPaths({ spec }: PodUnderReview): Violation | undefined {
  const volumes = objectsIn(spec, 'volumes');
  const names = volumes.filter(({ hostPath }) => hostPath).map((volume) => stringIn(volume, 'name') ?? '');
  if (names.length === 0) return undefined;
  const at = ['spec', 'volumes', volumes.findIndex(({ hostPath }) => hostPath)];
  return { reason: 'hostPath volumes', detail: `${plural('volume', names.length)} ${quoted(names)}`, at };
}

function probeHosts(pod: PodUnderReview): Violation | undefined {
  const noun = 'probe or lifecycle host';
  const hostsIn = (container: Json | undefined): string[] =>
    HANDLERS.flatMap((keys) =>
      ['httpGet', 'tcpSocket'].flatMap((action) => stringIn(container, ...keys, action, 'host') || []),
    );
  return violation(noun, pod.inContainers([], hostsIn), ({ count, values }) => {
    const hosts = distinct(values);
    return `${uses(count)} ${plural(noun, hosts.length)} ${quoted(hosts)}`;
  });
}

function seLinux(pod: PodUnderReview): Violation | undefined {
  const typeOf = (options: Json | undefined): string => stringIn(options, 'type') ?? '';
  const isForbidden = (type: string): boolean => (SELINUX_TYPES.get(type) ?? Infinity) > pod.minor;
  const setIn = (all: readonly (Json | undefined)[]): string[] =>
    ['user', 'role'].filter((key) => all.some((options) => stringIn(options, key)));
  const judge = when((options) => isForbidden(typeOf(options)) || setIn([options]).length > 0);
  return violation('seLinuxOptions', pod.inPodAndContainers(['seLinuxOptions'], judge), ({ values }) => {
    const types = distinct(values.map(typeOf).filter(isForbidden));
    const faults = [
      ...(types.length > 0 ? [`${plural('type', types.length)} ${quoted(types)}`] : []),
      ...setIn(values).map((key) => `${key} may not be set`),
    ];
    return `set forbidden securityContext.seLinuxOptions: ${faults.join('; ')}`;
  });
}

function sysctls({ spec, minor }: PodUnderReview): Violation | undefined {
  const unsafe = objectsIn(spec, 'securityContext', 'sysctls')
    .map((sysctl) => stringIn(sysctl, 'name') ?? '')
    .filter((name) => (SAFE_SYSCTLS.get(name) ?? Infinity) > minor);
  const at = ['spec', 'securityContext', 'sysctls'];
  return unsafe.length > 0 ? { reason: 'forbidden sysctls', detail: unsafe.join(', '), at } : undefined;
}
