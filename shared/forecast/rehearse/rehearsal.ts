import type { Path } from '../../apiserver/fields/path.ts';
import { valueAt } from '../../apiserver/merge/select.ts';
import type { Owner } from '../../apiserver/ownership/owner.ts';
import type { AdmissionChain } from '../../cluster/admission/plugins.ts';
import type { DesiredState } from '../../release/desired-state.ts';
import type { Origin } from '../../release/report/report.ts';
import type { Secrecy } from '../../release/secret/made-from.ts';
import { watchedFields } from '../../release/watched-fields.ts';
import type { ObjectClient } from '../../tools/client.ts';
import type { Deployer, ManagedObject } from '../../tools/deployer.ts';
import type { Json, JsonObject } from '../../value/json.ts';
import type { UnknownField } from './unknown-values.ts';

/** The deployment of one object: what goes in, and the client that notes what its requests run into. */
export interface Rehearsal extends ManagedObject {
  readonly deployer: Deployer;
  readonly desired: DesiredState;
  /** The base manifest. */
  readonly previous?: DesiredState;
  /** Whether the base is known, even if it lacks this object. */
  readonly hasBase: boolean;
  /** The fields of `desired` that hold their live values because their own cannot be known. */
  readonly unknown: readonly UnknownField[];
  /** Values of Secrets that its manifests or its live object hold. */
  readonly secrets?: Secrecy;
  readonly client: ObjectClient;
  readonly admit: AdmissionChain;
  readonly now: string;
}

export function originOf({ desired, previous, hasBase }: Rehearsal, path: Path): Origin | undefined {
  if (previous) return previous.agreesWith(desired, path) ? 'revert' : 'change';
  return hasBase ? 'change' : undefined;
}

/** The three values that a finding shows. */
export function valuesAt(
  { type, live, desired, previous }: Rehearsal,
  path: Path,
): { base?: Json; live?: Json; desired?: Json } {
  const spelled = (side: DesiredState | undefined): Json | undefined =>
    side?.at(path) ?? valueAt(side?.object, path, type.schema);
  return { base: spelled(previous), live: valueAt(live, path, type.schema), desired: spelled(desired) };
}

/** The entries that are not the deployer's, with their fields at the paths where the values are stored. */
export function otherManagers({ deployer }: Rehearsal, owners: readonly Owner[], object: JsonObject): Owner[] {
  return owners
    .filter(({ manager, subresource }) => (subresource ? subresource !== 'status' : manager !== deployer.manager))
    .map((owner) => ({ ...owner, fields: watchedFields(owner.fields, object) }));
}
