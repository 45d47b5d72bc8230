// The controls that the restricted level adds to the baseline.
import { asList } from '../../apiserver/merge/shape.ts';
import { getIn, type JsonObject, objectsIn, stringIn } from '../../value/json.ts';
import { procMount, unconfinedSeccomp } from './pod-security-baseline.ts';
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

const VOLUME_TYPES = new Set(
  'configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret'.split(' '),
);

export function restrictedViolations(pod: PodUnderReview): Violations {
  const { minor, isUserNamespaced } = pod;
  const onLinux = (check: (pod: PodUnderReview) => Violation | undefined): Violation | undefined =>
    minor >= 25 && getIn(pod.spec, 'os', 'name') === 'windows' ? undefined : check(pod);
  return {
    ...(minor >= 8 && { escalation: onLinux(escalation) }),
    ...(minor >= 22 && { capabilities: onLinux(capabilities) }),
    ...(minor >= 35 && { procMount: procMount(pod) }),
    volumes: volumes(pod),
    nonRoot: isUserNamespaced ? undefined : nonRoot(pod),
    ...(minor >= 23 && !isUserNamespaced && { rootUser: rootUser(pod) }),
    ...(minor >= 19 && { seccomp: onLinux(seccomp) }),
  };
}

function escalation(pod: PodUnderReview): Violation | undefined {
  const isAllowed = when((value) => value !== false);
  return violation(
    'allowPrivilegeEscalation != false',
    pod.inContainers(['securityContext', 'allowPrivilegeEscalation'], isAllowed),
    () => 'must set securityContext.allowPrivilegeEscalation=false',
  );
}

function capabilities(pod: PodUnderReview): Violation | undefined {
  const [reason, keys] = ['unrestricted capabilities', ['securityContext', 'capabilities']];
  const keepsSome = when((dropped) => !asList(dropped).includes('ALL'));
  const parts = [
    violation(
      reason,
      pod.inContainers([...keys, 'drop'], keepsSome),
      () => 'must set securityContext.capabilities.drop=["ALL"]',
    ),
    violation(
      reason,
      pod.inContainers([...keys, 'add'], (added) => asList(added).filter((name) => name !== 'NET_BIND_SERVICE')),
      ({ values }) => `must not include ${quoted(distinct(values))} in securityContext.capabilities.add`,
    ),
  ].filter((part) => part !== undefined);
  return parts[0] && { ...parts[0], detail: parts.map(({ detail }) => detail).join('; ') };
}

function volumes({ spec }: PodUnderReview): Violation | undefined {
  const typeOf = (volume: JsonObject): string => Object.keys(volume).find((key) => key !== 'name') ?? 'unknown';
  const all = objectsIn(spec, 'volumes');
  const found = all.filter((volume) => !VOLUME_TYPES.has(typeOf(volume)));
  if (!found[0]) return undefined;
  const [names, types] = [found.map((volume) => stringIn(volume, 'name') ?? ''), distinct(found.map(typeOf))];
  const subject = `${plural('volume', names.length)} ${quoted(names)} ${uses(names.length)}`;
  return {
    reason: 'restricted volume types',
    detail: `${subject} ${plural('restricted volume type', types.length)} ${quoted(types)}`,
    at: ['spec', 'volumes', all.indexOf(found[0])],
  };
}

/** A setting that a container must have, unless it inherits the Pod's. */
function unset(pod: PodUnderReview, reason: string, setting: readonly string[], wanted: string): Violation | undefined {
  const keys = ['securityContext', ...setting];
  if (getIn(pod.spec, ...keys) !== undefined) return undefined;
  const isUnset = when((value) => value === undefined);
  const found = violation(reason, pod.inContainers(keys, isUnset), () => `must set ${keys.join('.')}${wanted}`);
  return found && { ...found, detail: `pod or ${found.detail}` };
}

function nonRoot(pod: PodUnderReview): Violation | undefined {
  const reason = 'runAsNonRoot != true';
  const isFalse = when((value) => value === false);
  return (
    violation(
      reason,
      pod.inPodAndContainers(['runAsNonRoot'], isFalse),
      () => 'must not set securityContext.runAsNonRoot=false',
    ) ?? unset(pod, reason, ['runAsNonRoot'], '=true')
  );
}

function rootUser(pod: PodUnderReview): Violation | undefined {
  const isRoot = when((user) => user === 0);
  return violation('runAsUser=0', pod.inPodAndContainers(['runAsUser'], isRoot), () => 'must not set runAsUser=0');
}

function seccomp(pod: PodUnderReview): Violation | undefined {
  return (
    unconfinedSeccomp(pod) ??
    unset(pod, 'seccompProfile', ['seccompProfile', 'type'], ' to "RuntimeDefault" or "Localhost"')
  );
}
