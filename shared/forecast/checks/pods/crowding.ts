// Why Nodes that could each take a Pod cannot take as many as a rollout needs.
import { refOf } from '../../../apiserver/meta/object-ref.ts';
import { priorityOf } from '../../../cluster/node-load.ts';
import { type JsonObject, own } from '../../../value/json.ts';
import { counted } from '../../../value/text/wording.ts';
import { capacityOf, type Exclusion, exclusionsOf } from './exclusions.ts';
import { lackOf, unschedulable } from './mismatch.ts';
import { eligibleNodes } from './placement.ts';
import { type Launch, type Obstacle, type Side, surgeOf } from './pod-change.ts';
import { placedOf, type Refunds, Room } from './room.ts';

export const MAKE_ROOM = 'Lower the request, or make room or add a Node first.';

/** One launch on the Nodes that can reach its volumes, beside all else that the change does to Pods. */
export class Crowding {
  readonly eligible: readonly JsonObject[];

  constructor(
    readonly launch: Launch,
    private readonly nodes: readonly JsonObject[],
    private readonly refunds: Refunds,
  ) {
    this.eligible = eligibleNodes(launch.after.pod, nodes);
  }

  /** Once the old Pods are gone. Replicas that had no place before are not the change's doing. */
  atTheEnd(): Obstacle | undefined {
    const { before, after } = this.launch;
    const room = this.#room(after, 'gone');
    const missing = after.replicas - this.#capacity(after, room);
    if (missing <= 0) return undefined;
    const missedBefore = before ? before.replicas - this.#capacity(before, this.#room(before, 'gone')) : 0;
    if (missing <= missedBefore) return undefined;
    const exclusion = exclusionsOf(after.pod, after.pod).find(
      (each) => capacityOf(this.eligible, [each], () => Infinity) < after.replicas,
    );
    if (exclusion) {
      const message = `It needs ${after.replicas} Pods that their ${exclusion.cause} keeps apart, and there are too few Nodes for that, so some stay Pending once this is deployed.`;
      return unschedulable(message, 'Run fewer replicas, let them share Nodes, or add Nodes first.', exclusion.at);
    }
    const { words, at } = lackOf(after.pod, room, (some) => this.#capacity(after, room, some) >= after.replicas);
    const who = after.replicas === 1 ? 'it stays' : 'not all of them get a Node, and the rest stay';
    const message = `It needs ${counted(after.replicas, 'Pod')} with ${words}, and the Nodes have too little free, so ${who} Pending once this is deployed.`;
    return unschedulable(message, MAKE_ROOM, at);
  }

  /** While all the old Pods still run. */
  atTheStart(): Obstacle | undefined {
    const { before, after } = this.launch;
    const surge = surgeOf(this.launch);
    // A Pod of a higher priority displaces the old ones.
    if (!before || surge === 0 || priorityOf(after.pod) > priorityOf(before.pod)) return undefined;
    const starts = `The rollout starts ${counted(surge, 'new Pod')} before it stops an old one`;
    const stopFirst = after.keepsOld ? 'Use a strategy that stops old Pods first' : 'Set maxUnavailable to 1';
    let open = this.eligible;
    for (const exclusion of exclusionsOf(after.pod, before.pod)) {
      const taken = this.#takenDomains(before, exclusion);
      open = open.filter((node) => !taken.has(exclusion.domainOf(node)));
      if (capacityOf(open, exclusionsOf(after.pod, after.pod), () => Infinity) >= surge) continue;
      const message = `${starts}, and their ${exclusion.cause} leaves no Node for that, so it waits for ever.`;
      return {
        code: 'rollout-stuck',
        certain: false,
        message,
        fix: `${stopFirst}, or add a Node first.`,
        at: exclusion.at,
      };
    }
    const room = this.#room(after, 'running');
    const suffices = (some?: string[]): boolean => capacityOf(open, [], (node) => room.slotsOn(node, some)) >= surge;
    if (suffices()) return undefined;
    const { words, at } = lackOf(after.pod, room, suffices);
    const message = `${starts}, and the Nodes have too little free for ${words}, so it waits for ever.`;
    return unschedulable(message, `${stopFirst}, or make room first.`, at);
  }

  /** A DaemonSet needs room on each Node, and another Node is of no help. */
  onEachNode(): Obstacle | undefined {
    const { before, after } = this.launch;
    const [room, old] = [
      this.#room(after, surgeOf(this.launch) ? 'running' : 'gone'),
      before && this.#room(before, 'gone'),
    ];
    const wasFull = new Set(before && eligibleNodes(before.pod, this.nodes).filter((node) => old?.slotsOn(node) === 0));
    const suffices = (some?: string[]): boolean =>
      this.eligible.every((node) => wasFull.has(node) || room.slotsOn(node, some) > 0);
    if (suffices()) return undefined;
    const { words, at } = lackOf(after.pod, room, suffices);
    const message = `Its new Pods need ${words} on each Node, and some have too little free, so the Pods for those stay Pending once this is deployed.`;
    return unschedulable(message, 'Lower the request, or give it a priority class that displaces other Pods.', at);
  }

  #room({ pod }: Side, oldPods: 'running' | 'gone'): Room {
    return new Room(pod, this.refunds.load, this.refunds.for(this.launch, oldPods));
  }

  /** Pods that stay may be on Nodes that take no new ones, as when those are cordoned. */
  #capacity({ pod }: Side, room: Room, resources?: string[]): number {
    const eligible = pod === this.launch.after.pod ? this.eligible : eligibleNodes(pod, this.nodes);
    const names = new Set(eligible.map((node) => refOf(node).name));
    const staying =
      this.launch.isReplaced && pod === this.launch.after.pod ? {} : placedOf(this.launch, this.refunds.load);
    const elsewhere = Object.entries(staying).reduce((sum, [name, count]) => sum + (names.has(name) ? 0 : count), 0);
    return elsewhere + capacityOf(eligible, exclusionsOf(pod, pod), (node) => room.slotsOn(node, resources));
  }

  /** Where it is not known where the old Pods are, those that keep apart and are as many as the domains fill them all. */
  #takenDomains({ pod, running }: Side, exclusion: Exclusion): Set<string | undefined> {
    const domainsOf = (some: readonly JsonObject[]): Set<string> =>
      new Set(some.flatMap((node) => exclusion.domainOf(node) ?? []));
    const placed = placedOf(this.launch, this.refunds.load);
    if (Object.keys(placed).length > 0) return domainsOf(this.nodes.filter((node) => own(placed, refOf(node).name)));
    const eligible = eligibleNodes(pod, this.nodes);
    const keptApart = exclusionsOf(pod, pod).some(({ cause }) => cause === exclusion.cause);
    return keptApart && capacityOf(eligible, [exclusion], () => Infinity) <= running ? domainsOf(eligible) : new Set();
  }
}
