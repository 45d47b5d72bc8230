// Mutating policies, and webhooks that are not asked. What they decide is not known, but which requests they see is.
import { refOf } from '../../apiserver/meta/object-ref.ts';
import { type JsonObject, objectIn, objectsIn, stringIn } from '../../value/json.ts';
import {
  ADMISSION_GROUP,
  MUTATING_POLICY,
  MUTATING_POLICY_BINDING,
  MUTATING_WEBHOOKS,
  VALIDATING_WEBHOOKS,
} from './kinds.ts';
import { type Match, matchOf } from './matching.ts';
import { bindingMatch } from './policies.ts';
import { conditionsOf, inputOf } from './policy-input.ts';
import { type AdmissionRequest, notEvaluated } from './request.ts';
import type { Review } from './review.ts';

const WEBHOOK_KINDS = [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS];

export function remarkOnWebhooks(request: AdmissionRequest, review: Review): void {
  const { mutating, validating, policies } = watchersOf(request, review);
  remark('admission-webhook', [...mutating, ...validating], mutating.length > 0, review);
  remark('admission-policy', policies, true, review);
}

/** The webhooks and policies that may change an object before it is judged, and that are not evaluated. */
export function unevaluatedMutations(request: AdmissionRequest, review: Review): string[] {
  const { mutating, policies } = watchersOf(request, review);
  return [...new Set([...mutating, ...review.unknownMutators, ...policies])];
}

/** By name, the webhooks and the mutating policies that see a request. */
function watchersOf(
  request: AdmissionRequest,
  review: Review,
): Record<'mutating' | 'validating' | 'policies', string[]> {
  const none = { mutating: [], validating: [], policies: [] };
  // The server lets nothing stand between an operator and its admission settings.
  if (request.type.group === ADMISSION_GROUP) return none;
  const { objects, questions } = review.surroundings;
  const isUnwatched = WEBHOOK_KINDS.every((kind) => review.list(kind).length === 0);
  if (isUnwatched && objects.list(MUTATING_POLICY).length === 0) return none;
  const applies = (holder: JsonObject | undefined, match: Match | undefined): boolean =>
    match !== undefined && conditionsOf(holder, () => inputOf(request, match.version, review)) !== 'fail';

  const [mutating = [], validating = []] = WEBHOOK_KINDS.map((kind) =>
    (questions ? [] : review.list(kind))
      .flatMap((configuration) => objectsIn(configuration, 'webhooks'))
      .filter((webhook) => applies(webhook, matchOf(webhook, objectsIn(webhook, 'rules'), request, review)))
      .map((webhook) => stringIn(webhook, 'name') ?? ''),
  );

  // Few clusters serve this kind, so a gap in its listing is not remarked on.
  const policies = objects.list(MUTATING_POLICY).filter((policy) => {
    const constraints = objectIn(policy, 'spec', 'matchConstraints');
    const isBinding = (binding: JsonObject): boolean =>
      stringIn(binding, 'spec', 'policyName') === refOf(policy).name &&
      bindingMatch(binding, request, review) !== undefined;
    const match = matchOf(constraints, objectsIn(constraints, 'resourceRules'), request, review);
    return applies(objectIn(policy, 'spec'), match) && review.list(MUTATING_POLICY_BINDING).some(isBinding);
  });
  return { mutating, validating, policies: policies.map((policy) => refOf(policy).name) };
}

function remark(
  code: 'admission-webhook' | 'admission-policy',
  all: readonly string[],
  mutates: boolean,
  review: Review,
): void {
  if (all.length === 0) return;
  const [names, noun] = [[...new Set(all)], code.replace('-', ' ')];
  const message = `An ${noun} may ${mutates ? 'change or refuse' : 'refuse'} this, which cannot be forecast: ${names.join(', ')}.`;
  const advice = code === 'admission-webhook' ? ' To have it asked, turn on --ask-webhooks.' : '';
  review.remark(notEvaluated(code, message, ...names.map((name) => `The ${noun} ${name} sees this change.${advice}`)));
}
