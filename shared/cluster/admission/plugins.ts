// The server's admission chain, in its order. A plug-in refuses by throwing an AdmissionRefusal.
import { CannotTell, type FieldError } from '../../apiserver/meta/status.ts';
import type { Admit, Sending, Verb } from '../../apiserver/meta/write-request.ts';
import type { Identity } from '../../release/options.ts';
import { equal, type JsonObject } from '../../value/json.ts';
import { checkAddresses } from './addresses.ts';
import { checkDeletionWebhooks, checkWebhooks, mutatedByWebhooks } from './asking/dispatch.ts';
import { checkDefaultPriority, checkExpansion, withPriority, withRuntimeClass, withStorageClass } from './classes.ts';
import { checkConversion } from './conversion.ts';
import { expressionErrors } from './expressions.ts';
import { checkLimitRanges, withDefaultResources } from './limit-ranges.ts';
import { checkNamespace } from './namespaces.ts';
import { checkPodSecurity } from './pod-security.ts';
import { checkPolicies } from './policies.ts';
import { checkQuotas } from './quotas.ts';
import { authorize, checkEscalation } from './rbac.ts';
import { AdmissionRefusal, type AdmissionRequest, type Write } from './request.ts';
import { Review, type Surroundings } from './review.ts';
import { userOf } from './users.ts';
import { unevaluatedMutations } from './webhooks.ts';

const RBAC_VERBS = { apply: 'patch', patch: 'patch', create: 'create', replace: 'update', delete: 'delete' } as const;
const MUTATING = [withDefaultResources, withPriority, withStorageClass, withRuntimeClass];
const VALIDATING = [
  checkAddresses,
  afterMutations(checkLimitRanges),
  afterMutations(checkPodSecurity),
  checkDefaultPriority,
  checkExpansion,
  afterMutations(checkPolicies),
  afterMutations(checkWebhooks),
  checkConversion,
];

/** A refusal that a mutation which is not evaluated could prevent. */
export class DoubtfulRefusal extends CannotTell {
  constructor(
    readonly refusal: AdmissionRefusal,
    readonly mutations: readonly string[],
  ) {
    super(
      `it is refused, unless ${mutations.join(' or ')} changes it first, which cannot be forecast: ${refusal.message}`,
    );
  }
}

type Validator = (write: Write, review: Review) => void;

/** For the rules that clusters set up mutations to meet. The server runs every mutation first. */
function afterMutations(validate: Validator): Validator {
  return (write, review) => {
    try {
      validate(write, review);
    } catch (error) {
      if (!(error instanceof AdmissionRefusal)) throw error;
      const mutations = unevaluatedMutations(write, review);
      throw mutations.length > 0 ? new DoubtfulRefusal(error, mutations) : error;
    }
  };
}

export function mutated(write: Write, review: Review): JsonObject {
  const { type, ref, old } = write;
  const builtIn = (sent: JsonObject): JsonObject =>
    MUTATING.reduce((object, mutate) => mutate({ type, ref, object, old }, review), sent);
  return mutatedByWebhooks({ ...write, object: builtIn(write.object) }, review, builtIn);
}

export function validateApartFromQuota(write: Write, review: Review): void {
  for (const validate of VALIDATING) validate(write, review);
}

/** How a deployer talks to the server. */
export interface Sender {
  readonly identity?: Identity;
  readonly manager?: string;
  /** Whether it gets an object before it writes it. */
  readonly readsFirst?: boolean;
  /** Whether it keeps back a patch that turns out empty. */
  readonly omitsEmptyPatch?: boolean;
  readonly isDryRun?: boolean;
}

/** What runs inside each request for one object, and what it notes on the way. Any turn may throw NotReady. */
export class AdmissionChain implements Admit {
  readonly review: Review;
  readonly #target: AdmissionRequest;
  readonly #sender: Sender;
  #isSent = true;

  constructor(target: AdmissionRequest, sender: Sender, surroundings: Surroundings) {
    this.review = new Review(
      surroundings,
      sender.identity === undefined ? undefined : userOf(sender.identity),
      sender.isDryRun,
      sender.manager,
    );
    this.#target = target;
    this.#sender = sender;
  }

  /** For a request that is no part of the deployment. */
  another(): AdmissionChain {
    return new AdmissionChain(this.#target, this.#sender, this.review.surroundings);
  }

  authorize({ verb, body }: Verb, exists: boolean): void {
    const { readsFirst, omitsEmptyPatch } = this.#sender;
    if (readsFirst) authorize(this.#target, 'get', this.review);
    this.#isSent = !(omitsEmptyPatch && verb === 'patch' && (equal(body, {}) || equal(body, [])));
    if (!this.#isSent) return;
    authorize(this.#target, RBAC_VERBS[verb], this.review, verb !== 'create');
    if (!exists && (verb === 'apply' || verb === 'replace')) authorize(this.#target, 'create', this.review);
  }

  mutate(object: JsonObject, old: JsonObject | undefined, sending: Sending): JsonObject {
    const write = this.#write(object, old, sending);
    checkNamespace(write, this.review.surroundings.cluster);
    checkEscalation(write, this.review);
    return mutated(write, this.review);
  }

  check(object: JsonObject, old: JsonObject | undefined, found: readonly FieldError[]): readonly FieldError[] {
    return this.#isSent ? expressionErrors(this.#write(object, old), found, this.review) : [];
  }

  validateDeletion(old: JsonObject): void {
    checkPolicies({ ...this.#target, old }, this.review);
    checkDeletionWebhooks({ ...this.#target, old }, this.review);
  }

  validate(object: JsonObject, old: JsonObject | undefined, sending: Sending): void {
    if (!this.#isSent) return;
    validateApartFromQuota(this.#write(object, old, sending), this.review);
    checkQuotas(this.#write(object, old), this.review);
  }

  #write(object: JsonObject, old: JsonObject | undefined, sending?: Sending): Write {
    const { type, ref } = this.#target;
    return { type, ref, object, old, sending };
  }
}
