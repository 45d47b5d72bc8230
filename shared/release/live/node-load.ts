/** By resource: thousandths of a CPU, and whole units of any other. A Pod counts as one of `pods`. */
export type Requests = Readonly<Record<string, number>>;

/** What the Pods on a cluster's Nodes request. It stands in for the Pods, which are many and change all the time. */
export interface NodeLoad {
  /** By Node, then by priority, since a Pod can displace those below its own. */
  readonly requested: Readonly<Record<string, Readonly<Record<string, Requests>>>>;
  /** By a workload's `refKey`, then by Node: how many of its Pods are there. */
  readonly placed: Readonly<Record<string, Readonly<Record<string, number>>>>;
}
