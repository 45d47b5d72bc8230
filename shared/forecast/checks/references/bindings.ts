// Nothing shows whether a right is used, so only the loss of all of them is told.
import { describeRef, refOf, sameKind } from '../../../apiserver/meta/object-ref.ts';
import { CLUSTER_ROLE_BINDING, ROLE_BINDING } from '../../../cluster/admission/kinds.ts';
import { type JsonObject, objectsIn, stringIn } from '../../../value/json.ts';
import type { CheckFinding, RehearsedChange } from '../check.ts';
import { findingOn, namesOf } from '../consequence.ts';
import { SERVICE_ACCOUNT } from '../graph/kinds.ts';
import { accountOf } from './rights.ts';

const BINDINGS = [ROLE_BINDING, CLUSTER_ROLE_BINDING];

/** Each as `namespace/name`. */
function accountsIn(binding: JsonObject | undefined): string[] {
  return objectsIn(binding, 'subjects')
    .filter(({ kind }) => kind === SERVICE_ACCOUNT.kind)
    .map((each) => `${stringIn(each, 'namespace') || refOf(binding ?? {}).namespace}/${stringIn(each, 'name')}`);
}

export async function unboundAccounts({ graph }: RehearsedChange): Promise<CheckFinding[]> {
  const edits = graph.edits.filter(({ ref }) => BINDINGS.some((kind) => sameKind(ref, kind)));
  const staying = new Set(edits.flatMap(({ after }) => accountsIn(after)));
  const dropped = new Map(edits.flatMap((edit) => accountsIn(edit.before).map((account) => [account, edit] as const)));
  const findings = [...dropped]
    .filter(([account]) => !staying.has(account))
    .map(async ([account, edit]) => {
      const [namespace = '', name = ''] = account.split('/');
      const { templates } = await graph.templates(namespace, 'after');
      const users = templates.filter((template) => !template.isIdle && accountOf(template) === name);
      if (users.length === 0) return [];
      const { objects, gap } = await graph.list(BINDINGS, '', 'after');
      if (gap !== undefined || objects.some((binding) => accountsIn(binding).includes(account))) return [];
      const [subject, { text }] = [{ ...SERVICE_ACCOUNT, namespace, name }, namesOf(users.map(({ ref }) => ref))];
      const message = `${describeRef(subject)} loses its last binding, so any request of ${text} to the API is refused from then on.`;
      const fix = 'Keep the binding if the workload uses the API.';
      return [findingOn(edit, { code: 'missing-reference', certain: false, message, fix })];
    });
  return (await Promise.all(findings)).flat();
}
