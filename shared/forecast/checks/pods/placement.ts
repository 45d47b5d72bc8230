// Which Nodes a Pod may be put on, by their labels and taints.
import { type LabelRequirement, matchesLabels } from '../../../apiserver/api/selector.ts';
import { refOf } from '../../../apiserver/meta/object-ref.ts';
import { requestsOf } from '../../../cluster/node-load.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn, stringsIn } from '../../../value/json.ts';

export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
export const NODE_AFFINITY = ['spec', 'affinity', 'nodeAffinity', REQUIRED];
export const CORDON = 'node.kubernetes.io/unschedulable';

const OPERATORS: Readonly<Record<string, LabelRequirement['operator']>> = {
  In: 'in',
  NotIn: 'notin',
  Exists: 'exists',
  DoesNotExist: 'absent',
  Gt: 'greater',
  Lt: 'less',
};

/** Whether something that is or may become a Node meets one requirement on its labels. */
export type LabelTest = (requirement: LabelRequirement) => boolean;

export function requirementOf(expression: JsonObject): LabelRequirement {
  const operator = OPERATORS[stringIn(expression, 'operator') ?? ''] ?? 'in';
  return { key: stringIn(expression, 'key') ?? '', operator, values: stringsIn(expression, 'values') };
}

export function labelTestOf(node: JsonObject): LabelTest {
  return (requirement) => matchesLabels([requirement], node);
}

/** `selector` is a required node affinity, of a Pod or a volume. A term that asks for nothing matches no Node. */
export function meetsAffinity(selector: JsonObject | undefined, name: string, test: LabelTest): boolean {
  const fieldTest = labelTestOf({ metadata: { labels: { 'metadata.name': name } } });
  const meets = (term: JsonObject): boolean => {
    const [labels, fields] = [objectsIn(term, 'matchExpressions'), objectsIn(term, 'matchFields')];
    const asks = labels.length + fields.length > 0;
    return asks && labels.map(requirementOf).every(test) && fields.map(requirementOf).every(fieldTest);
  };
  return !selector || objectsIn(selector, 'nodeSelectorTerms').some(meets);
}

export function nodeSelectorOf(pod: JsonObject): LabelRequirement[] {
  const selector = objectIn(pod, 'spec', 'nodeSelector') ?? {};
  return Object.keys(selector).map((key) => ({ key, operator: 'in', values: [stringIn(selector, key) ?? ''] }));
}

export function meetsLabels(pod: JsonObject, name: string, test: LabelTest): boolean {
  return nodeSelectorOf(pod).every(test) && meetsAffinity(objectIn(pod, ...NODE_AFFINITY), name, test);
}

export function hasLabelsFor(pod: JsonObject, node: JsonObject): boolean {
  return meetsLabels(pod, refOf(node).name, labelTestOf(node));
}

/** The keys of the taints that keep the Pod off. `node` may be the template of one. */
export function barringTaints(pod: JsonObject, node: JsonObject): string[] {
  const cordon = getIn(node, 'spec', 'unschedulable') === true ? [{ key: CORDON, effect: 'NoSchedule' }] : [];
  return [...objectsIn(node, 'spec', 'taints'), ...cordon]
    .filter((taint) => taint.effect !== 'PreferNoSchedule' && !isTolerated(taint, pod))
    .map((taint) => stringIn(taint, 'key') ?? '');
}

function isTolerated(taint: JsonObject, pod: JsonObject): boolean {
  const tolerates = ({ key, operator, value, effect }: JsonObject): boolean =>
    (!effect || effect === taint.effect) &&
    (!key || key === taint.key) &&
    ((operator || 'Equal') !== 'Equal' || (value ?? '') === (taint.value ?? ''));
  return objectsIn(pod, 'spec', 'tolerations').some(tolerates) || isToleratedForIt(stringIn(taint, 'key') ?? '', pod);
}

/** A DaemonSet's Pods tolerate a Node's conditions. Most providers let a Pod onto the Nodes with a device that it requests. */
function isToleratedForIt(key: string, pod: JsonObject): boolean {
  const isDaemon = objectsIn(pod, 'metadata', 'ownerReferences').some(({ kind }) => kind === 'DaemonSet');
  return (isDaemon && key.startsWith('node.kubernetes.io/')) || (key.includes('/') && key in requestsOf(pod));
}

export function eligibleNodes(pod: JsonObject, nodes: readonly JsonObject[]): JsonObject[] {
  return nodes.filter((node) => hasLabelsFor(pod, node) && barringTaints(pod, node).length === 0);
}
