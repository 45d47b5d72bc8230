import { fieldPath, fieldStep, type Path, startsWith } from '../../apiserver/fields/path.ts';
import { isObject, type Json, type JsonObject, mapValues } from '../../value/json.ts';
import { MASK } from './mask.ts';

export const ENV: Path = fieldPath('spec', 'env');

export function isEnv(path: Path): boolean {
  return startsWith(path, ENV);
}

export interface EnvValue {
  readonly path: Path;
  readonly value: Json;
}

/** Replaces each value at or under `spec.env`. A list is one value, and null is none. `path` is where `value` stands. */
export function mapEnv(value: JsonObject, change: (found: EnvValue) => Json): JsonObject;
export function mapEnv(value: Json, change: (found: EnvValue) => Json, path: Path): Json;
export function mapEnv(value: Json, change: (found: EnvValue) => Json, path: Path = []): Json {
  const isInside = isEnv(path);
  if (value === null || !(isInside || startsWith(ENV, path))) return value;
  if (!isObject(value)) return isInside ? change({ path, value }) : value;
  return mapValues(value, (member, key) => mapEnv(member, change, [...path, fieldStep(key)]));
}

/** In the order in which `mapEnv` meets them. */
export function envValues(document: JsonObject): EnvValue[] {
  const values: EnvValue[] = [];
  mapEnv(document, (found) => values.push(found));
  return values;
}

/** The values that are only the mask. No stored value is. */
export function maskedPaths(document: JsonObject): Path[] {
  return envValues(document).flatMap(({ path, value }) => (value === MASK ? [path] : []));
}

/** What stands at `path` in a document, fit to be shown to anyone. */
export function maskEnv(value: Json, path: Path): Json {
  return mapEnv(value, () => MASK, path);
}
