import { checkDescendingPath } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { pattern } from '../../validation/formats.ts';

const LARGEST_ID = 2 ** 31 - 1;
const sysctlName = pattern(
  /^[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?(?:[./][a-z0-9](?:[-_a-z0-9]*[a-z0-9])?)*$/,
  253,
  'must be the name of a kernel parameter',
);

const LINUX_ONLY = ['appArmorProfile', 'seLinuxOptions', 'seccompProfile', 'runAsUser', 'runAsGroup'];
const LINUX_ONLY_IN_PODS = [
  ...LINUX_ONLY,
  'fsGroup',
  'fsGroupChangePolicy',
  'sysctls',
  'supplementalGroups',
  'supplementalGroupsPolicy',
  'seLinuxChangePolicy',
];
const LINUX_ONLY_IN_CONTAINERS = [
  ...LINUX_ONLY,
  'capabilities',
  'readOnlyRootFilesystem',
  'privileged',
  'allowPrivilegeEscalation',
  'procMount',
];

function checkProfile(profile: Cursor): void {
  if (!profile.isSet) return;
  const [type, path] = [profile.get('type'), profile.get('localhostProfile')];
  type.required()?.oneOf(['Localhost', 'RuntimeDefault', 'Unconfined']);
  if (type.text !== 'Localhost') {
    if (profile.key === 'seccompProfile' || ['RuntimeDefault', 'Unconfined'].includes(type.text)) {
      path.ifSet()?.invalid('can only be set when the type is Localhost');
    }
  } else if (profile.key === 'appArmorProfile') path.required('must be set when the type is Localhost');
  else if (path.present('must be set when the type is Localhost')) checkDescendingPath(path);
}

function checkCommon(context: Cursor, spec: Cursor, linuxOnly: readonly string[]): void {
  for (const id of ['runAsUser', 'runAsGroup']) context.get(id).between(0, LARGEST_ID);
  checkProfile(context.get('seccompProfile'));
  checkProfile(context.get('appArmorProfile'));
  const os = spec.get('os', 'name').text;
  for (const field of os === 'windows' ? linuxOnly : os === 'linux' ? ['windowsOptions'] : []) {
    context.get(field).ifSet()?.forbidden(`cannot be set for a ${os} pod`);
  }
}

export function checkContainerSecurity(context: Cursor, spec: Cursor): void {
  if (!context.isSet) return;
  checkCommon(context, spec, LINUX_ONLY_IN_CONTAINERS);
  const procMount = context.get('procMount');
  procMount.ifSet()?.oneOf(['Default', 'Unmasked']);
  if (procMount.text === 'Unmasked' && spec.get('hostUsers').value !== false)
    procMount.invalid('`hostUsers` must be false to use `Unmasked`');
  if (context.get('allowPrivilegeEscalation').value !== false) return;
  if (context.get('privileged').isTrue)
    context.invalid('cannot set `allowPrivilegeEscalation` to false and `privileged` to true');
  if (context.get('capabilities', 'add').texts.includes('CAP_SYS_ADMIN')) {
    context.invalid('cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN');
  }
}

export function checkPodSecurity(spec: Cursor): void {
  const context = spec.get('securityContext');
  checkCommon(context, spec, LINUX_ONLY_IN_PODS);
  for (const id of [context.get('fsGroup'), ...context.get('supplementalGroups').items]) id.between(0, LARGEST_ID);
  context.get('fsGroupChangePolicy').ifSet()?.oneOf(['Always', 'OnRootMismatch']);
  context.get('supplementalGroupsPolicy').ifSet()?.oneOf(['Merge', 'Strict']);
  context.get('seLinuxChangePolicy').ifSet()?.oneOf(['Recursive']);
  const names = new Set<string>();
  for (const sysctl of context.get('sysctls').items) {
    const name = sysctl.get('name');
    if (name.required()?.is(sysctlName)) name.uniqueIn(names);
    if (spec.has('hostNetwork') && /^net[./]/.test(name.text))
      name.invalid("may not be specified when 'hostNetwork' is true");
  }
  if (spec.has('hostPID') && spec.get('shareProcessNamespace').isTrue) {
    context
      .get('shareProcessNamespace')
      .holding(true)
      .invalid('ShareProcessNamespace and HostPID cannot both be enabled');
  }
  if (spec.get('hostUsers').value !== false) return;
  for (const [field, spelling] of [
    ['hostNetwork', 'hostNetwork'],
    ['hostPID', 'HostPID'],
    ['hostIPC', 'HostIPC'],
  ] as const) {
    spec.get(field).ifSet()?.named(spelling).forbidden('when `hostUsers` is false');
  }
}
