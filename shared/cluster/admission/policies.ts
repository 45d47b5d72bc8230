// The ValidatingAdmissionPolicy plug-in.
import { CEL } from '../../apiserver/cel/load.ts';
import { HIDDEN } from '../../apiserver/cel/hidden.ts';
import { refOf, SECRET, sameKind } from '../../apiserver/meta/object-ref.ts';
import { forbidden } from '../../apiserver/meta/status.ts';
import { type JsonObject, listIn, objectIn, objectsIn, stringIn } from '../../value/json.ts';
import { ADMISSION_GROUP, POLICY, POLICY_BINDING } from './kinds.ts';
import { type Match, matchOf } from './matching.ts';
import { conditionsOf, inputOf, withoutDigests } from './policy-input.ts';
import { paramsOf } from './policy-params.ts';
import { AdmissionRefusal, type AdmissionRequest, notEvaluated } from './request.ts';
import type { Review } from './review.ts';

interface Failure {
  readonly message: string;
  readonly reason?: string;
  /** It comes from the binding's settings, and so denies whatever the binding's actions are. */
  readonly isOfSettings?: boolean;
}

type Finding = Failure | { readonly undecided: string };

const CODES: Readonly<Record<string, number>> = { Forbidden: 403, Unauthorized: 401, RequestEntityTooLarge: 413 };

export function checkPolicies(request: AdmissionRequest, review: Review): void {
  // Nothing may stand between an operator and the policies themselves.
  if (request.type.group === ADMISSION_GROUP && request.type.kind.includes('AdmissionPolicy')) return;
  for (const policy of review.list(POLICY)) {
    const constraints = objectIn(policy, 'spec', 'matchConstraints');
    const match = matchOf(constraints, objectsIn(constraints, 'resourceRules'), request, review);
    if (!match) continue;
    for (const binding of review.list(POLICY_BINDING)) {
      const bound =
        stringIn(binding, 'spec', 'policyName') === refOf(policy).name && bindingMatch(binding, request, review);
      if (!bound) continue;
      const findings = findingsOf(policy, binding, match, request, review);
      const hidden = { undecided: 'the labels of the Namespace are not known' };
      act(
        policy,
        binding,
        (match.isSure && bound.isSure) || findings.length === 0 ? findings : [hidden],
        request,
        review,
      );
    }
  }
}

export function bindingMatch(binding: JsonObject, request: AdmissionRequest, review: Review): Match | undefined {
  const resources = objectIn(binding, 'spec', 'matchResources');
  const rules = objectsIn(resources, 'resourceRules');
  return matchOf(resources, rules.length > 0 ? rules : undefined, request, review);
}

function findingsOf(
  policy: JsonObject,
  binding: JsonObject,
  { version }: Match,
  request: AdmissionRequest,
  review: Review,
): Finding[] {
  const spec = objectIn(policy, 'spec') ?? {};
  const onError = (failure: Failure): Finding[] => (spec.failurePolicy === 'Ignore' ? [] : [failure]);
  const { namespace } = request.ref;
  const params = paramsOf(policy, binding, namespace, review);
  if ('undecided' in params) return [params];
  if ('error' in params)
    return onError({ message: `failed to configure binding: ${params.error}`, isOfSettings: true });

  return params.each.flatMap((param): Finding[] => {
    // An expression can put what it reads into a message or an error.
    const isSecret = sameKind(request.ref, SECRET) || (param !== null && sameKind(refOf(param), SECRET));
    const halted = (halt: { error: string } | { undecided: string }): Finding[] =>
      'undecided' in halt ? [halt] : onError({ message: isSecret ? 'an expression resulted in an error' : halt.error });
    const input = { ...inputOf(request, version, review), params: param && withoutDigests(param, review) };
    const conditions = conditionsOf(spec, () => input);
    if (conditions !== 'hold') return conditions === 'fail' ? [] : halted(conditions);

    const namespaceObject = namespace ? (review.namespace(namespace) ?? HIDDEN) : null;
    const scope = new CEL.value.PolicyScope({ ...input, namespaceObject }, objectsIn(spec, 'variables'));
    const failures = objectsIn(spec, 'validations').flatMap((validation): Finding[] => {
      const [expression = '', computed, written, reason] = ['expression', 'messageExpression', 'message', 'reason'].map(
        (key) => stringIn(validation, key)?.trim(),
      );
      const outcome = scope.test(expression);
      if (!('holds' in outcome)) return halted(outcome);
      if (outcome.holds) return [];
      return [
        {
          message: (computed && !isSecret && scope.message(computed)) || written || `failed expression: ${expression}`,
          reason,
        },
      ];
    });
    const annotations = objectsIn(spec, 'auditAnnotations').map((each) =>
      scope.test(stringIn(each, 'valueExpression') ?? ''),
    );
    return [...failures, ...annotations.flatMap((outcome) => ('error' in outcome ? halted(outcome) : []))];
  });
}

function act(
  policy: JsonObject,
  binding: JsonObject,
  findings: readonly Finding[],
  { type, ref }: AdmissionRequest,
  review: Review,
): void {
  const actions = listIn(binding, 'spec', 'validationActions');
  const { name } = refOf(policy);
  const code = 'admission-policy';
  const subject = `ValidatingAdmissionPolicy '${name}' with binding '${refOf(binding).name}'`;
  for (const finding of findings) {
    if ('undecided' in finding) {
      if (!actions.includes('Deny')) continue;
      const message = `The admission policy ${name} may refuse this, and is not evaluated: ${finding.undecided}.`;
      const gap = `The admission policy ${name} sees this change, and ${finding.undecided}.`;
      review.remark(notEvaluated(code, message, gap));
    } else if (actions.includes('Deny') || finding.isOfSettings) {
      const { message, reason = 'Invalid' } = finding;
      const why = `${subject} denied request: ${message}`;
      const { status } = forbidden(type, ref.name, why);
      throw new AdmissionRefusal(CODES[reason] ?? 422, reason, status.message, {
        ...status.details,
        causes: [{ message: why }],
      });
    } else if (actions.includes('Warn')) {
      review.remark({ warning: { code, path: [], message: `Validation failed for ${subject}: ${finding.message}` } });
    }
  }
}
