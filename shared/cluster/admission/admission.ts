// Admission has two parts. Its plug-ins run inside each request (plugins.ts), and read the objects that decide as they
// need them. A write that passed is then recorded, which charges quotas and names what only the server can answer.
import type { Cluster } from '../cluster.ts';
import type { ObjectRef } from '../../apiserver/meta/object-ref.ts';
import type { Unchecked } from '../../release/report/report.ts';
import type { ResourceType } from '../../apiserver/schema/resource-type.ts';
import { Budget } from '../../value/budget.ts';
import { compareText } from '../../value/json.ts';
import { whenReady } from '../../value/on-demand.ts';
import { Questions } from './asking/questions.ts';
import { remarkOnConversion, withConversion } from './conversion.ts';
import { ClusterReader } from '../cluster-reader.ts';
import { ALWAYS_LISTED } from './kinds.ts';
import { UnverifiedNamespaces } from './namespaces.ts';
import { AdmissionChain, type Sender } from './plugins.ts';
import { QuotaLedger } from './quota-ledger.ts';
import { chargesOf } from './quotas.ts';
import type { AdmissionRequest, Remark } from './request.ts';
import type { Review, Surroundings } from './review.ts';
import { remarkOnWebhooks } from './webhooks.ts';

/** What stands between a request and storage in one cluster, and depends on more than the object. */
export class Admission {
  readonly surroundings: Surroundings;
  readonly #namespaces: UnverifiedNamespaces;
  readonly #gaps = new Map<string, string>();

  constructor(cluster: Cluster, now: string) {
    const { minor } = cluster.kinds.server.builtIn;
    const { askWebhooks } = cluster.source;
    const questions = askWebhooks && new Questions(askWebhooks);
    this.surroundings = {
      cluster,
      objects: new ClusterReader(cluster),
      ledger: new QuotaLedger(),
      minor,
      now,
      questions,
    };
    this.#namespaces = new UnverifiedNamespaces(cluster);
  }

  /** Lists what nearly every write will ask for. */
  async prepare(): Promise<void> {
    const { objects } = this.surroundings;
    objects.expect(ALWAYS_LISTED);
    await whenReady(() => ALWAYS_LISTED.map((kind) => objects.list(kind)));
  }

  /** The type as this cluster can convert it. */
  converting(type: ResourceType): ResourceType {
    return withConversion(type, this.surroundings.questions);
  }

  chainFor(type: ResourceType, ref: ObjectRef, sender: Sender = {}): AdmissionChain {
    return new AdmissionChain({ type, ref }, sender, this.surroundings);
  }

  /** Takes note of a write that has passed, and says what else would see it. */
  async record(request: AdmissionRequest, { review }: AdmissionChain, budget = new Budget()): Promise<Remark[]> {
    if (request.ref.namespace) this.surroundings.ledger.add(request.ref.namespace, chargesOf(request));
    await whenReady(() => budget.run(() => remarkOnWebhooks(request, review)));
    remarkOnConversion(request, review);
    return [...this.remarksOf(review), ...(await this.#namespaces.remarksOn(request))];
  }

  /** The kinds of deciding object that may be hidden. It says nothing of whether any exists. Ask last. */
  get unchecked(): Unchecked[] {
    const gaps = [...this.#gaps].sort(([a], [b]) => compareText(a, b));
    if (!gaps[0]) return [];
    const kinds = gaps.map(([kind]) => kind).join(', ');
    const message = `Objects that decide admission may be missing from the live data (${kinds}): ${gaps[0][1]}.`;
    return [{ code: 'admission-hidden', message }];
  }

  /** What a finished review has to say. The kinds that it could not see go into `unchecked`. */
  remarksOf({ gaps, remarks }: Review): Remark[] {
    for (const [kind, reason] of gaps) this.#gaps.set(kind, reason);
    return remarks;
  }
}
