import { isObject, type Json, type JsonObject } from '../../shared/value/json.ts';
import { parseYamlValue, YamlSyntaxError } from '../../shared/value/yaml/read.ts';
import type { Tree } from '../system/files/tree.ts';

/** A file that configures Kustomize or Helm. */
export async function readToolFile(tree: Tree, path: string): Promise<JsonObject> {
  try {
    const value = parseYamlValue(await tree.readText(path));
    return isObject(value) ? value : {};
  } catch (error) {
    throw error instanceof YamlSyntaxError ? tree.error(path, error.problem, error.line) : error;
  }
}

/** The values at a path of lower-case keys, through any lists. Go matches keys in any case, so this must too. */
export function valuesAt(value: Json, ...keys: readonly string[]): Json[] {
  const found: Json[] = [];
  collect(value, keys, 0, found);
  return found;
}

/** A map's key, as `valuesAt` names it. */
export function folded(name: string): string {
  return name.normalize('NFKC').toLowerCase();
}

function collect(value: Json, keys: readonly string[], depth: number, found: Json[]): void {
  if (Array.isArray(value)) for (const item of value) collect(item, keys, depth, found);
  else if (depth === keys.length) found.push(value);
  else if (isObject(value))
    for (const name in value) if (folded(name) === keys[depth]) collect(value[name] ?? null, keys, depth + 1, found);
}

export function stringsAt(value: Json, ...keys: readonly string[]): string[] {
  return valuesAt(value, ...keys).filter((found) => typeof found === 'string');
}
