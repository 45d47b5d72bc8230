// Whether the deployer's user may send a request, and may grant what a role or a binding grants.
import { describeRef } from '../../apiserver/meta/object-ref.ts';
import { notFound } from '../../apiserver/meta/status.ts';
import { sameMeaning } from '../../apiserver/validation/same-meaning.ts';
import { groupedBy } from '../../value/grouping.ts';
import { compareText, type JsonObject, objectsIn, stringsIn, withIn } from '../../value/json.ts';
import { RBAC_GROUP } from './kinds.ts';
import { lacking, type Permission, roleOf, rulesOf } from './permissions.ts';
import { AdmissionRefusal, type AdmissionRequest, forbid, refusal, type Write } from './request.ts';
import type { Review, User } from './review.ts';

/** A rule's lists multiply. Kubernetes' own `admin` comes to under a thousand. */
const MOST_PERMISSIONS = 20_000;
const EVERYTHING: Permission[] = [
  { verb: '*', group: '*', resource: '*' },
  { verb: '*', url: '*' },
];

/** `isNamed` is false for a POST, whose URL holds no name that a rule could be limited to. */
export function authorize(request: AdmissionRequest, verb: string, review: Review, isNamed = true): void {
  const { user } = review;
  if (!user) return;
  const { group, plural: resource } = request.type;
  const name = isNamed ? request.ref.name : undefined;
  // A request for a Namespace by name is a request in that namespace.
  const namespace = !group && resource === 'namespaces' ? (name ?? '') : request.ref.namespace;
  if (lacking([{ verb, group, resource, name }], namespace, user, review).length === 0) return;
  const where = namespace ? `in the namespace "${namespace}"` : 'at the cluster scope';
  const why = `User "${user.name}" cannot ${verb} resource "${resource}" in API group "${group}" ${where}`;
  if (isNamed) throw forbid(request, why);
  throw new AdmissionRefusal(403, 'Forbidden', `${resource}${group && `.${group}`} is forbidden: ${why}`);
}

/** Nobody may grant more than they hold, unless they may `escalate` the role or `bind` it. */
export function checkEscalation(write: Write, review: Review): void {
  const { type, ref, object, old } = write;
  const { user } = review;
  if (!user || type.group !== RBAC_GROUP || (old && sameMeaning(beyondCollection(object), beyondCollection(old))))
    return;
  const isBinding = type.kind.endsWith('Binding');
  const role = isBinding ? roleOf(object) : ref;
  const roles = { group: RBAC_GROUP, plural: `${role.kind.toLowerCase()}s` };
  const exemption = {
    verb: isBinding ? 'bind' : 'escalate',
    group: RBAC_GROUP,
    resource: roles.plural,
    name: role.name,
  };
  if (lacking([exemption], ref.namespace, user, review).length === 0) return;

  const found = isBinding ? review.get(role) : object;
  if (found === 'hidden') return;
  if (found === 'absent') throw refusal(notFound(roles, role.name));
  const granted = permissionsIn(isBinding ? rulesOf(found, review) : objectsIn(found, 'rules'));
  if (!granted) {
    const message = `${describeRef(ref)} grants too many permissions to compare them with those of ${user.name}.`;
    return review.remark({ unchecked: [{ code: 'admission-hidden', message }] });
  }
  const missing = lacking(granted, ref.namespace, user, review);
  if (missing.length > 0) throw forbid(write, describeEscalation(user, missing));
  if ((object.aggregationRule ?? old?.aggregationRule) && lacking(EVERYTHING, '', user, review).length > 0)
    throw forbid(write, 'must have cluster-admin privileges to use the aggregationRule');
}

/** The garbage collector's own fields grant nothing. */
function beyondCollection(object: JsonObject): JsonObject {
  return ['finalizers', 'ownerReferences'].reduce((rest, key) => withIn(rest, ['metadata', key], undefined), object);
}

/** Undefined if they are too many. */
function permissionsIn(rules: readonly JsonObject[]): Permission[] | undefined {
  const permissions: Permission[] = [];
  for (const rule of rules) {
    const [verbs = [], groups = [], resources = [], names = [], urls = []] = [
      'verbs',
      'apiGroups',
      'resources',
      'resourceNames',
      'nonResourceURLs',
    ].map((key) => stringsIn(rule, key));
    const size = verbs.length * (groups.length * resources.length * (names.length || 1) + urls.length);
    if (permissions.length + size > MOST_PERMISSIONS) return undefined;
    for (const verb of verbs) {
      for (const url of urls) permissions.push({ verb, url });
      for (const group of groups)
        for (const resource of resources)
          for (const name of names.length > 0 ? names : [undefined]) permissions.push({ verb, group, resource, name });
    }
  }
  return permissions;
}

function describeEscalation({ name, groups }: User, missing: readonly Permission[]): string {
  const list = (texts: readonly string[]): string => `[${texts.map((text) => JSON.stringify(text)).join(' ')}]`;
  const targetOf = (each: Permission): string => {
    if ('url' in each) return `NonResourceURLs:${list([each.url])}`;
    const names = each.name === undefined ? '' : `, ResourceNames:${list([each.name])}`;
    return `APIGroups:${list([each.group])}, Resources:${list([each.resource])}${names}`;
  };
  const lines = [...groupedBy(missing, targetOf)].map(
    ([target, same]) => `{${target}, Verbs:${list([...new Set(same.map(({ verb }) => verb))])}}`,
  );
  const who = `user "${name}" (groups=${list(groups)})`;
  return `${who} is attempting to grant RBAC permissions not currently held:\n${lines.sort(compareText).join('\n')}`;
}
