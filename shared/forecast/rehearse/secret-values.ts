import { FieldSet } from '../../apiserver/fields/field-set.ts';
import { fieldPath, type Path } from '../../apiserver/fields/path.ts';
import { removeFields, valueAt } from '../../apiserver/merge/select.ts';
import { memberSchema, type Schema, SCHEMALESS } from '../../apiserver/schema/schema.ts';
import { BOOKKEEPING } from '../../release/changes.ts';
import { DesiredState, withStringDataFolded } from '../../release/desired-state.ts';
import type { Manifest } from '../../release/manifest/manifest.ts';
import { isWithin } from '../../release/patterns.ts';
import type { Obstacle } from '../../release/report/report.ts';
import { fieldsOwnedBy } from '../../release/watched-fields.ts';
import { HELM_GROUP, KUSTOMIZE_GROUP } from '../../tools/flux/references.ts';
import { equal, isObject, type Json, type JsonObject, scalarsIn } from '../../value/json.ts';
import { parseQuantity } from '../../value/quantity.ts';
import { withDeployedValues } from './partial-values.ts';
import type { Rehearsal } from './rehearsal.ts';
import type { ReleaseObject } from './release-objects.ts';
import { unknownFields } from './unknown-values.ts';

/** These may have written a Secret's value, whoever deploys the object now. */
const SUBSTITUTING_MANAGERS = ['kustomize-controller', 'helm-controller', 'helm', 'before-first-apply'];
/** What no report shows, and the marks by which deployers know their objects. */
const NO_SECRETS = BOOKKEEPING.union(
  FieldSet.of([
    fieldPath('metadata', 'labels', 'app.kubernetes.io/managed-by'),
    ...['name', 'namespace'].flatMap((part) => [
      fieldPath('metadata', 'labels', `${KUSTOMIZE_GROUP}/${part}`),
      fieldPath('metadata', 'labels', `${HELM_GROUP}/${part}`),
      fieldPath('metadata', 'annotations', `meta.helm.sh/release-${part}`),
    ]),
  ]),
);
/** A shorter text is a part of too many others to be sought in them. */
const SHORTEST_SOUGHT = 8;

/** Fits a rehearsal to manifests that are made from Secrets' values, whether or not those are known. */
export function withSecretValues(rehearsal: Rehearsal, object: ReleaseObject): Rehearsal | Obstacle {
  const { manifest, base, takesSecretValues } = object;
  if (!takesSecretValues) return rehearsal;
  const { live, leavesGit, hasBase } = rehearsal;
  if (manifest.partial !== undefined && !live && !leavesGit && (!hasBase || equal(manifest.object, base?.object))) {
    return {
      outcome: 'skipped',
      reason: `it is not in the cluster, perhaps by a value that is not known: ${manifest.partial}`,
    };
  }
  const manifests = [manifest, base, object.successor].filter((each) => each !== undefined);
  return {
    ...(leavesGit ? rehearsal : withDeployedValues(rehearsal, manifest, base)),
    secrets: {
      known: manifests.flatMap(({ secrets = [] }) => secrets),
      suspect: live && unexplained(rehearsal, live, manifests),
    },
  };
}

/** The keys and values of the live object that no render has, and that no other manager wrote by itself. */
function unexplained(rehearsal: Rehearsal, live: JsonObject, manifests: readonly Manifest[]): string[] {
  const { type, ref } = rehearsal;
  const rendered = manifests.flatMap(({ object }) => {
    const folded = withStringDataFolded(type, object);
    return [folded, new DesiredState(type, folded).canonical ?? null];
  });
  const explained = new Set([ref.namespace, ...rendered.flatMap((each) => textsIn(each, SCHEMALESS))]);
  const unexplainedIn = (left: FieldSet): string[] =>
    textsIn(removeFields(live, NO_SECRETS.union(left), type.schema), type.schema).filter(
      (text) => !explained.has(text),
    );
  const suspect = unexplainedIn(FieldSet.of(othersOwnValues(rehearsal, live, manifests)));
  // Another manager may have copied one.
  const sought = suspect.filter(({ length }) => length >= SHORTEST_SOUGHT);
  const holdsOne = (text: string): boolean => sought.some((each) => text.includes(each));
  const settled = new Set(suspect);
  return [...suspect, ...unexplainedIn(FieldSet.EMPTY).filter((text) => !settled.has(text) && holdsOne(text))];
}

/**
 * Whoever edits a part of a value owns all of it, with the password that it held. So another manager's value counts as its
 * own only if it is one word, an amount or an image, where the renders have no variable.
 */
function othersOwnValues(rehearsal: Rehearsal, live: JsonObject, manifests: readonly Manifest[]): Path[] {
  const { type, owners, deployer } = rehearsal;
  const deployers = owners.filter(
    ({ manager, subresource }) => !subresource && [deployer.manager, ...SUBSTITUTING_MANAGERS].includes(manager),
  );
  const others = fieldsOwnedBy(owners).difference(fieldsOwnedBy(deployers));
  const unknown = FieldSet.of(manifests.flatMap((each) => unknownFields(each, type.schema).map(({ path }) => path)));
  const hasVariable = (path: Path): boolean =>
    manifests.some(({ object }) => scalarsIn(valueAt(object, path, type.schema)).some((text) => text.includes('${')));
  return others.leaves().filter((path) => {
    const value = valueAt(live, path, type.schema);
    if (typeof value === 'object' || isWithin(unknown, path) || hasVariable(path)) return false;
    const text = String(value);
    return /^[\w-]+$/.test(text) || path.at(-1) === 'f:image' || parseQuantity(text) !== undefined;
  });
}

/** Its texts and numbers, and the keys that the schema leaves to the author. */
function textsIn(value: Json, schema: Schema): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, schema.list?.items ?? SCHEMALESS));
  if (!isObject(value)) return scalarsIn(value);
  const { map } = schema;
  return Object.entries(value).flatMap(([key, member]) => [
    ...(map?.fields.has(key) ? [] : [key]),
    ...textsIn(member, (map && memberSchema(map, key)) ?? SCHEMALESS),
  ]);
}
