import { FieldSet } from '../apiserver/fields/field-set.ts';
import type { Path } from '../apiserver/fields/path.ts';
import { removeFields, valueAt } from '../apiserver/merge/select.ts';
import { ApiError } from '../apiserver/meta/status.ts';
import type { ResourceType } from '../apiserver/schema/resource-type.ts';
import { fieldsOwnedBy, watchedOwners } from '../release/watched-fields.ts';
import { equal, isObject, type Json, type JsonObject } from '../value/json.ts';
import { matchesWildcard } from '../value/text/wildcard.ts';
import { unlessThrown } from '../value/unless-thrown.ts';
import { capturedFields, captureValues } from './owned-values.ts';
import type { Writer } from './tracking.ts';

/** The field managers of tools that people use by hand. Browsers' writes are filed under `Mozilla`. */
const HUMAN_MANAGERS: readonly string[] = ['kubectl*', 'k9s', 'oc', 'dashboard', 'Mozilla', 'fieldgate-edit'];

export interface Deployment {
  /** The manager that deploys the object. It may itself be kubectl. */
  readonly manager: string;
  /** Patterns that replace the default list. */
  readonly humanManagers?: readonly string[];
}

export interface Addition {
  readonly path: Path;
  readonly type: 'added';
  readonly manager: string;
  readonly live: Json;
}

export function isByHand(writer: Writer, { manager, humanManagers = HUMAN_MANAGERS }: Deployment): boolean {
  return !isDeployer(writer, manager) && humanManagers.some((pattern) => matchesWildcard(pattern, writer.manager));
}

/** Fields that people's tools own and that the deployer neither owns nor is `expected` to. */
export function addedFields(
  live: JsonObject,
  expected: FieldSet,
  type: ResourceType | undefined,
  deployment: Deployment,
): Addition[] {
  const owners = watchedOwners(live);
  let known = expected.union(fieldsOwnedBy(owners.filter((owner) => isDeployer(owner, deployment.manager))));
  const additions = owners
    .filter((owner) => isByHand(owner, deployment))
    .flatMap(({ manager, fields }) => {
      const values = captureValues(live, fields.difference(known), type?.schema);
      const added = capturedFields(values, (item) => !fields.has(item) || !known.at(item).isEmpty);
      known = known.union(fields);
      return added
        .filter(({ path }) => expected.at(path).isEmpty)
        .map(({ path, value }): Addition => ({ path, type: 'added', manager, live: value }));
    });
  return type && additions.length > 0 ? withoutDefaults(additions, live, type) : additions;
}

function isDeployer(writer: Writer, manager: string): boolean {
  return writer.manager === manager && !writer.subresource;
}

/** Whoever creates an object by hand also owns its defaults. Those are the fields that come back when left out. */
function withoutDefaults(additions: Addition[], live: JsonObject, { schema, rules }: ResourceType): Addition[] {
  const bare = removeFields(live, FieldSet.of(additions.map(({ path }) => path)), schema);
  const defaulted = isObject(bare) ? unlessThrown(ApiError, () => rules.decode(bare)) : undefined;
  return additions.filter(({ path }) => !equal(valueAt(defaulted, path, schema), valueAt(live, path, schema)));
}
