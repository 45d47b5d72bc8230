import { pathOfKeys } from '../../apiserver/merge/place.ts';
import { refOf } from '../../apiserver/meta/object-ref.ts';
import { ApiError, CannotTell, invalid } from '../../apiserver/meta/status.ts';
import type { ResourceType } from '../../apiserver/schema/resource-type.ts';
import { counted } from '../../value/text/wording.ts';
import { equal, getIn, type JsonObject } from '../../value/json.ts';
import { CLAIM, POD, QUOTA } from '../../cluster/admission/kinds.ts';
import { DoubtfulRefusal, mutated, validateApartFromQuota } from '../../cluster/admission/plugins.ts';
import type { Charge } from '../../cluster/admission/quota-usage.ts';
import { type Demand, shortfallOf } from '../../cluster/admission/quotas.ts';
import { AdmissionRefusal, type AdmissionRequest, type Keys, type Remark } from '../../cluster/admission/request.ts';
import { Review, type Surroundings } from '../../cluster/admission/review.ts';
import { serviceAccountUser } from '../../cluster/admission/users.ts';
import { remarkOnWebhooks } from '../../cluster/admission/webhooks.ts';
import { withControllerMarks } from './controller-marks.ts';
import { claimsOf, podOf, type Workload, workloadOf } from './workloads.ts';

/** What a controller does after one write to its workload: the Pods that it creates, and those that it removes. */
export class Rollout {
  readonly review: Review;
  /** Why it cannot finish. */
  refusal: Remark | undefined;
  readonly #request: AdmissionRequest;
  readonly #workload: Workload;
  /** Old Pods: how many run, and how many of those stay. */
  readonly #running: number;
  readonly #kept: number;
  readonly #created: number;
  /** Each is one object, as admission leaves it. */
  #pods: { readonly fresh?: Charge; readonly old?: Charge } = {};
  #claims: Charge[] = [];

  private constructor(request: AdmissionRequest, workload: Workload, surroundings: Surroundings) {
    const { object, old } = request;
    const before = workloadOf(old);
    const replicas = object ? workload.replicas : 0;
    const isReplaced = workload.replaces && !equal(getIn(object, ...workload.at), getIn(old, ...workload.at));
    this.#request = request;
    this.#workload = workload;
    this.#running = before?.running ?? 0;
    this.#kept = isReplaced ? 0 : Math.min(this.#running, replicas);
    // Pods that were missing before the change are not its doing.
    this.#created = isReplaced || replicas > (before?.replicas ?? 0) ? replicas - this.#kept : 0;
    this.review = reviewFor(workload, surroundings);
  }

