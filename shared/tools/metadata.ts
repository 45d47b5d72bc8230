import { type JsonObject, stringIn, withIn } from '../value/json.ts';

type Entries = Readonly<Record<string, string | undefined>>;

export interface Injection {
  readonly labels?: Entries;
  readonly annotations?: Entries;
}

export const labelOf = (object: JsonObject | undefined, key: string): string | undefined =>
  stringIn(object, 'metadata', 'labels', key);

export const annotationOf = (object: JsonObject | undefined, key: string): string | undefined =>
  stringIn(object, 'metadata', 'annotations', key);

/** The manifest with these labels and annotations. One whose value is not known is left as it is. */
export function inject(manifest: JsonObject, injection: Injection): JsonObject {
  let object = manifest;
  for (const map of ['labels', 'annotations'] as const) {
    for (const [key, value] of Object.entries(injection[map] ?? {})) {
      if (value !== undefined) object = withIn(object, ['metadata', map, key], value);
    }
  }
  return object;
}

/** A manifest with a name that is made from its `generateName`, unless it has a name. */
export function withGeneratedName(manifest: JsonObject, name: (prefix: string) => string): JsonObject {
  const prefix = stringIn(manifest, 'metadata', 'generateName');
  if (!prefix || stringIn(manifest, 'metadata', 'name')) return manifest;
  return withIn(manifest, ['metadata', 'name'], name(prefix));
}
