import { containersOf, type PlacedContainer } from '../../../cluster/admission/containers.ts';
import { getIn, type JsonObject } from '../../../value/json.ts';
import type { CheckFinding, RehearsedChange } from '../check.ts';
import { findingOf, isLaunch, mayBeMutated, podChanges } from './pod-change.ts';

/** Warns of a container that must not run as root and is told to. The server accepts that, and the kubelet does not. */
export async function checkRootUsers(change: RehearsedChange): Promise<CheckFinding[]> {
  const findings = (await podChanges(change)).filter(isLaunch).map(async (launch) => {
    const { before, after } = launch;
    const old = before?.replicas ? forbiddenRoots(before.pod).map(({ name }) => name) : [];
    const roots = forbiddenRoots(after.pod).filter(({ name }) => !old.includes(name));
    const certain = roots.length > 0 && !(await mayBeMutated(after, change));
    return roots.map(({ name, container, at }) =>
      findingOf(launch, {
        code: 'rollout-stuck',
        certain,
        message: `The container ${name} runs as user 0 under runAsNonRoot, so the kubelet refuses to start it and no new Pod becomes ready.`,
        fix: 'Give it another runAsUser, or set runAsNonRoot: false on this container.',
        at: [
          ...(getIn(container, 'securityContext', 'runAsUser') === 0 ? at : ['spec']),
          'securityContext',
          'runAsUser',
        ],
      }),
    );
  });
  return (await Promise.all(findings)).flat();
}

/** Windows has no user numbers, and its kubelet passes over them. */
function forbiddenRoots(pod: JsonObject): PlacedContainer[] {
  if (getIn(pod, 'spec', 'nodeSelector', 'kubernetes.io/os') === 'windows') return [];
  return containersOf(pod).filter(({ container }) => {
    const setting = (field: string): unknown =>
      getIn(container, 'securityContext', field) ?? getIn(pod, 'spec', 'securityContext', field);
    return setting('runAsNonRoot') === true && setting('runAsUser') === 0;
  });
}
