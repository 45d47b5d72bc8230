import { type Owner, sameWriter } from './owner.ts';

/**
 * Hands the entries that `chosen` picks to the applier `manager`, whose next apply then removes those of their fields
 * that it does not send. Without an Apply entry of its own, it inherits the last one picked. Entries of a subresource
 * stay as they are, and the fields of an entry in another API version are lost, since their paths may differ.
 */
export function takeOver(owners: readonly Owner[], manager: string, chosen: (owner: Owner) => boolean): Owner[] {
  const applier = { manager, operation: 'Apply', apiVersion: '' } as const;
  const existing = owners.find((owner) => sameWriter(owner, applier));
  const taken = owners.filter((owner) => owner !== existing && !owner.subresource && chosen(owner));
  const heir = existing ?? taken.at(-1);
  if (!heir) return [...owners];
  const fields = taken
    .filter(({ apiVersion }) => apiVersion === heir.apiVersion)
    .reduce((all, owner) => all.union(owner.fields), heir.fields);
  const kept = owners.filter((owner) => owner !== existing && !taken.includes(owner));
  return [...kept, { ...heir, manager, operation: 'Apply', fields }];
}
