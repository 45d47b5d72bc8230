import { keptIn } from '../../value/grouping.ts';
import { type JsonObject, objectIn, objectsIn, stringIn, stringsIn, withIn } from '../../value/json.ts';
import type { GroupKind } from '../meta/object-ref.ts';
import { compareVersions } from '../meta/version.ts';
import type { ResourceType, ScaleFields } from '../schema/resource-type.ts';
import type { Schema } from '../schema/schema.ts';
import { mergeSchemaOf } from './merge-schema.ts';
import { customRules, SAME_RULES_SINCE } from './rules.ts';
import { rootSchemaOf } from './structural.ts';
import { RANGES_SINCE } from './validation.ts';

interface Version {
  readonly served: boolean;
  readonly type: ResourceType;
}

const versionsByDefinition = new WeakMap<JsonObject, Map<number, readonly Version[]>>();

export function customKindOf(definition: JsonObject): GroupKind {
  return {
    group: stringIn(definition, 'spec', 'group') ?? '',
    kind: stringIn(definition, 'spec', 'names', 'kind') ?? '',
  };
}

export function convertsByWebhook(definition: JsonObject): boolean {
  return stringIn(definition, 'spec', 'conversion', 'strategy') === 'Webhook';
}

/** A small part of a CRD, which still tells what it serves. */
export function withoutSchemas(definition: JsonObject): JsonObject {
  const versions = objectsIn(definition, 'spec', 'versions').map((version) => withIn(version, ['schema'], undefined));
  return withIn(definition, ['spec', 'versions'], versions);
}

/** The preferred version comes first. */
export function servedTypes(definition: JsonObject): ResourceType[] {
  return servedOn(definition, SAME_RULES_SINCE);
}

/** The served types, with the rules of Kubernetes 1.`minor`. */
export function servedOn(definition: JsonObject, minor: number): ResourceType[] {
  const rules = minor >= RANGES_SINCE ? RANGES_SINCE : Math.min(minor, SAME_RULES_SINCE);
  return versionsOf(definition, rules).flatMap(({ served, type }) => (served ? [type] : []));
}

/** Also the versions that are no longer served, in which old owners may have written. */
export function definedTypes(definition: JsonObject): ResourceType[] {
  return versionsOf(definition, SAME_RULES_SINCE).map(({ type }) => type);
}

function versionsOf(definition: JsonObject, minor: number): readonly Version[] {
  const byMinor = keptIn(versionsByDefinition, definition, () => new Map<number, readonly Version[]>());
  return keptIn(byMinor, minor, () =>
    objectsIn(definition, 'spec', 'versions')
      .map((version) => ({ served: version.served === true, type: typeOf(definition, version, minor) }))
      .sort((a, b) => compareVersions(a.type.version, b.type.version)),
  );
}

function typeOf(definition: JsonObject, entry: JsonObject, minor: number): ResourceType {
  const { group, kind } = customKindOf(definition);
  const names = objectIn(definition, 'spec', 'names');
  const version = stringIn(entry, 'name') ?? '';
  const root = rootSchemaOf(definition, entry);
  const storage = objectsIn(definition, 'spec', 'versions').find(({ storage }) => storage === true) ?? entry;
  const facts = {
    hasStatus: objectIn(entry, 'subresources', 'status') !== undefined,
    scale: scaleFieldsOf(objectIn(entry, 'subresources', 'scale')),
  };
  // A webhook may reshape the object for storage, so only the request's own version is known to apply.
  const storageRoot = storage === entry || convertsByWebhook(definition) ? root : rootSchemaOf(definition, storage);
  let schema: Schema | undefined;
  return {
    group,
    version,
    apiVersion: `${group}/${version}`,
    kind,
    plural: stringIn(names, 'plural') ?? '',
    singular: stringIn(names, 'singular') || kind.toLowerCase(),
    shortNames: stringsIn(names, 'shortNames'),
    categories: stringsIn(names, 'categories'),
    namespaced: stringIn(definition, 'spec', 'scope') !== 'Cluster',
    ...facts,
    // Discovery lists every type, and most never need their schema.
    get schema(): Schema {
      return (schema ??= mergeSchemaOf(root));
    },
    rules: customRules({ ...facts, root, storageRoot, minor }),
    ...(minor < SAME_RULES_SINCE && { minor }),
    definition,
  };
}

function scaleFieldsOf(scale: JsonObject | undefined): ScaleFields | undefined {
  const keysAt = (key: string): string[] | undefined => stringIn(scale, key)?.split('.').slice(1);
  const specReplicas = keysAt('specReplicasPath');
  const statusReplicas = keysAt('statusReplicasPath');
  return specReplicas && statusReplicas && { specReplicas, statusReplicas, selector: keysAt('labelSelectorPath') };
}

/** A custom type's entry in its CRD's `spec.versions`. */
export function servedVersion({ definition, version }: ResourceType): JsonObject | undefined {
  return objectsIn(definition, 'spec', 'versions').find(({ name }) => name === version);
}
