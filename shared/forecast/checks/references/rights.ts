import { CLUSTER_ROLE_BINDING, ROLE_BINDING } from '../../../cluster/admission/kinds.ts';
import { binds, grants, type Permission, roleOf } from '../../../cluster/admission/permissions.ts';
import { serviceAccountUser } from '../../../cluster/admission/users.ts';
import { objectOf } from '../../../cluster/cluster.ts';
import { groupedBy, keptIn } from '../../../value/grouping.ts';
import { type JsonObject, objectsIn, stringIn } from '../../../value/json.ts';
import type { RehearsedChange } from '../check.ts';
import type { PodTemplate } from '../graph/templates.ts';

const rulesByAccount = new WeakMap<RehearsedChange, Map<string, Promise<JsonObject[] | 'hidden'>>>();

export function accountOf({ spec }: PodTemplate): string {
  return stringIn(spec, 'serviceAccountName') || stringIn(spec, 'serviceAccount') || 'default';
}

/** The workloads whose accounts could have any of these permissions in a namespace after the change. */
export async function entitledAmong(
  change: RehearsedChange,
  templates: readonly PodTemplate[],
  wanted: readonly Permission[],
  namespace: string,
): Promise<PodTemplate[]> {
  const known = keptIn(rulesByAccount, change, () => new Map<string, Promise<JsonObject[] | 'hidden'>>());
  const byAccount = groupedBy(templates, (each) => `${namespace} ${each.ref.namespace} ${accountOf(each)}`);
  const entitled = [...byAccount].map(async ([key, users]) => {
    const rules = await keptIn(known, key, () => rulesOf(users[0], namespace, change));
    const may = rules === 'hidden' || rules.some((rule) => wanted.some((permission) => grants(rule, permission)));
    return may ? users : [];
  });
  return (await Promise.all(entitled)).flat();
}

async function rulesOf(
  template: PodTemplate,
  namespace: string,
  { graph, after }: RehearsedChange,
): Promise<JsonObject[] | 'hidden'> {
  const account = accountOf(template);
  const user = serviceAccountUser(template.ref.namespace, account);
  const listings = await Promise.all([
    graph.list([ROLE_BINDING], namespace, 'after'),
    graph.list([CLUSTER_ROLE_BINDING], '', 'after'),
  ]);
  const bindings = listings.flatMap(({ objects }) => objects).filter((binding) => binds(binding, user));
  const roles = await Promise.all(bindings.map((binding) => after.get(roleOf(binding))));
  const isHidden = listings.some(({ gap }) => gap !== undefined) || roles.some((role) => 'reason' in role);
  // A workload that has rights has an account of its own.
  return isHidden && account !== 'default' ? 'hidden' : roles.flatMap((role) => objectsIn(objectOf(role), 'rules'));
}
