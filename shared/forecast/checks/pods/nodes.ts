import { NODE, POD } from '../../../cluster/admission/kinds.ts';
import type { Listed } from '../../../cluster/cluster-reader.ts';
import { loadOf, occupantOf } from '../../../cluster/node-load.ts';
import type { NodeLoad } from '../../../release/live/node-load.ts';
import { keptIn } from '../../../value/grouping.ts';
import type { RehearsedChange } from '../check.ts';
import { type Autoscalers, autoscalersOf } from './autoscalers.ts';
import { podChanges } from './pod-change.ts';
import { Refunds } from './room.ts';

const known = new WeakMap<RehearsedChange, Nodes>();

/** A cluster's Nodes after a change. Each part is read when a check first needs it. */
export class Nodes {
  #listing: Promise<Listed> | undefined;
  #autoscalers: Promise<Autoscalers> | undefined;
  #load: Promise<NodeLoad | undefined> | undefined;
  #refunds: Promise<Refunds> | undefined;

  private constructor(private readonly change: RehearsedChange) {}

  static of(change: RehearsedChange): Nodes {
    return keptIn(known, change, () => new Nodes(change));
  }

  listing(): Promise<Listed> {
    return (this.#listing ??= this.change.after.list(NODE));
  }

  autoscalers(): Promise<Autoscalers> {
    return (this.#autoscalers ??= this.listing().then(({ objects }) => autoscalersOf(this.change, objects)));
  }

  /** Before the change. Undefined if the live data has neither the totals nor Pods. */
  load(): Promise<NodeLoad | undefined> {
    return (this.#load ??= this.#readLoad());
  }

  refunds(): Promise<Refunds> {
    return (this.#refunds ??= this.load().then(async (load) => new Refunds(await podChanges(this.change), load)));
  }

  /** Some of the Pods are enough: those that are missing only leave more room. */
  async #readLoad(): Promise<NodeLoad | undefined> {
    const workloads = (await podChanges(this.change)).flatMap(({ ref, before }) => (before?.running ? ref : []));
    const totals = await this.change.admission.surroundings.cluster.source.nodeLoad?.(workloads);
    if (totals) return totals;
    const { objects, gap } = await this.change.before.list(POD);
    return objects.length > 0 || gap === undefined
      ? loadOf(objects.flatMap((pod) => occupantOf(pod) ?? []))
      : undefined;
  }
}
