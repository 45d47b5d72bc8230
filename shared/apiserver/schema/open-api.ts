import { splitApiVersion } from '../meta/object-ref.ts';
import { getIn, type Json, type JsonObject, listIn, objectIn, objectsIn, own, stringIn } from '../../value/json.ts';
import type { ApiStructure } from './server.ts';
import { type FieldData, type Leaf, type SchemaUnion, type StructData } from './type-data.ts';

/** Kubernetes' own types. Another project's keep their whole names, which may end as one of these does. */
const OWN_TYPE = /^io\.k8s\.(?:api|apimachinery|apiextensions-apiserver|kube-aggregator)\./;
const PATCH_STRATEGIES = ['merge', 'retainKeys', 'replace'] as const;

const NAMED_LEAVES = new Map<string, Leaf | SchemaUnion>([
  ['Time', 'time'],
  ['MicroTime', 'microTime'],
  ['Quantity', 'quantity'],
  ['IntOrString', 'intOrString'],
  ['RawExtension', 'raw'],
  ['FieldsV1', 'json'],
  ['JSON', 'json'],
  ['JSONSchemaPropsOrArray', 'schemaOrList'],
  ['JSONSchemaPropsOrBool', 'schemaOrBoolean'],
  ['JSONSchemaPropsOrStringArray', 'schemaOrStrings'],
]);

/** The structs of the kinds in the OpenAPI v3 document of an API version. No type has a `*`, which OpenAPI does not tell. */
export function structureOf(apiVersion: string, document: JsonObject): ApiStructure {
  const { group, version } = splitApiVersion(apiVersion);
  const reader = new Reader(objectIn(document, 'components', 'schemas') ?? {});
  const kinds = new Map<string, string>();
  for (const [name, definition] of Object.entries(reader.definitions)) {
    const names = objectsIn(definition, 'x-kubernetes-group-version-kind');
    const kind = stringIn(
      names.find((each) => each.group === group && each.version === version),
      'kind',
    );
    // The types of requests, such as DeleteOptions, belong to every group.
    if (kind && names.length === 1 && !getIn(definition, 'properties', 'items')) kinds.set(kind, reader.named(name));
  }
  return { apiVersion, kinds: Object.fromEntries(kinds), structs: Object.fromEntries(reader.structs) };
}

/** `io.k8s.api.core.v1.PodSpec` becomes `core.v1.PodSpec`. A struct's name has a dot, and a leaf's has none. */
function shortName(name: string): string {
  if (!OWN_TYPE.test(name)) return `other.${name}`;
  const parts = name.split('.');
  return NAMED_LEAVES.get(parts.at(-1) ?? '') ?? parts.slice(-3).join('.');
}

class Reader {
  readonly structs = new Map<string, StructData>();
  readonly #types = new Map<string, string>();

  constructor(readonly definitions: JsonObject) {}

  /** The type that a definition's name stands for. */
  named(name: string): string {
    const short = shortName(name);
    if (!short.includes('.')) return short;
    if (!this.#types.has(name)) {
      const definition = own(this.definitions, name);
      // Registered first, since its fields may lead back to it.
      this.#types.set(name, isStruct(definition) ? short : 'json');
      this.#types.set(name, this.#type(definition, short));
    }
    return this.#types.get(name) ?? 'json';
  }

  /** `place` names a struct that is spelled out where it is used. */
  #type(definition: Json | undefined, place: string): string {
    const reference = stringIn(definition, '$ref') ?? stringIn(listIn(definition, 'allOf')[0], '$ref');
    if (reference) return this.named(reference.slice(reference.lastIndexOf('/') + 1));
    const [items, values] = [objectIn(definition, 'items'), objectIn(definition, 'additionalProperties')];
    if (items) return `[]${this.#type(items, place)}`;
    if (values) return `{}${this.#type(values, place)}`;
    if (!isStruct(definition)) return leafOf(definition);
    this.structs.set(place, this.#struct(definition, place));
    return place;
  }

  #struct(definition: Json | undefined, name: string): StructData {
    const fields = Object.entries(objectIn(definition, 'properties') ?? {}).map(([key, property]) => {
      const { type, ...facts } = this.#field(property, `${name}.${key}`);
      return [key, Object.values(facts).every((fact) => fact === undefined) ? type : { type, ...facts }] as const;
    });
    return {
      ...(stringIn(definition, 'x-kubernetes-map-type') === 'atomic' && { atomic: true }),
      ...(getIn(definition, 'x-kubernetes-preserve-unknown-fields') === true && { open: true }),
      fields: Object.fromEntries(fields),
    };
  }

  #field(definition: Json, place: string): FieldData {
    const extension = (name: string): string | undefined => stringIn(definition, `x-kubernetes-${name}`);
    const keys = listIn(definition, 'x-kubernetes-list-map-keys').filter((key) => typeof key === 'string');
    const strategies = extension('patch-strategy')?.split(',');
    return {
      type: this.#type(definition, place),
      default: getIn(definition, 'default'),
      keys: keys.length > 0 ? keys.toSorted() : undefined,
      set: extension('list-type') === 'set' || undefined,
      atomic: extension('map-type') === undefined ? undefined : extension('map-type') === 'atomic',
      patchStrategy: strategies && PATCH_STRATEGIES.filter((each) => strategies.includes(each)),
      patchMergeKey: extension('patch-merge-key'),
    };
  }
}

function isStruct(definition: Json | undefined): boolean {
  return getIn(definition, 'type') === 'object' && !objectIn(definition, 'additionalProperties');
}

function leafOf(definition: Json | undefined): Leaf {
  const [type, format] = [getIn(definition, 'type'), getIn(definition, 'format')];
  if (type === 'string') return format === 'byte' ? 'bytes' : 'string';
  if (type === 'integer') return format === 'int32' ? 'int32' : 'int64';
  if (type === 'number') return 'double';
  return type === 'boolean' ? 'boolean' : 'json';
}
