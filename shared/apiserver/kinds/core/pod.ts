import { getIn, type JsonObject, objectIn, objectsIn, withIn } from '../../../value/json.ts';
import { canonicalJson } from '../../../value/json-text.ts';
import { type Behaviour, SPEC } from '../behaviour.ts';
import { Cursor } from '../../validation/cursor.ts';
import { checkPodAnnotations, checkPodSpec, SYSTEM_PRIORITIES } from '../pod/spec.ts';

const CONTAINER_LISTS = ['containers', 'initContainers'];
const GATED = {
  type: 'PodScheduled',
  status: 'False',
  reason: 'SchedulingGated',
  message: 'Scheduling is blocked due to non-empty scheduling gates',
};
const NODE_TROUBLES = ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'];

/** The admission plug-ins DefaultTolerationSeconds and Priority. The value of a cluster's own PriorityClass is not known. */
export function withDefaultAdmission(spec: JsonObject, old: JsonObject | undefined): JsonObject {
  const tolerations = objectsIn(spec, 'tolerations');
  const added = NODE_TROUBLES.filter((trouble) =>
    tolerations.every(({ key = trouble, effect = 'NoExecute' }) => key !== trouble || effect !== 'NoExecute'),
  ).map((key) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 }));
  const className = Cursor.on(spec).get('priorityClassName').text;
  const priority = old ? old.priority : className ? SYSTEM_PRIORITIES.get(className) : 0;
  const preemptionPolicy = old ? old.preemptionPolicy : 'PreemptLowerPriority';
  const admitted = withIn(
    withIn(spec, ['tolerations'], [...tolerations, ...added]),
    ['priority'],
    spec.priority ?? priority,
  );
  return withIn(admitted, ['preemptionPolicy'], spec.preemptionPolicy ?? preemptionPolicy);
}

function qualityOfService(spec: Cursor): string {
  const isGiven = ({ text }: Cursor): boolean => text !== '' && text !== '0';
  let asksForAny = false;
  let isGuaranteed = true;
  for (const container of CONTAINER_LISTS.flatMap((list) => spec.get(list).items)) {
    for (const name of ['cpu', 'memory']) {
      const request = container.get('resources', 'requests', name);
      const limit = container.get('resources', 'limits', name);
      asksForAny ||= isGiven(request) || isGiven(limit);
      isGuaranteed &&= isGiven(limit) && request.compareTo(limit) === 0;
    }
  }
  return !asksForAny ? 'BestEffort' : isGuaranteed ? 'Guaranteed' : 'Burstable';
}

function preparePod(pod: JsonObject, old: JsonObject | undefined): JsonObject {
  const spec = withDefaultAdmission(objectIn(pod, 'spec') ?? {}, objectIn(old, 'spec'));
  if (old) return { ...pod, spec };
  const status: JsonObject = { phase: 'Pending', qosClass: qualityOfService(Cursor.on(spec)) };
  if (spec.schedulingGates)
    status.conditions = [{ ...GATED, lastTransitionTime: getIn(pod, 'metadata', 'creationTimestamp') ?? null }];
  return { ...pod, spec, status };
}

function checkPod(pod: Cursor, old: Cursor | undefined): void {
  const spec = pod.get('spec');
  checkPodAnnotations(pod.get('metadata', 'annotations'), spec);
  checkPodSpec(spec);
  for (const container of CONTAINER_LISTS.flatMap((list) => spec.get(list).items)) {
    const image = container.get('image');
    if (image.text !== image.text.trim()) image.invalid('must not have leading or trailing whitespace');
  }
  if (old) return;
  spec
    .get('ephemeralContainers')
    .ifSet()
    ?.forbidden('cannot be set on create; use the ephemeralcontainers updates instead');
  if (spec.has('schedulingGates'))
    spec.get('nodeName').ifSet()?.forbidden('cannot be set until all schedulingGates have been cleared');
}

/** The spec without what an update may change. A pod that still waits at a gate may narrow its choice of nodes. */
function fixedPart(spec: Cursor, isGated: boolean): Cursor {
  let fixed = objectIn(spec.value) ?? {};
  for (const field of [
    'activeDeadlineSeconds',
    'tolerations',
    'schedulingGates',
    ...(isGated ? ['nodeSelector', 'affinity'] : []),
  ]) {
    fixed = withIn(fixed, [field], undefined);
  }
  for (const list of CONTAINER_LISTS) {
    fixed = withIn(
      fixed,
      [list],
      objectsIn(fixed, list).map((container) => withIn(container, ['image'], undefined)),
    );
  }
  return spec.holding(fixed);
}

function checkPodUpdate(pod: Cursor, stored: Cursor): void {
  const [spec, old] = [pod.get('spec'), stored.get('spec')];
  const resized = CONTAINER_LISTS.find((list) => spec.get(list).items.length !== old.get(list).items.length);
  if (resized) return spec.get(resized).forbidden('pod updates may not change the number of containers');

  const [deadline, oldDeadline] = [spec.get('activeDeadlineSeconds'), old.get('activeDeadlineSeconds')];
  if (oldDeadline.isSet && (!deadline.isSet || deadline.number > oldDeadline.number))
    deadline.invalid('may not change but to a lower value');
  const identities = (of: Cursor, list: string): string[] =>
    objectsIn(of.value, list).map((item) => canonicalJson(withIn(item, ['tolerationSeconds'], undefined)));
  const kept = new Set(identities(spec, 'tolerations'));
  if (!identities(old, 'tolerations').every((identity) => kept.has(identity))) {
    spec.get('tolerations').forbidden('an existing toleration may not change, except for its tolerationSeconds');
  }
  const gates = new Set(old.get('schedulingGates').items.map((gate) => getIn(gate.value, 'name')));
  for (const gate of spec.get('schedulingGates').items) {
    if (!gates.has(gate.get('name').text))
      gate.get('name').forbidden('scheduling gates may not change but by deletion');
  }
  const selector = spec.get('nodeSelector');
  if (gates.size > 0 && !old.get('nodeSelector').entries.every((label) => label.equals(selector.entry(label.key)))) {
    selector.invalid('may not change but by additions');
  }
  if (!fixedPart(spec, gates.size > 0).equals(fixedPart(old, gates.size > 0))) {
    spec.forbidden(
      'pod updates may not change fields other than images, `activeDeadlineSeconds`, `tolerations` and `schedulingGates`',
    );
  }
}

export const pod: Behaviour = {
  generation: SPEC,
  before: [[33, { generation: undefined }]],
  beyondStatus: [['spec'], ['metadata', 'deletionTimestamp'], ['metadata', 'ownerReferences']],
  podSpec: 'spec',
  deleteReturnsObject: true,
  prepare: preparePod,
  check: checkPod,
  checkUpdate: checkPodUpdate,
};
