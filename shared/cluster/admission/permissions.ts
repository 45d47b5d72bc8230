// What RBAC grants a user.
import { type ObjectRef, refOf } from '../../apiserver/meta/object-ref.ts';
import { Cursor } from '../../apiserver/validation/cursor.ts';
import { selects } from '../../apiserver/validation/labels.ts';
import { type JsonObject, listIn, objectsIn, stringIn, stringsIn } from '../../value/json.ts';
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, RBAC_GROUP, ROLE_BINDING } from './kinds.ts';
import type { Review, User } from './review.ts';

/** One verb on one resource or URL. In a role that is being granted, any part may be `*`. */
export type Permission =
  | { readonly verb: string; readonly group: string; readonly resource: string; readonly name?: string }
  | { readonly verb: string; readonly url: string };

/** Those of the permissions that the user lacks in a namespace. None if a hidden binding or role could grant them. */
export function lacking(wanted: readonly Permission[], namespace: string, user: User, review: Review): Permission[] {
  if (user.groups.includes('system:masters')) return [];
  const { objects } = review.surroundings;
  objects.expect(namespace ? [CLUSTER_ROLE_BINDING, ROLE_BINDING] : []);
  const bindings = [...objects.list(CLUSTER_ROLE_BINDING), ...(namespace ? objects.list(ROLE_BINDING, namespace) : [])];
  const roles = bindings.filter((binding) => binds(binding, user)).map(roleOf);
  // What is hidden matters only if what is seen does not suffice.
  let left = [...wanted];
  for (const role of roles) {
    if (left.length === 0) return [];
    const found = objects.get(role);
    const rules = found.state === 'present' ? rulesOf(found.object, review) : [];
    left = left.filter((permission) => !rules.some((rule) => grants(rule, permission)));
  }
  if (left.length === 0) return [];
  const seen = [
    review.seesAll(CLUSTER_ROLE_BINDING),
    !namespace || review.seesAll(ROLE_BINDING, namespace),
    ...roles.map((role) => review.get(role) !== 'hidden'),
  ];
  return seen.every(Boolean) ? left : [];
}

export function roleOf(binding: JsonObject): ObjectRef {
  const [kind = '', name = ''] = [stringIn(binding, 'roleRef', 'kind'), stringIn(binding, 'roleRef', 'name')];
  return { group: RBAC_GROUP, kind, namespace: kind === CLUSTER_ROLE.kind ? '' : refOf(binding).namespace, name };
}

export function binds(binding: JsonObject, user: User): boolean {
  return objectsIn(binding, 'subjects').some((subject) => {
    const name = stringIn(subject, 'name') ?? '';
    if (subject.kind === 'Group') return user.groups.includes(name);
    const namespace = stringIn(subject, 'namespace') || refOf(binding).namespace;
    return user.name === (subject.kind === 'User' ? name : `system:serviceaccount:${namespace}:${name}`);
  });
}

/** A controller fills in the rules of an aggregated role. They are worked out here once the change has written a ClusterRole. */
export function rulesOf(role: JsonObject, { surroundings: { cluster, objects } }: Review): JsonObject[] {
  if (!role.aggregationRule || cluster.writtenOf(CLUSTER_ROLE).size === 0) return objectsIn(role, 'rules');
  const all = objects.list(CLUSTER_ROLE);
  const reached = new Set([role]);
  for (const each of reached) {
    for (const selector of Cursor.on(each).get('aggregationRule', 'clusterRoleSelectors').items)
      for (const other of all) if (selects(selector, Cursor.on(other).get('metadata', 'labels'))) reached.add(other);
  }
  const isWhole = objects.gapIn(CLUSTER_ROLE) === undefined;
  return [...reached].flatMap((each) => (each.aggregationRule && isWhole ? [] : objectsIn(each, 'rules')));
}

export function grants(rule: JsonObject, permission: Permission): boolean {
  const lists = (key: string, ...wanted: string[]): boolean =>
    listIn(rule, key).some((item) => item === '*' || wanted.includes(item as string));
  if (!lists('verbs', permission.verb)) return false;
  if ('url' in permission) {
    const { url } = permission;
    return stringsIn(rule, 'nonResourceURLs').some(
      (held) => held === url || (held.endsWith('*') && url.startsWith(held.replace(/\*+$/, ''))),
    );
  }
  const { group, resource, name } = permission;
  const names = stringsIn(rule, 'resourceNames');
  return (
    lists('apiGroups', group) &&
    lists('resources', resource, resource.replace(/^[^/]*\//, '*/')) &&
    (names.length === 0 || (name !== undefined && names.includes(name)))
  );
}
