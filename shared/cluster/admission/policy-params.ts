import { splitApiVersion } from '../../apiserver/meta/object-ref.ts';
import { type JsonObject, objectIn, stringIn } from '../../value/json.ts';
import { isSelected } from './matching.ts';
import type { Review } from './review.ts';

export type Params =
  /** The policy is evaluated once for each. `null` stands for none. */
  | { readonly each: readonly (JsonObject | null)[] }
  /** The binding cannot work, and the policy's `failurePolicy` decides. */
  | { readonly error: string }
  | { readonly undecided: string };

const OUT_OF_SIGHT = { undecided: 'its parameters may be missing from the live data' };

export function paramsOf(policy: JsonObject, binding: JsonObject, requestNamespace: string, review: Review): Params {
  const [apiVersion, name] = [
    stringIn(policy, 'spec', 'paramKind', 'apiVersion'),
    stringIn(policy, 'spec', 'paramKind', 'kind'),
  ];
  const reference = objectIn(binding, 'spec', 'paramRef');
  if (!apiVersion || !name) return { each: [null] };
  const kind = { group: splitApiVersion(apiVersion).group, kind: name };
  const scope = review.surroundings.objects.scopeOf(kind);
  if (scope === 'hidden') return OUT_OF_SIGHT;
  if (scope === 'absent')
    return { error: `failed to find resource referenced by paramKind: '${apiVersion}, Kind=${name}'` };
  if (!reference) return { each: [null] };

  const given = stringIn(reference, 'namespace');
  if (scope === 'Cluster' && given)
    return { error: 'paramRef.namespace must not be provided for a cluster-scoped `paramKind`' };
  const namespace = scope === 'Cluster' ? '' : given || requestNamespace;
  if (scope === 'Namespaced' && !namespace)
    return { error: 'cannot use namespaced paramRef in policy binding that matches cluster-scoped resources' };

  const named = stringIn(reference, 'name');
  const one = named ? review.get({ ...kind, namespace, name: named }) : undefined;
  if (one === 'hidden') return OUT_OF_SIGHT;
  const selected = (): JsonObject[] =>
    review
      .list(kind, namespace)
      .filter((each) => isSelected(objectIn(reference, 'selector'), objectIn(each, 'metadata', 'labels')));
  const each = one === 'absent' ? [] : one ? [one] : selected();
  if (each.length > 0 || reference.parameterNotFoundAction !== 'Deny') return { each };
  if (!named && !review.seesAll(kind, namespace)) return OUT_OF_SIGHT;
  return { error: 'no params found for policy binding with `Deny` parameterNotFoundAction' };
}
