// A Pod that any policy selects for ingress gets only the traffic that one of those policies allows.
import { describeRef, type GroupKind, refKey, refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import { SERVICE } from '../../cluster/admission/kinds.ts';
import { isSelected } from '../../cluster/admission/matching.ts';
import type { Moment } from '../../cluster/cluster-reader.ts';
import { groupedBy } from '../../value/grouping.ts';
import { equal, isEmpty, type JsonObject, listIn, objectIn, objectsIn, stringIn } from '../../value/json.ts';
import type { CheckFinding, RehearsedChange } from './check.ts';
import { findingOn, unreadOn } from './consequence.ts';
import type { Edit, Graph } from './graph/graph.ts';
import { INGRESS, ROUTES } from './graph/kinds.ts';
import { referencesTo } from './graph/references.ts';
import { type PodTemplate, templateOf } from './graph/templates.ts';

const NETWORK_POLICY: GroupKind = { group: 'networking.k8s.io', kind: 'NetworkPolicy' };
const ENTRANCES = [INGRESS, ...ROUTES];
/** These can allow what a NetworkPolicy does not. */
const OTHER_POLICIES: readonly GroupKind[] = [
  { group: 'cilium.io', kind: 'CiliumNetworkPolicy' },
  { group: 'crd.projectcalico.org', kind: 'NetworkPolicy' },
];

/** An exposed Service that nothing from outside reaches. */
interface Blocked {
  readonly service: JsonObject;
  readonly pods: readonly PodTemplate[];
  readonly policies: readonly JsonObject[];
  /** The Ingresses and routes that lead to it. */
  readonly entrances: readonly JsonObject[];
}

/** Warns where NetworkPolicies come to shut all outside traffic out of an exposed Service. */
export async function checkBlockedTraffic({ graph }: RehearsedChange): Promise<CheckFinding[]> {
  const byNamespace = groupedBy(graph.edits.filter(bearsOnTraffic), ({ ref }) => ref.namespace);
  const findings = [...byNamespace].map(async ([namespace, edits]) => {
    const { objects: policies, gap } = await graph.list([NETWORK_POLICY], namespace, 'after');
    const now = policies.length > 0 ? await blockedIn(namespace, 'after', graph) : [];
    if (now.length === 0 || (await graph.list(OTHER_POLICIES, namespace, 'after')).objects.length > 0) return [];
    const old = new Set((await blockedIn(namespace, 'before', graph)).map(({ service }) => refOf(service).name));
    const cutOff = now.filter(({ service }) => !old.has(refOf(service).name));
    return cutOff.flatMap((blocked) => warningOf(blocked, edits, gap));
  });
  return (await Promise.all(findings)).flat();
}

function bearsOnTraffic({ ref, before, after }: Edit): boolean {
  if ([NETWORK_POLICY, SERVICE, ...ENTRANCES].some((kind) => sameKind(ref, kind)))
    return !equal(before?.spec, after?.spec);
  const [was, is] = [before && templateOf(before), after && templateOf(after)];
  return is !== undefined && !(was && equal(was.labels, is.labels) && equal(portsOf(was), portsOf(is)));
}

async function blockedIn(namespace: string, moment: Moment, graph: Graph): Promise<Blocked[]> {
  const [{ objects: all }, { objects: services }, { templates }, { references }] = await Promise.all([
    graph.list([NETWORK_POLICY], namespace, moment),
    graph.list([SERVICE], namespace, moment),
    graph.templates(namespace, moment),
    graph.referencesIn(ENTRANCES, namespace, moment),
  ]);
  const policies = all.filter((policy) => listIn(policy, 'spec', 'policyTypes').includes('Ingress'));
  const running = templates.filter(({ isIdle }) => !isIdle);
  const published = services.filter(isPublished);
  const usesHost = running.some(
    (each) => each.spec.hostNetwork === true || portsOf(each).some(({ hostPort }) => hostPort),
  );
  return services.flatMap((service) => {
    const selector = objectIn(service, 'spec', 'selector') ?? {};
    const pods = isEmpty(selector) ? [] : running.filter(({ labels }) => isSelected({ matchLabels: selector }, labels));
    const entrances = referencesTo(refOf(service), references).map(({ from }) => from);
    if (pods.length === 0 || (!isPublished(service) && entrances.length === 0)) return [];
    // An Ingress's or a route's traffic comes from a controller's Pods. They may be in any namespace, or in one like this.
    const mayHoldController = usesHost || published.some((other) => other !== service);
    const isOutside = (peer: JsonObject): boolean =>
      Boolean(peer.ipBlock) || (entrances.length > 0 && (Boolean(peer.namespaceSelector) || mayHoldController));
    const isReached = (pod: PodTemplate): boolean => {
      const own = policies.filter((policy) => selects(policy, pod));
      const rules = own.flatMap((policy) => objectsIn(policy, 'spec', 'ingress'));
      const admits = (rule: JsonObject): boolean =>
        (listIn(rule, 'from').length === 0 || objectsIn(rule, 'from').some(isOutside)) && opensPort(rule, service, pod);
      return pod.spec.hostNetwork === true || own.length === 0 || rules.some(admits);
    };
    if (pods.some(isReached)) return [];
    return {
      service,
      pods,
      entrances,
      policies: policies.filter((policy) => pods.some((pod) => selects(policy, pod))),
    };
  });
}

function isPublished(service: JsonObject): boolean {
  const type = stringIn(service, 'spec', 'type');
  return type === 'LoadBalancer' || type === 'NodePort' || listIn(service, 'spec', 'externalIPs').length > 0;
}

function selects(policy: JsonObject | undefined, { labels }: PodTemplate): boolean {
  return policy !== undefined && isSelected(objectIn(policy, 'spec', 'podSelector'), labels);
}

function portsOf({ spec }: PodTemplate): JsonObject[] {
  return [...objectsIn(spec, 'initContainers'), ...objectsIn(spec, 'containers')].flatMap((each) =>
    objectsIn(each, 'ports'),
  );
}

/** A policy's ports are the Pod's, and not the Service's. */
function opensPort(rule: JsonObject, service: JsonObject, pod: PodTemplate): boolean {
  const numberOf = (port: unknown): number =>
    Number(typeof port === 'string' ? portsOf(pod).find(({ name }) => name === port)?.containerPort : port);
  const opens = ({ port, endPort, protocol = 'TCP' }: JsonObject, served: JsonObject): boolean => {
    const target = numberOf(served.targetPort ?? served.port);
    // A name that no container has may be that of a container which a webhook adds.
    const isWithin = !port || Number.isNaN(target) || (target >= numberOf(port) && target <= numberOf(endPort ?? port));
    return protocol === (served.protocol ?? 'TCP') && isWithin;
  };
  const open = objectsIn(rule, 'ports');
  return (
    open.length === 0 || open.some((each) => objectsIn(service, 'spec', 'ports').some((served) => opens(each, served)))
  );
}

function warningOf(
  { service, pods, policies, entrances }: Blocked,
  edits: readonly Edit[],
  gap?: string,
): CheckFinding[] {
  const involved = new Set(
    [service, ...entrances, ...pods.map(({ holder }) => holder)].map((each) => refKey(refOf(each))),
  );
  const isOwnPolicy = ({ ref, before, after }: Edit): boolean =>
    sameKind(ref, NETWORK_POLICY) && pods.some((pod) => selects(before, pod) || selects(after, pod));
  const cause = edits.find(isOwnPolicy) ?? edits.find(({ ref }) => involved.has(refKey(ref)));
  if (!cause) return [];
  if (gap !== undefined) {
    const message = `Whether any NetworkPolicy still lets outside traffic reach ${describeRef(refOf(service))}: ${gap}.`;
    return [unreadOn(cause, message, 'object-skipped')];
  }
  const [entrance] = entrances;
  const way = entrance ? `by ${describeRef(refOf(entrance))}` : 'outside the cluster';
  const message =
    `${describeRef(refOf(service))} is exposed ${way}, but ` +
    `${describeRef(refOf(policies[0] ?? {}))} isolates its Pods and no policy lets outside traffic in, so it is cut off at once.`;
  const fix = entrance
    ? "Allow ingress to its Pods' port from the namespace of the ingress controller or gateway."
    : "Allow ingress to its Pods' port from an ipBlock, such as 0.0.0.0/0.";
  // The network plug-in may not enforce policies, or may have some of its own for the whole cluster.
  return [findingOn(cause, { code: 'traffic-blocked', certain: false, message, fix })];
}
