import { isObject, objectIn } from '../../value/json.ts';
import { LEAVES } from '../schema/leaves.ts';
import { type Field, type ListSchema, type MapSchema, type Schema, SCHEMALESS } from '../schema/schema.ts';
import { METADATA_SCHEMA } from '../validation/metadata.ts';
import { EMBEDDED, itemsOf, LIST_TYPE, listKeysOf, PRESERVES_UNKNOWN, type Structural } from './structural.ts';

/** How the objects of a CRD version merge. */
export function mergeSchemaOf(root: Structural): Schema {
  return convert({ ...root, [EMBEDDED]: true }, false);
}

/** For merging, unlike pruning, preserving unknown fields also holds for all that lies below. */
function convert(node: Structural, inherited: boolean): Schema {
  const preserves = inherited || node[PRESERVES_UNKNOWN] === true;
  switch (node.type) {
    case 'object':
      return { map: mapSchemaOf(node, preserves) };
    case 'array':
      return { list: listSchemaOf(node, preserves) };
    case 'string':
      return !node.format || node.format === 'byte' ? LEAVES.string.schema : LEAVES.intOrString.schema;
    case 'integer':
    case 'number':
      return LEAVES.double.schema;
    case 'boolean':
      return LEAVES.boolean.schema;
    default:
      return { scalar: 'any', list: listSchemaOf(node, preserves), map: mapSchemaOf(node, preserves) };
  }
}

function mapSchemaOf(node: Structural, preserves: boolean): MapSchema {
  const fields = new Map<string, Field>();
  for (const [name, property] of Object.entries(objectIn(node, 'properties') ?? {})) {
    if (isObject(property)) fields.set(name, { schema: convert(property, preserves), default: property.default });
  }
  if (node[EMBEDDED] === true) {
    fields.set('apiVersion', { schema: LEAVES.string.schema }).set('kind', { schema: LEAVES.string.schema });
    fields.set('metadata', { schema: METADATA_SCHEMA });
  }
  const { additionalProperties = preserves || fields.size === 0 } = node;
  const others = isObject(additionalProperties)
    ? convert(additionalProperties, preserves)
    : additionalProperties
      ? SCHEMALESS
      : undefined;
  return { fields, others, atomic: node['x-kubernetes-map-type'] === 'atomic' };
}

function listSchemaOf(node: Structural, preserves: boolean): ListSchema {
  const itemNode = itemsOf(node);
  const items = itemNode ? convert(itemNode, preserves) : SCHEMALESS;
  if (node[LIST_TYPE] === 'map') return { items, type: 'keyed', keys: listKeysOf(node) };
  return { items, type: node[LIST_TYPE] === 'set' ? 'set' : 'atomic', keys: [] };
}
