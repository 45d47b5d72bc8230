// Budgets under which a Pod can never be evicted. That stops the drain of its Node, and some teams want just that.
import { describeRef, refKey, refOf, sameKind } from '../../../apiserver/meta/object-ref.ts';
import { isSelected } from '../../../cluster/admission/matching.ts';
import type { Moment } from '../../../cluster/cluster-reader.ts';
import { groupedBy } from '../../../value/grouping.ts';
import { compareText, equal, getIn, type JsonObject, objectIn, withIn } from '../../../value/json.ts';
import type { CheckFinding, RehearsedChange } from '../check.ts';
import { findingOn } from '../consequence.ts';
import type { Edit, Graph } from '../graph/graph.ts';
import { ARGO_ROLLOUT, AUTOSCALER, DEPLOYMENT, STATEFUL_SET } from '../graph/kinds.ts';
import { share, workloadOf } from '../workloads.ts';

const BUDGET = { group: 'policy', kind: 'PodDisruptionBudget' };
const GUARDED = [DEPLOYMENT, STATEFUL_SET, ARGO_ROLLOUT];

interface Deadlock {
  /** The same before and after, if it is the same trouble. */
  readonly key: string;
  /** The budgets, then the workloads. */
  readonly parties: readonly JsonObject[];
  readonly message: string;
  readonly fix: string;
}

export async function checkDisruptionBudgets({ graph }: RehearsedChange): Promise<CheckFinding[]> {
  const budgets = graph.edits.filter(
    ({ ref, before, after }) => sameKind(ref, BUDGET) && after && !equal(after.spec, before?.spec),
  );
  const workloads = graph.edits.filter(
    ({ ref, before, after }) =>
      GUARDED.some((kind) => sameKind(ref, kind)) &&
      after &&
      (replicasOf(after) !== replicasOf(before) || !equal(labelsOf(after), labelsOf(before))),
  );
  const byNamespace = groupedBy([...budgets, ...workloads], ({ ref }) => ref.namespace);
  return (await Promise.all([...byNamespace].map(([namespace, edits]) => findingsIn(namespace, edits, graph)))).flat();
}

async function findingsIn(namespace: string, edits: readonly Edit[], graph: Graph): Promise<CheckFinding[]> {
  if (!edits.some(({ ref }) => sameKind(ref, BUDGET))) {
    // Other workloads only add Pods to a budget, so they need no reading unless these alone are in trouble.
    const { objects: budgets } = await graph.list([BUDGET], namespace, 'after');
    if (
      deadlocksOf(
        budgets,
        edits.flatMap(({ after }) => (after ? [after] : [])),
      ).length === 0
    )
      return [];
  }
  const [before, after] = await Promise.all([
    deadlocksIn(namespace, graph, 'before'),
    deadlocksIn(namespace, graph, 'after'),
  ]);
  return after.flatMap(({ key, parties, message, fix }) => {
    const cause = edits.find(({ ref }) => parties.some((party) => refKey(refOf(party)) === refKey(ref)));
    const isNew = cause && !before.some((old) => old.key === key);
    return isNew ? findingOn(cause, { code: 'rollout-stuck', certain: false, message, fix }) : [];
  });
}

async function deadlocksIn(namespace: string, graph: Graph, moment: Moment): Promise<Deadlock[]> {
  const [budgets = [], autoscalers = [], workloads = []] = await Promise.all(
    [[BUDGET], [AUTOSCALER], GUARDED].map(async (kinds) => (await graph.list(kinds, namespace, moment)).objects),
  );
  return deadlocksOf(
    budgets,
    workloads.map((workload) => atItsLeast(workload, autoscalers)),
  );
}

/** A workload that leaves its count to an autoscaler starts with one replica, and does not stay there. */
function atItsLeast(workload: JsonObject, autoscalers: readonly JsonObject[]): JsonObject {
  const { kind, name } = refOf(workload);
  const scaler = autoscalers.find((each) => {
    const target = objectIn(each, 'spec', 'scaleTargetRef');
    return target?.kind === kind && target.name === name;
  });
  const least = Number(getIn(scaler, 'spec', 'minReplicas') ?? 0);
  const replicas = replicasOf(workload);
  return replicas > 0 && least > replicas ? withIn(workload, ['spec', 'replicas'], least) : workload;
}

function deadlocksOf(budgets: readonly JsonObject[], all: readonly JsonObject[]): Deadlock[] {
  const workloads = all.filter((workload) => replicasOf(workload) > 0);
  const names = (some: readonly JsonObject[]): string[] => some.map((each) => refOf(each).name).sort(compareText);
  const tight = budgets.flatMap((budget): Deadlock[] => {
    const guarded = workloads.filter((workload) => guards(budget, workload));
    const [first] = guarded;
    const pods = guarded.reduce((sum, workload) => sum + replicasOf(workload), 0);
    if (!first || allowsEviction(budget, pods)) return [];
    const message = `${describeRef(refOf(budget))} lets no Pod of ${describeRef(refOf(first))} be evicted, so the next drain of one of their Nodes never ends.`;
    const fix = 'Set maxUnavailable to 1 in the budget, or run more replicas than it keeps available.';
    return [{ key: refOf(budget).name, parties: [budget, ...guarded], message, fix }];
  });
  const doubled = workloads.flatMap((workload): Deadlock[] => {
    const guarding = budgets.filter((budget) => guards(budget, workload));
    if (guarding.length < 2) return [];
    const message = `The Pods of ${describeRef(refOf(workload))} have more than one disruption budget (${names(guarding).join(', ')}), so evicting one fails, and the next drain of its Node with it.`;
    const fix = 'Leave them one budget, or narrow the selectors.';
    return [{ key: refKey(refOf(workload)), parties: [...guarding, workload], message, fix }];
  });
  return [...tight, ...doubled];
}

/** Both percentages round up. */
function allowsEviction(budget: JsonObject, pods: number): boolean {
  const { maxUnavailable, minAvailable } = objectIn(budget, 'spec') ?? {};
  if (maxUnavailable !== undefined) return share(maxUnavailable, pods, Math.ceil) > 0;
  return share(minAvailable, pods, Math.ceil) < pods;
}

function guards(budget: JsonObject, workload: JsonObject): boolean {
  const selector = objectIn(budget, 'spec', 'selector');
  return selector !== undefined && isSelected(selector, labelsOf(workload));
}

function replicasOf(workload: JsonObject | undefined): number {
  return workloadOf(workload)?.replicas ?? 0;
}

/** A Rollout that borrows its template has at least the labels that it selects. */
function labelsOf(workload: JsonObject | undefined): JsonObject | undefined {
  return (
    objectIn(workload, 'spec', 'template', 'metadata', 'labels') ??
    objectIn(workload, 'spec', 'selector', 'matchLabels')
  );
}
