// Why no Node could take a Pod even if it were empty.
import { amountsIn, plus, podAmounts } from '../../../cluster/admission/amounts.ts';
import { containersOf } from '../../../cluster/admission/containers.ts';
import type { Keys } from '../../../cluster/admission/request.ts';
import { compareText, getIn, type JsonObject, objectIn } from '../../../value/json.ts';
import { formatQuantity } from '../../../value/quantity.ts';
import { listed } from '../../../value/text/wording.ts';
import {
  barringTaints,
  CORDON,
  eligibleNodes,
  hasLabelsFor,
  labelTestOf,
  NODE_AFFINITY,
  nodeSelectorOf,
} from './placement.ts';
import type { Obstacle } from './pod-change.ts';
import { Room } from './room.ts';

const TAINTS_NAMED = 3;

export function unschedulable(message: string, fix: string, at: Keys): Obstacle {
  return { code: 'unschedulable', certain: false, message, fix, at };
}

/** `volumeNodes`: those of `nodes` that can reach the Pod's volumes. */
export function mismatchOf(
  pod: JsonObject,
  nodes: readonly JsonObject[],
  volumeNodes: readonly JsonObject[],
): Obstacle | undefined {
  const waits = 'so they stay Pending once this is deployed';
  const labelled = nodes.filter((node) => hasLabelsFor(pod, node));
  if (labelled.length === 0) {
    const selector = nodeSelectorOf(pod);
    const isByAffinity = nodes.some((node) => selector.every(labelTestOf(node)));
    const labels = selector.map(({ key, values }) => `${key}=${values.join()}`).join(', ');
    const need = isByAffinity ? 'that meets their required node affinity' : `labelled ${labels}`;
    const fix = `Correct the ${isByAffinity ? 'affinity' : 'nodeSelector'}, or add such a Node first.`;
    const at = isByAffinity ? NODE_AFFINITY : ['spec', 'nodeSelector'];
    return unschedulable(`Its new Pods need a Node ${need}, and there is none, ${waits}.`, fix, at);
  }
  if (eligibleNodes(pod, labelled).length === 0) {
    const keys = [...new Set(labelled.flatMap((node) => barringTaints(pod, node)))].sort(compareText);
    const isCordoned = keys.every((key) => key === CORDON);
    const why = isCordoned ? 'is cordoned' : `has a taint that they do not tolerate (${listed(keys, TAINTS_NAMED)})`;
    const fix = isCordoned ? 'Uncordon one first.' : 'Add the toleration, or select other Nodes.';
    return unschedulable(`Every Node that its new Pods may use ${why}, ${waits}.`, fix, ['spec', 'tolerations']);
  }
  const eligible = eligibleNodes(pod, volumeNodes);
  if (eligible.length === 0) {
    const message = `No Node that its new Pods may use can reach their volumes, ${waits}.`;
    return unschedulable(message, "Select Nodes that the volumes' node affinity allows.", ['spec', 'volumes']);
  }
  const room = new Room(pod);
  const fits = (resources?: string[]): boolean => eligible.some((node) => room.slotsOn(node, resources) > 0);
  if (fits()) return undefined;
  const { words, at } = lackOf(pod, room, fits);
  const message = `Its new Pods each need ${words}, and no Node that they may use is that large, ${waits}.`;
  return unschedulable(message, 'Check the unit and lower the request, or add a larger Node first.', at);
}

/** Names the requests that are too much each by itself or, if there is none, all of them. */
export function lackOf(
  pod: JsonObject,
  room: Room,
  suffices: (resources: string[]) => boolean,
): { words: string; at: Keys } {
  const all = Object.keys(room.requests);
  const alone = all.filter((resource) => !suffices([resource]));
  const lacking = alone.length > 0 ? alone : all.filter((resource) => resource !== 'pods');
  const spec = objectIn(pod, 'spec');
  const amounts = plus(podAmounts(spec, 'requests'), amountsIn(spec, 'overhead'));
  const words = lacking.map((resource) => {
    const amount = amounts.get(resource);
    return amount ? `${formatQuantity(amount)} of ${resource}` : "a place within a Node's limit of Pods";
  });
  const [first = ''] = lacking;
  const [asker, another] = containersOf(pod).filter(({ container }) =>
    getIn(container, 'resources', 'requests', first),
  );
  const at = asker && !another ? [...asker.at, 'resources', 'requests', first] : ['spec', 'containers'];
  return { words: words.join(' and '), at };
}
