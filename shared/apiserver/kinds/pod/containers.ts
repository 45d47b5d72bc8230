import { checkDescendingPath, checkPortNumber, PROTOCOLS, requireFields } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dnsLabel, portName } from '../../validation/formats.ts';
import { checkEnvironment } from './environment.ts';
import { checkProbesAndHooks, PROBES } from './probes.ts';
import { checkResources } from './resources.ts';
import { checkContainerSecurity } from './security.ts';

/** What a container may refer to. */
export interface PodContext {
  readonly spec: Cursor;
  /** Only the valid ones. */
  readonly volumes: ReadonlyMap<string, Cursor>;
  readonly claims: ReadonlySet<string>;
}

const MOUNT_OPTIONS = ['subPath', 'subPathExpr', 'mountPropagation', 'recursiveReadOnly'];
const RESTART_POLICIES = ['Always', 'Never', 'OnFailure'];

export function checkContainers(pod: PodContext): void {
  const { spec } = pod;
  const names = new Set<string>();
  const hostPorts = new Set<string>();
  for (const container of spec.get('containers').required()?.items ?? []) {
    checkContainer(container, pod, names);
    const restart = container.get('restartPolicy').ifSet();
    if (spec.before(34)) restart?.forbidden('may not be set for non-init containers');
    else restart?.oneOf(RESTART_POLICIES);
    checkHostPorts(container, hostPorts);
    if (spec.has('hostNetwork')) container.get('ports').items.forEach(checkHostNetworkPort);
  }
  for (const container of spec.get('initContainers').items) {
    checkContainer(container, pod, names);
    checkHostPorts(container, new Set());
    container
      .get('restartPolicy')
      .ifSet()
      ?.oneOf(spec.before(34) ? ['Always'] : RESTART_POLICIES);
    if (container.get('restartPolicy').text === 'Always') continue;
    for (const field of ['lifecycle', ...PROBES]) {
      container.get(field).ifSet()?.forbidden('may not be set for init containers without restartPolicy=Always');
    }
  }
}

function checkContainer(container: Cursor, pod: PodContext, names: Set<string>): void {
  container.get('name').required()?.is(dnsLabel);
  container.get('name').uniqueIn(names);
  container.get('image').required();
  container.get('imagePullPolicy').oneOf(['Always', 'IfNotPresent', 'Never']);
  container.get('terminationMessagePolicy').oneOf(['File', 'FallbackToLogsOnError']);
  checkPorts(container.get('ports'));
  checkEnvironment(container);
  checkMounts(container, pod);
  checkDevices(container, pod);
  checkResources(container.get('resources'), pod.claims);
  if (container.has('resizePolicy')) checkResizePolicy(container.get('resizePolicy'), pod.spec);
  checkContainerSecurity(container.get('securityContext'), pod.spec);
  checkProbesAndHooks(container, pod.spec.get('terminationGracePeriodSeconds').number);
}

function checkPorts(ports: Cursor): void {
  const names = new Set<string>();
  for (const port of ports.items) {
    const [name, number, hostPort] = [port.get('name'), port.get('containerPort'), port.get('hostPort')];
    if (name.unlessEmpty()?.is(portName)) name.uniqueIn(names);
    if (number.number === 0) number.missing();
    else checkPortNumber(number);
    if (hostPort.isSet) checkPortNumber(hostPort);
    port.get('protocol').oneOf(PROTOCOLS);
  }
}

function checkHostPorts(container: Cursor, taken: Set<string>): void {
  for (const port of container.get('ports').items) {
    const hostPort = port.get('hostPort').ifSet();
    hostPort?.holding(`${port.get('hostIP').text}/${port.get('protocol').text}/${hostPort.number}`).uniqueIn(taken);
  }
}

function checkHostNetworkPort(port: Cursor): void {
  const hostPort = port.get('hostPort');
  if (hostPort.isSet && !hostPort.equals(port.get('containerPort')))
    hostPort.invalid('must match `containerPort` when `hostNetwork` is true');
}

function checkMounts(container: Cursor, { volumes }: PodContext): void {
  const mounts = container.get('volumeMounts');
  const paths = new Set<string>();
  for (const mount of mounts.items) {
    const [name, path] = [mount.get('name'), mount.get('mountPath')];
    requireFields(mount, 'name', 'mountPath');
    if (!volumes.has(name.text)) name.notFound();
    if (paths.has(path.text)) path.invalid('must be unique');
    paths.add(path.text);
    if (!MOUNT_OPTIONS.some((option) => mount.has(option))) continue;
    // The server leaves the index out of the paths of these.
    const unindexed = mounts.holding(mount.value);
    checkDescendingPath(unindexed.get('subPath'));
    checkDescendingPath(unindexed.get('subPathExpr'));
    if (mount.has('subPath'))
      mount.get('subPathExpr').ifSet()?.invalid('subPathExpr and subPath are mutually exclusive');
    checkMountModes(unindexed, container);
  }
}

function checkMountModes(mount: Cursor, container: Cursor): void {
  const [propagation, recursive] = [mount.get('mountPropagation'), mount.get('recursiveReadOnly')];
  propagation.ifSet()?.oneOf(['Bidirectional', 'HostToContainer', 'None']);
  if (propagation.text === 'Bidirectional' && !container.get('securityContext', 'privileged').isTrue) {
    propagation.forbidden('Bidirectional mount propagation is available only to privileged containers');
  }
  recursive.ifSet()?.oneOf(['Disabled', 'Enabled', 'IfPossible']);
  if (recursive.text !== 'Enabled' && recursive.text !== 'IfPossible') return;
  if (!mount.has('readOnly')) recursive.forbidden('may only be specified when readOnly is true');
  if (propagation.isSet && propagation.text !== 'None')
    recursive.forbidden('may only be specified when mountPropagation is None or not specified');
}

function checkDevices(container: Cursor, { volumes }: PodContext): void {
  if (!container.has('volumeDevices')) return;
  const mounts = container.get('volumeMounts').items;
  const names = new Set(mounts.map((mount) => mount.get('name').text));
  const paths = new Set(mounts.map((mount) => mount.get('mountPath').text));
  for (const device of container.get('volumeDevices').items) {
    const [name, path] = [device.get('name'), device.get('devicePath')];
    const volume = volumes.get(name.text);
    requireFields(device, 'name', 'devicePath');
    if (!volume) name.notFound();
    else if (!volume.has('persistentVolumeClaim') && !volume.has('ephemeral')) {
      name.invalid('can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode');
    }
    if (path.text.split('/').includes('..')) path.invalid("can not contain backsteps ('..')");
    for (const [value, taken] of [
      [name, names],
      [path, paths],
    ] as const) {
      if (taken.has(value.text)) value.invalid('must be unique among volumeMounts and volumeDevices');
      taken.add(value.text);
    }
  }
}

function checkResizePolicy(policies: Cursor, spec: Cursor): void {
  const resources = new Set<string>();
  for (const policy of policies.items) {
    const [resource, restart] = [policy.get('resourceName').text, policy.get('restartPolicy').text];
    policy.holding(resource).uniqueIn(resources);
    policies.holding(resource).required()?.oneOf(['cpu', 'memory']);
    policies.holding(restart).required()?.oneOf(['NotRequired', 'RestartContainer']);
    if (spec.get('restartPolicy').text === 'Never' && restart !== 'NotRequired') {
      policies.holding(restart).invalid("must be 'NotRequired' when `restartPolicy` is 'Never'");
    }
  }
}
