export const GROUP = 'agreement.fieldgate.test';

export const string = { type: 'string' };
export const integer = { type: 'integer' };
export const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
export const mapOf = (values: object, more = {}) => ({ type: 'object', additionalProperties: values, ...more });
export const listOf = (items: object, more = {}) => ({ type: 'array', items, ...more });
export const keyedBy = (...keys: string[]) => ({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys });
export const freeForm = { 'x-kubernetes-preserve-unknown-fields': true };

export function definition(kind: string, properties: object, { scope = 'Namespaced', subresources = {} } = {}): any {
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope,
      names: { kind, plural },
      versions: [
        { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: object(properties) }, subresources },
      ],
    },
  };
}

/** Every list and map type, with defaults, checks and both subresources. */
export const ORCHARD = definition(
  'Orchard',
  {
    spec: object({
      rows: { ...integer, minimum: 0 },
      soil: { ...string, enum: ['clay', 'loam'], default: 'loam' },
      keeper: { ...string, nullable: true, pattern: '^[a-z]+$', maxLength: 5 },
      gate: { 'x-kubernetes-int-or-string': true },
      trees: listOf(
        object(
          { name: string, stock: { ...string, default: 'm9' }, age: integer, care: mapOf(string) },
          { required: ['name'] },
        ),
        keyedBy('name', 'stock'),
      ),
      pests: listOf(string, { 'x-kubernetes-list-type': 'set' }),
      harvests: listOf(object({ year: integer, crates: { ...integer, default: 1 } }), { maxItems: 2 }),
      fence: object(
        { height: integer, wire: { type: 'boolean', default: true } },
        { 'x-kubernetes-map-type': 'atomic' },
      ),
      water: object({ litres: integer, from: string }, { required: ['litres'] }),
      prices: mapOf(object({ low: integer, high: integer })),
    }),
    status: object({
      rows: integer,
      conditions: listOf(object({ type: string, status: string }, { required: ['type'] }), keyedBy('type')),
    }),
  },
  { subresources: { status: {}, scale: { specReplicasPath: '.spec.rows', statusReplicasPath: '.status.rows' } } },
);

/** Unknown fields, kept and pruned, and an embedded resource. Its status is an ordinary field. */
export const ALMANAC = definition(
  'Almanac',
  {
    spec: object({
      notes: { type: 'object', ...freeForm },
      anything: freeForm,
      partly: object({ known: object({ page: integer }) }, freeForm),
      hollow: { type: 'object' },
      template: { type: 'object', 'x-kubernetes-embedded-resource': true, ...freeForm },
    }),
    status: { type: 'object', ...freeForm },
  },
  { scope: 'Cluster' },
);
