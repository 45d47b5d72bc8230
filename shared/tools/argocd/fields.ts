import { ManifestError } from '../../release/manifest/read-manifests.ts';
import { isEmpty, type Json, objectIn } from '../../value/json.ts';
import { unlessThrown } from '../../value/unless-thrown.ts';
import { parseYamlValue, YamlSyntaxError } from '../../value/yaml/read.ts';

/** Argo CD could work this out, but what it would consult is not at hand. The release is `unknown`. */
export class OutOfReach extends Error {
  override readonly name = 'OutOfReach';
}

export function textEntriesIn(value: Json | undefined, ...keys: readonly string[]): [string, string][] {
  return Object.entries(objectIn(value, ...keys) ?? {}).flatMap(([key, text]) =>
    typeof text === 'string' ? [[key, text]] : [],
  );
}

/** What Go takes for a field that is not set. */
export function isZero(value: Json | undefined): boolean {
  return !value || (typeof value === 'object' && isEmpty(value));
}

/** YAML that stands in a field of an object. */
export function embeddedYaml(text: string, field: string): Json {
  try {
    return parseYamlValue(text);
  } catch (error) {
    throw error instanceof YamlSyntaxError ? new ManifestError(`${field} is ${error.problem}`) : error;
  }
}

/** A setting that is no YAML counts as unset, since it must not stop the check of every Application. */
export function yamlOrNull(text: string): Json {
  return unlessThrown(YamlSyntaxError, () => parseYamlValue(text)) ?? null;
}