  /** Undefined if the write neither adds nor removes a Pod. */
  static after(request: AdmissionRequest, surroundings: Surroundings): Rollout | undefined {
    const workload = workloadOf(request.object ?? request.old);
    const rollout = workload && new Rollout(request, workload, surroundings);
    return rollout && (rollout.#created > 0 || rollout.#kept < rollout.#running) ? rollout : undefined;
  }

  /** How many more Pods it ends with. */
  get growth(): number {
    return this.#created + this.#kept - this.#running;
  }

  /** Takes one of its new Pods, and that Pod's claims, through all of admission but the quotas. */
  admit(): void {
    const { ref, object, old } = this.#request;
    // An old Pod matters only for the share that it gives back.
    const hasQuota = this.review.surroundings.objects.list(QUOTA, ref.namespace).length > 0;
    const givesBack = old && hasQuota && this.#kept < this.#running;
    const pod = givesBack
      ? mutatedPod(old, this.#workload, reviewFor(this.#workload, this.review.surroundings))
      : undefined;
    this.#pods = { old: pod };
    if (!object || this.#created === 0) return;
    let at: (keys: Keys) => Keys = () => ['spec', 'volumeClaimTemplates'];
    try {
      this.#claims = this.#newClaims(object).map((claim) => this.#admitted(claim));
      at = (keys) => [...this.#workload.at, ...keys];
      const fresh = this.#admitted(sentPod(object, this.#workload, this.review));
      if (hasQuota) this.#pods = { old: pod, fresh };
      else this.review.seesAll(QUOTA, ref.namespace);
    } catch (thrown) {
      // Some clusters pass every Pod through a webhook, so the doubt is told and the refusal stands.
      const [error, mutations] = thrown instanceof DoubtfulRefusal ? [thrown.refusal, thrown.mutations] : [thrown, []];
      if (!(error instanceof ApiError)) throw error;
      if (error instanceof CannotTell) {
        const message = `The Pods of ${this.#request.ref.name}: ${error.message}.`;
        return this.review.remark({ unchecked: [{ code: 'validation-unknown', message }] });
      }
      // The Pod's name is only a stand-in.
      const why = error.message.replace(/^(?:pods|Pod) "[^"]*" is (?:forbidden|invalid): /, '');
      this.#refuse(why, at(error instanceof AdmissionRefusal ? error.at : []), mutations);
    }
  }

  /** Takes its share of the quotas if it can finish within them, and tells whether it can. */
  claimQuota(): boolean {
    const { fresh, old } = this.#pods;
    const { namespace } = this.#request.ref;
    const claims = this.#claims.map((claim) => ({ ...claim, times: this.#addedOrdinals }));
    for (const demand of [...this.#claimDemands(claims), ...this.#podDemands()]) {
      const shortfall = shortfallOf(demand, this.review);
      if (!shortfall) continue;
      const isOfPod = demand.wanted === fresh;
      const at = shortfall.at
        ? [...this.#workload.at, ...shortfall.at]
        : isOfPod
          ? this.#sizeAt
          : ['spec', 'volumeClaimTemplates'];
      const need =
        this.#running > 0 && this.#workload.unavailable === 0 ? ', and starts each before it stops an old one' : '';
      this.#refuse(
        shortfall.isExcess ? `${shortfall.why}. It needs ${counted(this.#created, 'new Pod')}${need}` : shortfall.why,
        at,
      );
      return false;
    }
    this.refusal = undefined;
    const pods = [...times(fresh, this.#created), ...times(old, this.#kept - this.#running)];
    if (this.#workload.lasts) this.review.surroundings.ledger.add(namespace, [...claims, ...pods]);
    return true;
  }

  get #sizeAt(): Keys {
    const grows = this.growth > 0 && getIn(this.#request.object, 'spec', 'replicas') !== undefined;
    return grows && this.#request.old ? ['spec', 'replicas'] : [...this.#workload.at, 'spec', 'containers'];
  }

  get #addedOrdinals(): number {
    return this.#workload.replicas - (workloadOf(this.#request.old)?.replicas ?? 0);
  }

  /** A claim outlives its Pod, so one that is there already is used again. */
  #newClaims(object: JsonObject): JsonObject[] {
    const claims = this.#addedOrdinals > 0 ? claimsOf(object, this.#workload.replicas - 1) : [];
    return claims.filter((claim) => this.review.get(refOf(claim)) === 'absent');
  }

  #claimDemands(all: readonly Charge[]): Demand[] {
    const { namespace } = this.#request.ref;
    return this.#claims.map((wanted, index) => ({
      namespace,
      wanted,
      alongside: [...all.slice(0, index), ...times(wanted, this.#addedOrdinals - 1)],
    }));
  }

  /**
   * The controller stops old Pods as early as it may, so use peaks as some new Pod starts. Between the first, the last
   * and the turns at which old Pods begin or cease to go, it changes evenly.
   */
  #podDemands(): Demand[] {
    const { fresh, old } = this.#pods;
    if (!fresh) return [];
    const needed = this.#workload.replicas - Math.min(this.#workload.unavailable, this.#workload.replicas);
    const turns = [1, needed - this.#running + 1, needed + 1, this.#created].filter(
      (turn) => turn >= 1 && turn <= this.#created,
    );
    return [...new Set(turns)].map((turn) => {
      const left = Math.max(this.#kept, Math.min(this.#running, needed - (turn - 1)));
      const alongside = [...times(fresh, turn - 1), ...times(old, left - this.#running)];
      return { namespace: this.#request.ref.namespace, wanted: fresh, alongside };
    });
  }

  #admitted(sent: JsonObject): Charge {
    const [ref, type] = [refOf(sent), this.#typeOf(sent.kind === POD.kind ? POD.kind : CLAIM.kind)];
    const object = type.rules.prepare(
      mutated({ type, ref, object: type.rules.decode(sent) }, this.review),
      undefined,
      'main',
    );
    const errors = type.rules.validate(object, undefined, 'main');
    if (errors.length > 0) throw invalid(type, ref.name, errors);
    remarkOnWebhooks({ type, ref, object }, this.review);
    validateApartFromQuota({ type, ref, object }, this.review);
    return { type, object, times: 1 };
  }

  #typeOf(kind: string): ResourceType {
    const type = this.review.surroundings.cluster.kinds.typeOf('v1', { group: '', kind });
    if ('outcome' in type) throw new CannotTell(type.reason);
    return type;
  }

  #refuse(why: string, at: Keys, mutations: readonly string[] = []): void {
    const { type, object = {} } = this.#request;
    const unless = mutations.length > 0 ? `, unless ${mutations.join(' or ')} changes them first` : '';
    const message = `The server accepts this, but refuses its Pods${unless}: ${this.review.rewrites.hiddenIn(why)}.`;
    this.refusal = { warning: { code: 'pods-refused', path: pathOfKeys(object, at, type.schema), message } };
  }
}

/** Of a Pod, which the workload's controller sends. */
export function reviewFor({ controller }: Workload, surroundings: Surroundings): Review {
  return new Review(surroundings, serviceAccountUser('kube-system', controller));
}

/** One of a workload's Pods, with what admission adds to it. An old Pod is taken to have got what it would get today. */
export function mutatedPod(object: JsonObject, workload: Workload, review: Review): Charge | undefined {
  const type = review.surroundings.cluster.kinds.typeOf('v1', POD);
  if ('outcome' in type) return undefined;
  let sent: Charge | undefined;
  try {
    const pod = type.rules.decode(sentPod(object, workload, review));
    sent = { type, object: pod, times: 1 };
    return { ...sent, object: mutated({ type, ref: refOf(pod), object: pod }, review) };
  } catch (error) {
    if (error instanceof ApiError) return sent;
    throw error;
  }
}

/** The same for every check, so that a webhook is asked about it once. */
function sentPod(object: JsonObject, workload: Workload, { surroundings }: Review): JsonObject {
  return withControllerMarks(podOf(object, workload), object, surroundings.now);
}

function times(charge: Charge | undefined, count: number): Charge[] {
  return charge ? [{ ...charge, times: count }] : [];
}
