import type { Completion } from '../../schema/type-catalog.ts';
import { isEmpty, objectIn } from '../../../value/json.ts';
import { parseQuantity } from '../../../value/quantity.ts';
import type { Behaviour } from '../behaviour.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { type Format, qualifiedName } from '../../validation/formats.ts';
import { canOvercommit, checkResourceAmount, containerResourceName, isQuotaResource } from '../pod/resources.ts';

const LIMIT_TYPES = ['Pod', 'Container', 'PersistentVolumeClaim'];
const SCOPES = [
  'Terminating',
  'NotTerminating',
  'BestEffort',
  'NotBestEffort',
  'PriorityClass',
  'CrossNamespacePodAffinity',
  'VolumeAttributesClass',
];
/** Pairs of a lower and an upper bound, and which of the two the server blames. */
const ORDERED_BOUNDS = [
  ['min', 'max', 'min'],
  ['min', 'defaultRequest', 'defaultRequest'],
  ['defaultRequest', 'max', 'defaultRequest'],
  ['defaultRequest', 'default', 'defaultRequest'],
  ['min', 'default', 'default'],
  ['default', 'max', 'default'],
] as const;

/** In floating point, as the server works out ratios. A missing amount is NaN, which compares with nothing. */
function roughly({ text }: Cursor): number {
  const quantity = parseQuantity(text);
  return quantity ? Number(`${quantity.digits}e${quantity.exponent + 3}`) / 1000 : Number.NaN;
}

const standardOrQualified =
  (isStandard: (name: string) => boolean): Format =>
  (name) =>
    qualifiedName(name) ??
    (name.includes('/') || isStandard(name) ? undefined : 'must be a standard name or fully qualified');

export const completeLimit: Completion = (limit) => {
  if (limit.type !== 'Container') return;
  const limits = { ...objectIn(limit, 'max'), ...objectIn(limit, 'default') };
  const requests = { ...objectIn(limit, 'min'), ...limits, ...objectIn(limit, 'defaultRequest') };
  if (!isEmpty(limits)) limit.default = limits;
  if (!isEmpty(requests)) limit.defaultRequest = requests;
};

function checkLimit(limit: Cursor): void {
  const type = limit.get('type').text;
  const resourceName =
    type === 'Pod' || type === 'Container'
      ? containerResourceName
      : standardOrQualified((name) => name === 'storage' || isQuotaResource(name));
  for (const bound of ['max', 'min', 'default', 'defaultRequest', 'maxLimitRequestRatio']) {
    if (type === 'Pod' && bound.startsWith('default'))
      limit.get(bound).ifSet()?.forbidden("may not be specified when `type` is 'Pod'");
    else for (const amount of limit.get(bound).entries) amount.holding(amount.key).is(resourceName);
  }
  if (type === 'PersistentVolumeClaim' && !limit.get('min').has('storage') && !limit.get('max').has('storage')) {
    limit.get('limits').missing('either minimum or maximum storage value is required, but neither was provided');
  }
  for (const [lower, upper, blamed] of ORDERED_BOUNDS) {
    for (const low of limit.get(lower).entries) {
      const high = limit.get(upper).entry(low.key);
      if (high.isSet && low.compareTo(high) > 0)
        limit
          .get(blamed)
          .entry(low.key)
          .invalid(`${lower} value ${low.text} is greater than ${upper} value ${high.text}`);
    }
  }
  for (const ratio of limit.get('maxLimitRequestRatio').entries) {
    const [least, most] = [limit.get('min').entry(ratio.key), limit.get('max').entry(ratio.key)];
    if (roughly(ratio) < 1) ratio.invalid(`ratio ${ratio.text} is less than 1`);
    if (roughly(ratio) > Math.round(roughly(most) * 1000) / Math.round(roughly(least) * 1000))
      ratio.invalid(`ratio ${ratio.text} is greater than max/min`);
  }
  for (const request of limit.get('defaultRequest').entries) {
    const most = limit.get('default').entry(request.key);
    if (!canOvercommit(request.key) && most.isSet && request.compareTo(most) !== 0)
      request.invalid(`must equal the default value ${most.text}`);
  }
}

export const limitRange: Behaviour = {
  createsOnReplace: true,
  check(range) {
    const types = new Set<string>();
    for (const limit of range.get('spec', 'limits').items) {
      limit.get('type').is(standardOrQualified((name) => LIMIT_TYPES.includes(name)));
      limit.get('type').uniqueIn(types);
      checkLimit(limit);
    }
  },
};

function tracks(scope: string, resource: string): boolean {
  if (!isQuotaResource(resource)) return true;
  if (scope === 'VolumeAttributesClass')
    return resource === 'persistentvolumeclaims' || resource === 'requests.storage';
  return resource === 'pods' || (scope !== 'BestEffort' && /^(?:requests\.|limits\.)?(?:cpu|memory)$/.test(resource));
}

/** `list` takes the blame for a scope that does not fit the others or the resources, and `at` for an unknown one. */
function checkScopes(scopes: readonly string[], hard: Cursor, list: Cursor, at: Cursor): void {
  for (const scope of new Set(scopes)) {
    if (!SCOPES.includes(scope)) at.holding(scope).invalid('unsupported scope');
    else if (!hard.keys.every((resource) => tracks(scope, resource)))
      list.invalid('unsupported scope applied to resource');
    if (SCOPES.includes(`Not${scope}`) && scopes.includes(`Not${scope}`)) list.invalid('conflicting scopes');
  }
}

function checkScopeExpression(expression: Cursor): void {
  const [scope, operator, values] = [
    expression.get('scopeName').text,
    expression.get('operator'),
    expression.get('values'),
  ];
  if (SCOPES.includes(scope) && !scope.endsWith('Class') && operator.text !== 'Exists')
    operator.invalid(`must be 'Exists' when scope is ${scope}`);
  if (operator.text === 'In' || operator.text === 'NotIn')
    values.required('must be at least one value for this operator');
  else if (operator.text === 'Exists' || operator.text === 'DoesNotExist')
    values.ifSet()?.invalid('must be no value for this operator');
  else operator.invalid('not a valid selector operator', 'open-list');
}

export const resourceQuota: Behaviour = {
  deleteReturnsObject: true,
  check(quota) {
    const spec = quota.get('spec');
    const [hard, scopes, expressions] = [
      spec.get('hard'),
      spec.get('scopes'),
      spec.get('scopeSelector', 'matchExpressions'),
    ];
    for (const amount of hard.entries) {
      amount.holding(amount.key).is(standardOrQualified(isQuotaResource));
      checkResourceAmount(amount);
    }
    checkScopes(scopes.texts, hard, scopes, scopes);
    checkScopes(
      expressions.items.map((item) => item.get('scopeName').text),
      hard,
      expressions,
      expressions.get('scopeName'),
    );
    for (const { value } of expressions.items) checkScopeExpression(expressions.holding(value));
  },
  checkUpdate(quota, old) {
    const scopesOf = (of: Cursor): string => [...new Set(of.get('spec', 'scopes').texts)].sort().join();
    if (scopesOf(quota) !== scopesOf(old)) quota.get('spec', 'scopes').invalid('field is immutable');
  },
};
