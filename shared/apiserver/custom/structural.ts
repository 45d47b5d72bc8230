import { compareText, getIn, isObject, type JsonObject, objectIn, stringsIn } from '../../value/json.ts';

/** One node of a CRD's `openAPIV3Schema`. It is read where it stands, so a large CRD costs only what an object uses. */
export type Structural = JsonObject;

export const PRESERVES_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';
export const EMBEDDED = 'x-kubernetes-embedded-resource';
export const LIST_TYPE = 'x-kubernetes-list-type';

/** The keys of a resource that follow Kubernetes' own rules, whatever the schema says. */
export const RESOURCE_KEYS: ReadonlySet<string> = new Set(['apiVersion', 'kind', 'metadata']);

/** The schema of a whole object. A CRD from before pruning existed may keep all, or have no schema. */
export function rootSchemaOf(definition: JsonObject, version: JsonObject): Structural {
  const root = objectIn(version, 'schema', 'openAPIV3Schema');
  if (root && getIn(definition, 'spec', 'preserveUnknownFields') !== true) return root;
  return { type: 'object', [PRESERVES_UNKNOWN]: true, allOf: [root ?? {}] };
}

export function propertyOf(node: Structural, key: string): Structural | undefined {
  return objectIn(node, 'properties', key);
}

/** The schema of a map's member, declared by name or not. */
export function memberOf(node: Structural, key: string): Structural | undefined {
  return propertyOf(node, key) ?? (isObject(node.additionalProperties) ? node.additionalProperties : undefined);
}

export function itemsOf(node: Structural): Structural | undefined {
  return isObject(node.items) ? node.items : undefined;
}

/** In alphabetical order. */
export function listKeysOf(node: Structural): string[] {
  return stringsIn(node, 'x-kubernetes-list-map-keys').sort(compareText);
}
