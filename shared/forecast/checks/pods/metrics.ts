// Utilization is a share of what the Pods request, so an autoscaler cannot work it out where a container requests nothing.
import { describeRef, refKey, refOf, sameKind } from '../../../apiserver/meta/object-ref.ts';
import { containersOf } from '../../../cluster/admission/containers.ts';
import { objectOf } from '../../../cluster/cluster.ts';
import { annotationOf } from '../../../tools/metadata.ts';
import { equal, getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../../../value/json.ts';
import type { CheckFinding, RehearsedChange } from '../check.ts';
import { findingOn } from '../consequence.ts';
import { AUTOSCALER } from '../graph/kinds.ts';
import { referencesOf } from '../graph/references.ts';
import { mayBeMutated, type PodChange, podChanges, sideOf } from './pod-change.ts';

const CPU_UTILIZATION = { resource: { name: 'cpu', target: { type: 'Utilization' } } };

/** Warns where a HorizontalPodAutoscaler comes to go by a request that its target's Pods lack. */
export async function checkMetrics(change: RehearsedChange): Promise<CheckFinding[]> {
  const { graph } = change;
  const changes = new Map((await podChanges(change)).map((each) => [refKey(each.ref), each]));
  const edits = [
    ...graph.edits.filter(
      ({ ref, before, after }) => sameKind(ref, AUTOSCALER) && after && !equal(after.spec, before?.spec),
    ),
    ...[...changes.values()].filter(losesRequest).map(({ write }) => write.edit),
  ];
  const namespaces = [...new Set(edits.map(({ ref }) => ref.namespace))];
  const listings = await Promise.all(namespaces.map((namespace) => graph.list([AUTOSCALER], namespace, 'after')));
  const findings = listings
    .flatMap(({ objects }) => objects)
    .map(async (autoscaler): Promise<CheckFinding[]> => {
      const [own, [target]] = [graph.editOf(refOf(autoscaler)), referencesOf(autoscaler)];
      const pods = target && changes.get(refKey(target.to));
      const cause = pods && losesRequest(pods) ? pods.write.edit : own;
      if (!target || !cause) return [];
      const after = pods ? pods.after : await sideOf(objectOf(await change.after.get(target.to)), change);
      const [before, old] = [pods ? pods.before : after, own ? own.before : autoscaler];
      if (!after?.replicas) return [];
      const lacks = lacksOf(autoscaler, after.pod);
      const earlier = old && before ? lacksOf(old, before.pod) : [];
      const lack = lacks.find((each) => each !== undefined);
      if (!lack || earlier.some(Boolean)) return [];
      // A new one takes away no scaling that there was. With another metric left, it still scales up.
      const certain = earlier.length > 0 && lacks.every(Boolean) && !(await mayBeMutated(after, change));
      const message = `${describeRef(refOf(autoscaler))} needs ${lack} of ${describeRef(target.to)}, which has none after this change, so it cannot scale ${lacks.every(Boolean) ? 'at all' : 'down'}.`;
      const fix = 'Set that request, or give the metric a target of the type AverageValue.';
      return [findingOn(cause, { code: 'missing-reference', certain, message, fix })];
    });
  return (await Promise.all(findings)).flat();
}

/** Decided without a read. */
function losesRequest({ before, after }: PodChange): boolean {
  if (!before || !after) return false;
  return ['cpu', 'memory'].some((resource) => {
    const had = containersWithout(resource, before.pod);
    return containersWithout(resource, after.pod).some((name) => !had.includes(name));
  });
}

/** For each metric, the request that it lacks, if any. */
function lacksOf(autoscaler: JsonObject, pod: JsonObject): (string | undefined)[] {
  const listed = objectsIn(autoscaler, 'spec', 'metrics');
  // Version 1 goes by the CPU, unless an annotation holds the metrics of a later version.
  const isByCpu = listed.length === 0 && !annotationOf(autoscaler, 'autoscaling.alpha.kubernetes.io/metrics');
  return (isByCpu ? [CPU_UTILIZATION] : listed).map((metric) => {
    const source = objectIn(metric, 'resource') ?? objectIn(metric, 'containerResource');
    const [resource = '', only] = [stringIn(source, 'name'), stringIn(source, 'container')];
    if (getIn(source, 'target', 'type') !== 'Utilization') return undefined;
    if (!only && getIn(pod, 'spec', 'resources', 'requests', resource) !== undefined) return undefined;
    const name = containersWithout(resource, pod).find((each) => each === (only ?? each));
    return name && `a request for ${resource} in the container ${name}`;
  });
}

/** An init container counts only if it keeps running. */
function containersWithout(resource: string, pod: JsonObject): string[] {
  return containersOf(pod)
    .filter(({ container, at }) => at.includes('containers') || container.restartPolicy === 'Always')
    .filter(({ container }) => getIn(container, 'resources', 'requests', resource) === undefined)
    .map(({ name }) => name);
}
