// Admission has three parts. Its plug-ins run inside each request (plugins.ts), and read the objects that decide as they
// need them. A write that passed is then recorded, which charges quotas and names what only the server can answer. After
// the last write, the Pods of each changed workload take the same way, since controllers go on trying until then.
import type { Cluster } from '../cluster.ts';
import { CRD, type ObjectRef, refKey } from '../../apiserver/meta/object-ref.ts';
import type { Unchecked } from '../../release/report/report.ts';
import type { ResourceType } from '../../apiserver/schema/resource-type.ts';
import { Budget } from '../../value/budget.ts';
import { compareText, type JsonObject } from '../../value/json.ts';
import { whenReady } from '../../value/on-demand.ts';
import { remarksOnConversion } from './conversion.ts';
import { DecidingObjects } from './deciding-objects.ts';
import { LIMIT_RANGE, PRIORITY_CLASS, QUOTA } from './kinds.ts';
import { UnverifiedNamespaces } from './namespaces.ts';
import { Passage, type Sender } from './plugins.ts';
import { QuotaLedger } from './quota-ledger.ts';
import { chargesOf } from './quotas.ts';
import type { AdmissionRequest, Remark } from './request.ts';
import type { Review, Surroundings } from './review.ts';
import { Rollout } from './rollout.ts';
import { remarkOnWebhooks } from './webhooks.ts';
import { CEL, hasRules } from '../../apiserver/cel/load.ts';

/** What stands between a request and storage in one cluster, and depends on more than the object. */
export class Admission {
  readonly #surroundings: Surroundings;
  readonly #namespaces: UnverifiedNamespaces;
  readonly #rollouts = new Map<string, Rollout>();
  readonly #gaps = new Map<string, string>();

  constructor(cluster: Cluster) {
    const { minor } = cluster.kinds.server.builtIn;
    this.#surroundings = { cluster, objects: new DecidingObjects(cluster), ledger: new QuotaLedger(), minor };
    this.#namespaces = new UnverifiedNamespaces(cluster);
  }

  /** Loads what nearly every write will ask for, and CEL if one of these manifests is a CRD with rules. */
  async prepare(manifests: readonly JsonObject[]): Promise<void> {
    const needsCel = manifests.some((manifest) => manifest.kind === CRD.kind && hasRules(manifest.spec));
    await Promise.all([this.#surroundings.objects.prepare(), needsCel && whenReady(() => CEL.require())]);
  }

  passage(type: ResourceType, ref: ObjectRef, sender: Sender = {}): Passage {
    return new Passage({ type, ref }, sender, this.#surroundings);
  }

  /** Takes note of a write that has passed, and says what else would see it. */
  async record(request: AdmissionRequest, { review }: Passage, budget = new Budget()): Promise<Remark[]> {
    if (request.ref.namespace) this.#surroundings.ledger.add(request.ref.namespace, chargesOf(request));
    const rollout = Rollout.after(request, this.#surroundings);
    if (rollout) this.#rollouts.set(refKey(request.ref), rollout);
    await whenReady(() => budget.run(() => remarkOnWebhooks(request, review)));
    return [
      ...this.#remarksOf(review),
      ...remarksOnConversion(request),
      ...(await this.#namespaces.remarksOn(request)),
    ];
  }

  /** What becomes of the Pods of the recorded workloads, by the workloads' keys. Ask after the last write. */
  async rollouts(budget: Budget): Promise<Map<string, Remark[]>> {
    const all = [...this.#rollouts.values()];
    if (all.length > 0) this.#surroundings.objects.expect([LIMIT_RANGE, PRIORITY_CLASS, QUOTA]);
    for (const rollout of all) await whenReady(() => budget.run(() => rollout.admit()));
    // One that waits for quota gets it when another shrinks.
    let waiting = all.filter(({ refusal }) => !refusal).sort((a, b) => Math.sign(a.growth) - Math.sign(b.growth));
    for (let before = Infinity; waiting.length < before; ) {
      before = waiting.length;
      const left: Rollout[] = [];
      for (const rollout of waiting) if (!(await whenReady(() => rollout.claimQuota()))) left.push(rollout);
      waiting = left;
    }
    return new Map(
      [...this.#rollouts].map(([key, { refusal, review }]) => [
        key,
        [refusal ?? {}, ...this.#remarksOf(review).map(({ unchecked }) => ({ unchecked }))],
      ]),
    );
  }

  /** The kinds of deciding object that may be hidden. It says nothing of whether any exists. Ask last. */
  get unchecked(): Unchecked[] {
    const gaps = [...this.#gaps].sort(([a], [b]) => compareText(a, b));
    if (!gaps[0]) return [];
    const kinds = gaps.map(([kind]) => kind).join(', ');
    const message = `Objects that decide admission may be missing from the live data (${kinds}): ${gaps[0][1]}.`;
    return [{ code: 'admission-hidden', message }];
  }

  #remarksOf({ gaps, remarks }: Review): Remark[] {
    for (const [kind, reason] of gaps) this.#gaps.set(kind, reason);
    return remarks;
  }
}
