import { memberSchema, type Schema } from '../../shared/apiserver/schema/schema.ts';
import { isObject } from '../../shared/value/json.ts';

export interface Variant {
  /** Such as `spec.replicas = -1`. */
  change: string;
  manifest: any;
}

/** The value without the fields that the schema lacks. */
export function declaredPart(value: any, { list, map }: Schema): any {
  if (Array.isArray(value)) return list ? value.map((item) => declaredPart(item, list.items)) : value;
  if (!isObject(value) || !map) return value;
  const members = Object.entries(value).map(([key, member]) => [key, member, memberSchema(map, key)] as const);
  return Object.fromEntries(
    members.flatMap(([key, member, schema]) => (schema ? [[key, declaredPart(member, schema)]] : [])),
  );
}

/** Undefined removes the field. */
function alternatives(value: any): unknown[] {
  if (Array.isArray(value)) return [undefined, [], [...value, value[0]]];
  if (isObject(value)) return [undefined, {}];
  if (typeof value === 'boolean') return [undefined, !value];
  if (typeof value === 'number') return [undefined, 0, -1, value + 1, 100_000];
  return [undefined, '', 'other', 'Not/valid/..!'];
}

function* within(value: any, path: string, rebuild: (value: unknown) => any): Generator<Variant> {
  if (typeof value !== 'object') return;
  for (const [key, member] of Object.entries(value)) {
    const at = Array.isArray(value) ? `${path}[${key}]` : path ? `${path}.${key}` : key;
    if (at === 'apiVersion' || at === 'kind') continue;
    const replace = (next: unknown) => {
      const entries = Object.entries(value).flatMap(([k, v]) =>
        k !== key ? [[k, v]] : next === undefined ? [] : [[k, next]],
      );
      return rebuild(Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries));
    };
    for (const next of at === 'metadata' ? [] : alternatives(member)) {
      yield { change: `${at} = ${JSON.stringify(next)}`, manifest: replace(next) };
    }
    yield* within(member, at, replace);
  }
}

/** The manifest, and the manifest with each of its fields in turn removed, emptied, changed or spoiled. */
export function variantsOf(manifest: any): Variant[] {
  const { metadata } = manifest;
  const withMetadata = (change: string, more: object) => ({
    change,
    manifest: { ...manifest, metadata: { ...metadata, ...more } },
  });
  return [
    { change: 'nothing', manifest },
    ...within(manifest, '', (whole) => whole),
    ...['a.b', '1a', 'A:b', 'a'.repeat(64)].map((name) => withMetadata(`metadata.name = "${name}"`, { name })),
    withMetadata('a plain finalizer', { finalizers: ['hold'] }),
    withMetadata('a bad label', { labels: { ...metadata.labels, size: 'too big' } }),
  ].filter(({ manifest: { metadata: changed } }) => changed.name);
}
