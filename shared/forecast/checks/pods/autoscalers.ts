// What adds Nodes on demand. One that its provider runs may leave no trace, so a warning about Nodes is never certain.
import type { LabelRequirement } from '../../../apiserver/api/selector.ts';
import { getIn, type JsonObject, objectIn, objectsIn } from '../../../value/json.ts';
import type { RehearsedChange } from '../check.ts';
import { CONFIG_MAP } from '../graph/kinds.ts';
import { barringTaints, labelTestOf, meetsLabels, requirementOf } from './placement.ts';

const NODE_POOL = { group: 'karpenter.sh', kind: 'NodePool' };
const AUTOSCALER_STATUS = { ...CONFIG_MAP, namespace: 'kube-system', name: 'cluster-autoscaler-status' };
/** The labels that a Node gets from its cloud, whatever its pool says. */
const PROVIDED = /^(?:[^/]*\.)?(?:kubernetes\.io|k8s\.io|k8s\.aws|karpenter\.sh|amazonaws\.com|azure\.com)\//;

export interface Autoscalers {
  /** Whether more Nodes like those of today may come. */
  readonly addsNodes: boolean;
  /** Whether a Node may be made for this Pod, however unlike those of today. */
  readonly makesNodeFor: (pod: JsonObject) => boolean;
}

export async function autoscalersOf(
  { graph, after }: RehearsedChange,
  nodes: readonly JsonObject[],
): Promise<Autoscalers> {
  const [pools, status] = await Promise.all([graph.list([NODE_POOL], '', 'after'), after.get(AUTOSCALER_STATUS)]);
  const labelled = (key: string): unknown[] => nodes.flatMap((node) => getIn(node, 'metadata', 'labels', key) ?? []);
  const makesAny =
    labelled('eks.amazonaws.com/compute-type').includes('fargate') ||
    (pools.objects.length === 0 && pools.gap !== undefined && labelled('karpenter.sh/nodepool').length > 0);
  return {
    addsNodes: status.state === 'present',
    makesNodeFor: (pod) => makesAny || pools.objects.some((pool) => mayServe(pool, pod)),
  };
}

function mayServe(pool: JsonObject, pod: JsonObject): boolean {
  const template = objectIn(pool, 'spec', 'template') ?? {};
  const offered = objectsIn(template, 'spec', 'requirements').map(requirementOf);
  const mayMeet = (wanted: LabelRequirement): boolean => {
    const { key } = wanted;
    if (getIn(template, 'metadata', 'labels', key) !== undefined) return labelTestOf(template)(wanted);
    const offer = offered.find((each) => each.key === key);
    if (offer?.operator === 'in')
      return offer.values.some((value) => labelTestOf({ metadata: { labels: { [key]: value } } })(wanted));
    return offer !== undefined || PROVIDED.test(key) || labelTestOf(template)(wanted);
  };
  return meetsLabels(pod, '', mayMeet) && barringTaints(pod, template).length === 0;
}
