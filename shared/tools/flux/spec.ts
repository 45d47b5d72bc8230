// What the specs of a Kustomization and a HelmRelease have in common.
import { type ObjectRef, refOf } from '../../apiserver/meta/object-ref.ts';
import type { Manifest } from '../../release/manifest/manifest.ts';
import type { FluxOptions } from '../../release/options.ts';
import type { ReleaseId } from '../../release/report/report.ts';
import { type Json, type JsonObject, listIn, objectIn, objectsIn, stringIn, withIn } from '../../value/json.ts';
import { KUSTOMIZE_GROUP, refIn, SOURCE_GROUP } from './references.ts';

export function releaseIdOf({ kind, namespace, name }: Omit<ObjectRef, 'group'>): ReleaseId {
  return { tool: 'flux', kind, namespace, name };
}

/** Those of these fields that are set. The server's defaults and an empty list are as good as none. */
export function fieldsIn(spec: JsonObject, keys: readonly string[]): JsonObject {
  const isSet = (value: Json | undefined): boolean => Boolean(value) && !(Array.isArray(value) && value.length === 0);
  return Object.fromEntries(keys.filter((key) => isSet(spec[key])).map((key) => [key, spec[key] as Json]));
}

export function dependenciesOf(object: JsonObject): ObjectRef[] {
  const { group, kind, namespace } = refOf(object);
  return objectsIn(object, 'spec', 'dependsOn').map((entry) => ({ ...refIn(entry, group, namespace), kind }));
}

/** The Kustomization that deploys an object. */
export function parentOf(object: JsonObject): ReleaseId | undefined {
  const [name, namespace] = ['name', 'namespace'].map((key) =>
    stringIn(object, 'metadata', 'labels', `${KUSTOMIZE_GROUP}/${key}`),
  );
  return name && namespace ? releaseIdOf({ kind: 'Kustomization', namespace, name }) : undefined;
}

export function ignoreRulesIn(rules: readonly JsonObject[]): FluxOptions['ignore'] {
  return rules.map((rule) => ({
    target: objectIn(rule, 'target'),
    jsonPointers: listIn(rule, 'paths').filter((path) => typeof path === 'string'),
  }));
}

/** With `commonMetadata`, and the labels that name the Kustomization or HelmRelease. */
export function withOwnerMetadata(manifest: Manifest, owner: ObjectRef, common: JsonObject | undefined): Manifest {
  const origin = { [`${owner.group}/name`]: owner.name, [`${owner.group}/namespace`]: owner.namespace };
  const added = {
    labels: { ...objectIn(common, 'labels'), ...origin },
    annotations: objectIn(common, 'annotations') ?? {},
  };
  let { object } = manifest;
  for (const [map, entries] of Object.entries(added)) {
    for (const [key, value] of Object.entries(entries)) object = withIn(object, ['metadata', map, key], value);
  }
  return { ...manifest, object };
}

/** The source of a Kustomization or a HelmRelease. */
export function sourceRefOf(object: JsonObject): ObjectRef {
  const spec = objectIn(object, 'spec');
  const named =
    objectIn(spec, 'sourceRef') ?? objectIn(spec, 'chartRef') ?? objectIn(spec, 'chart', 'spec', 'sourceRef');
  return refIn(named, SOURCE_GROUP, refOf(object).namespace);
}

/** The service account that the controller acts as, if not its own. It is of the object's namespace. */
export function identityOf(object: JsonObject, defaultAccount: string | undefined): string | undefined {
  const name = stringIn(object, 'spec', 'serviceAccountName') || defaultAccount;
  return name ? `system:serviceaccount:${refOf(object).namespace}:${name}` : undefined;
}
