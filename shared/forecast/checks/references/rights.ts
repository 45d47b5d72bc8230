import { CLUSTER_ROLE_BINDING, ROLE_BINDING } from '../../../cluster/admission/kinds.ts';
import { binds, grants, type Permission, roleOf } from '../../../cluster/admission/permissions.ts';
import { serviceAccountUser } from '../../../cluster/admission/users.ts';
import { objectOf } from '../../../cluster/cluster.ts';
import { objectsIn, stringIn } from '../../../value/json.ts';
import type { RehearsedChange } from '../check.ts';
import type { PodTemplate } from '../graph/templates.ts';

export function accountOf({ spec }: PodTemplate): string {
  return stringIn(spec, 'serviceAccountName') || stringIn(spec, 'serviceAccount') || 'default';
}

/** Whether a workload's account could have any of these permissions in a namespace after the change. */
export async function mayDo(
  { after }: RehearsedChange,
  template: PodTemplate,
  wanted: readonly Permission[],
  namespace: string,
): Promise<boolean> {
  const account = accountOf(template);
  const user = serviceAccountUser(template.ref.namespace, account);
  const listings = await Promise.all([after.list(ROLE_BINDING, namespace), after.list(CLUSTER_ROLE_BINDING)]);
  const bindings = listings.flatMap(({ objects }) => objects).filter((binding) => binds(binding, user));
  const roles = await Promise.all(bindings.map((binding) => after.get(roleOf(binding))));
  const isHidden = listings.some(({ gap }) => gap !== undefined) || roles.some((role) => 'reason' in role);
  // A workload that has rights has an account of its own.
  if (isHidden && account !== 'default') return true;
  return roles
    .flatMap((role) => objectsIn(objectOf(role), 'rules'))
    .some((rule) => wanted.some((permission) => grants(rule, permission)));
}
