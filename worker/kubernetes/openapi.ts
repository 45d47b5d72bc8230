import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import type { Field, ListSchema, MapSchema, Schema } from '../../shared/apiserver/schema/schema.ts';
import type { JsonObject } from '../../shared/value/json.ts';
import { type ApiGroup, type ApiVersion, VERSION } from './discovery.ts';
import { patchMediaTypes } from './write-body.ts';

const INFO = { title: 'Kubernetes', version: VERSION.gitVersion };

function pathOf({ groupVersion }: ApiVersion): string {
  return `${groupVersion.includes('/') ? 'apis' : 'api'}/${groupVersion}`;
}

export function openApiIndex(groups: readonly ApiGroup[]): object {
  const paths = groups.flatMap(({ versions }) => versions.map(pathOf));
  const entries = paths.map((path) => [path, { serverRelativeURL: `/openapi/v3/${path}` }]);
  return { paths: Object.fromEntries(entries) };
}

/**
 * What kubectl takes from the document of one API version: that the server validates fields, which patch types a kind
 * accepts, and each list's patch strategy and merge key, by which client-side apply computes its patch.
 */
export function openApiDocument(version: ApiVersion): object {
  const components = new Components();
  const paths = version.types.map((type) => {
    const path = `/${pathOf(version)}${type.namespaced ? '/namespaces/{namespace}' : ''}/${type.plural}/{name}`;
    components.addKind(type);
    return [path, { patch: patchOperation(type) }];
  });
  return {
    openapi: '3.0.0',
    info: INFO,
    paths: Object.fromEntries(paths),
    components: { schemas: Object.fromEntries(components.schemas) },
  };
}

function patchOperation(type: ResourceType): object {
  const { group, version, kind } = type;
  const parameter = (name: string, place: string): object => ({
    name,
    in: place,
    required: place === 'path',
    schema: { type: 'string' },
  });
  return {
    parameters: [
      ...[...(type.namespaced ? ['namespace'] : []), 'name'].map((name) => parameter(name, 'path')),
      ...['dryRun', 'fieldManager', 'fieldValidation', 'force'].map((name) => parameter(name, 'query')),
    ],
    requestBody: { content: Object.fromEntries(patchMediaTypes(type).map((mediaType) => [mediaType, {}])) },
    responses: { 200: { description: 'OK' } },
    'x-kubernetes-action': 'patch',
    'x-kubernetes-group-version-kind': { group, version, kind },
  };
}

/** A structure is written once, under the name of the first field that has it, which also ends any recursion. */
class Components {
  readonly schemas = new Map<string, JsonObject>();
  readonly #names = new Map<MapSchema, string>();

  addKind({ group, version, kind, schema }: ResourceType): void {
    const described = schema.map ? this.#map(schema.map, kind) : {};
    this.schemas.set(kind, { ...described, 'x-kubernetes-group-version-kind': [{ group, version, kind }] });
  }

  #schema({ scalar, list, map }: Schema, name: string): JsonObject {
    if (scalar === 'any' || (list && map)) return list || map ? { 'x-kubernetes-preserve-unknown-fields': true } : {};
    if (list) return this.#list(list, name);
    if (map) return map.fields.size > 0 ? this.#reference(map, name) : this.#map(map, name);
    return scalar ? { type: scalar } : {};
  }

  #reference(map: MapSchema, place: string): JsonObject {
    let name = this.#names.get(map);
    if (name === undefined) {
      name = `${place}_${this.#names.size}`;
      this.#names.set(map, name);
      this.schemas.set(name, this.#map(map, place));
    }
    // OpenAPI 3.0 ignores whatever stands beside a bare $ref.
    return { allOf: [{ $ref: `#/components/schemas/${name}` }] };
  }

  #map({ fields, others, atomic }: MapSchema, name: string): JsonObject {
    const properties = Array.from(fields, ([key, field]) => [key, this.#field(field, key)]);
    return {
      type: 'object',
      ...(fields.size > 0 && { properties: Object.fromEntries(properties) }),
      ...(others && { additionalProperties: this.#schema(others, name) }),
      ...(atomic && { 'x-kubernetes-map-type': 'atomic' }),
    };
  }

  #list({ items, type, keys }: ListSchema, name: string): JsonObject {
    return {
      type: 'array',
      items: this.#schema(items, name),
      'x-kubernetes-list-type': type === 'keyed' ? 'map' : type,
      ...(type === 'keyed' && { 'x-kubernetes-list-map-keys': [...keys] }),
    };
  }

  #field({ schema, patchStrategy, patchMergeKey }: Field, key: string): JsonObject {
    return {
      ...this.#schema(schema, key.replace(/\W/g, '_')),
      ...(patchStrategy && { 'x-kubernetes-patch-strategy': patchStrategy.join() }),
      ...(patchMergeKey && { 'x-kubernetes-patch-merge-key': patchMergeKey }),
    };
  }
}

export const OPENAPI_V2 = { swagger: '2.0', info: INFO, paths: {} } as const;

/**
 * `OPENAPI_V2` as a gnostic Document. kubectl must have one to read a `kind: List`; finding no kind in it,
 * it leaves validation to the server.
 */
export function openApiV2Protobuf(): Uint8Array<ArrayBuffer> {
  // A length-delimited field, short enough for its tag and its length to take one byte each.
  const field = (number: number, content: string): string =>
    String.fromCharCode((number << 3) | 2, content.length) + content;
  const info = field(1, INFO.title) + field(2, INFO.version);
  return Uint8Array.from(field(1, OPENAPI_V2.swagger) + field(2, info) + field(8, ''), (byte) => byte.charCodeAt(0));
}
