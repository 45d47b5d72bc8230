// What keeps the Pods of one workload apart: a required anti-affinity to themselves, or a port on the host.
import { refOf } from '../../../apiserver/meta/object-ref.ts';
import { containersOf } from '../../../cluster/admission/containers.ts';
import { isSelected } from '../../../cluster/admission/matching.ts';
import type { Keys } from '../../../cluster/admission/request.ts';
import { equal, type JsonObject, listIn, objectIn, objectsIn, stringIn, stringsIn } from '../../../value/json.ts';
import { REQUIRED } from './placement.ts';

/** Two Pods cannot be in one domain. */
export interface Exclusion {
  /** Undefined for a Node that is in none, and so takes any number. */
  readonly domainOf: (node: JsonObject) => string | undefined;
  /** Such as `host port 80`. */
  readonly cause: string;
  readonly at: Keys;
}

const ANTI_AFFINITY = ['spec', 'affinity', 'podAntiAffinity', REQUIRED];

/** Those between `pod` and `other`, which may be the same. The scheduler heeds the anti-affinity of both. */
export function exclusionsOf(pod: JsonObject, other: JsonObject): Exclusion[] {
  const terms = [...termsAgainst(other, pod), ...termsAgainst(pod, other)];
  const keys = new Set(terms.map((term) => stringIn(term, 'topologyKey') ?? ''));
  const taken = hostPortsOf(other);
  return [
    ...[...keys].map((key) => ({
      domainOf: (node: JsonObject) => stringIn(node, 'metadata', 'labels', key),
      cause: `required anti-affinity by ${key}`,
      at: ANTI_AFFINITY,
    })),
    ...hostPortsOf(pod)
      .filter(({ port }) => taken.some((each) => clash(port, each.port)))
      .map(({ port, at }) => ({
        domainOf: (node: JsonObject) => refOf(node).name,
        cause: `host port ${Number(port.hostPort)}`,
        at,
      })),
  ];
}

/** `matchLabelKeys` is there to let one revision stand beside another. */
function termsAgainst(target: JsonObject, holder: JsonObject): JsonObject[] {
  return objectsIn(holder, ...ANTI_AFFINITY).filter((term) => {
    const [selector, namespaces] = [objectIn(term, 'labelSelector'), stringsIn(term, 'namespaces')];
    const isHere = term.namespaceSelector
      ? equal(term.namespaceSelector, {})
      : namespaces.length === 0 || namespaces.includes(refOf(target).namespace);
    const isNarrowed =
      listIn(term, 'mismatchLabelKeys').length > 0 || (target !== holder && listIn(term, 'matchLabelKeys').length > 0);
    return selector && isHere && !isNarrowed && isSelected(selector, objectIn(target, 'metadata', 'labels'));
  });
}

function hostPortsOf(pod: JsonObject): { port: JsonObject; at: Keys }[] {
  return containersOf(pod, ['containers']).flatMap(({ container, at }) =>
    objectsIn(container, 'ports').flatMap((port) => (port.hostPort ? { port, at: [...at, 'ports'] } : [])),
  );
}

function clash(a: JsonObject, b: JsonObject): boolean {
  const isEverywhere = [a, b].some(({ hostIP }) => !hostIP || hostIP === '0.0.0.0');
  return a.hostPort === b.hostPort && a.protocol === b.protocol && (isEverywhere || a.hostIP === b.hostIP);
}

/** At most how many Pods fit on these Nodes, where each alone would take `slotsOn` of them. */
export function capacityOf(
  nodes: readonly JsonObject[],
  exclusions: readonly Exclusion[],
  slotsOn: (node: JsonObject) => number,
): number {
  const sum = (some: readonly JsonObject[]): number => some.reduce((total, node) => total + slotsOn(node), 0);
  const open = nodes.filter((node) => slotsOn(node) > 0);
  const under = ({ domainOf }: Exclusion): number =>
    new Set(open.flatMap((node) => domainOf(node) ?? [])).size +
    sum(open.filter((node) => domainOf(node) === undefined));
  return Math.min(sum(open), ...exclusions.map(under));
}
