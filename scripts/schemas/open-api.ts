import type { Field } from '../../shared/schema/schema.ts';
import type { Leaf, SchemaUnion } from '../../shared/schema/type-data.ts';
import type { Json } from '../../shared/value/json.ts';
import type { KubeApiServer } from '../cluster/kube-apiserver.ts';

interface Definition {
  type?: string;
  format?: string;
  $ref?: string;
  allOf?: Definition[];
  items?: Definition;
  properties?: Record<string, Definition>;
  additionalProperties?: Definition;
  default?: Json;
  'x-kubernetes-group-version-kind'?: { group: string; version: string; kind: string }[];
  'x-kubernetes-list-type'?: string;
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-map-type'?: string;
  'x-kubernetes-patch-strategy'?: string;
  'x-kubernetes-patch-merge-key'?: string;
}

export interface DeclaredField extends Pick<Field, 'default' | 'patchStrategy' | 'patchMergeKey'> {
  /** As in `FieldData`, but never with `*`, which OpenAPI does not tell. */
  readonly type: string;
  readonly keys?: readonly string[];
  readonly set?: true;
  readonly atomic?: boolean;
}

export interface DeclaredStruct {
  readonly atomic: boolean;
  readonly fields: ReadonlyMap<string, DeclaredField>;
  /** `group/version/kind`, for a struct that is a kind. */
  readonly kinds: readonly string[];
}

export type Structs = ReadonlyMap<string, DeclaredStruct>;

const NAMED_LEAVES: Readonly<Record<string, Leaf | SchemaUnion>> = {
  Time: 'time',
  MicroTime: 'microTime',
  Quantity: 'quantity',
  IntOrString: 'intOrString',
  RawExtension: 'raw',
  FieldsV1: 'json',
  JSON: 'json',
  JSONSchemaPropsOrArray: 'schemaOrList',
  JSONSchemaPropsOrBool: 'schemaOrBoolean',
  JSONSchemaPropsOrStringArray: 'schemaOrStrings',
};

/** `io.k8s.api.core.v1.PodSpec` becomes `core.v1.PodSpec`. */
function shortName(name: string): string {
  const parts = name.split('.');
  return NAMED_LEAVES[parts.at(-1) ?? ''] ?? parts.slice(-3).join('.');
}

function typeOf(definition: Definition): string {
  const { type, format, items, additionalProperties } = definition;
  const reference = definition.$ref ?? definition.allOf?.[0]?.$ref;
  if (reference) return shortName(reference);
  if (items) return `[]${typeOf(items)}`;
  if (additionalProperties) return `{}${typeOf(additionalProperties)}`;
  if (format === 'byte') return 'bytes';
  if (format === 'int32' || format === 'int64' || format === 'double') return format;
  if (type === 'string' || type === 'boolean') return type;
  throw new Error(`OpenAPI has a type that the generator does not know: ${type} ${format}`);
}

function declareField(definition: Definition): DeclaredField {
  const mapType = definition['x-kubernetes-map-type'];
  return {
    type: typeOf(definition),
    default: definition.default,
    keys: definition['x-kubernetes-list-map-keys']?.toSorted(),
    set: definition['x-kubernetes-list-type'] === 'set' || undefined,
    atomic: mapType === undefined ? undefined : mapType === 'atomic',
    patchStrategy: definition['x-kubernetes-patch-strategy']?.split(',') as Field['patchStrategy'],
    patchMergeKey: definition['x-kubernetes-patch-merge-key'],
  };
}

function declareStruct(definition: Definition): DeclaredStruct {
  const kinds = definition['x-kubernetes-group-version-kind'] ?? [];
  return {
    atomic: definition['x-kubernetes-map-type'] === 'atomic',
    fields: new Map(Object.entries(definition.properties ?? {}).map(([name, field]) => [name, declareField(field)])),
    kinds: kinds.map(({ group, version, kind }) => `${group}/${version}/${kind}`),
  };
}

/** Every struct that the server's OpenAPI declares under those paths, such as `/apis/apps/v1`. */
export async function readStructs(server: KubeApiServer, paths: Iterable<string>): Promise<Structs> {
  const structs = new Map<string, DeclaredStruct>();
  for (const path of paths) {
    const { status, text } = await server.request('GET', `/openapi/v3${path}`);
    if (status !== 200) throw new Error(`The OpenAPI of ${path} answered ${status}`);
    const { components } = JSON.parse(text) as { components: { schemas: Record<string, Definition> } };
    for (const [name, definition] of Object.entries(components.schemas)) {
      if (shortName(name).includes('.')) structs.set(shortName(name), declareStruct(definition));
    }
  }
  return structs;
}

/** The type inside any lists and maps. */
export function innermost(type: string): string {
  return type.replace(/^(\[\]|\{\})+/, '');
}
