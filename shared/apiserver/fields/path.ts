import { canonicalJson, tryParseJson } from '../../value/json-text.ts';
import { compareText, isObject, type Json, type JsonObject } from '../../value/json.ts';
import { rememberingCommon } from '../../value/remember.ts';

/**
 * One step into a value, in its canonical FieldsV1 spelling, so that equal steps are equal strings:
 * `f:name` for a map key, `k:{"name":"a"}` for a keyed item, `v:"a"` for a set item, `i:0` for a position.
 */
export type Step = string;
export type Path = readonly Step[];

export type ParsedStep =
  | { readonly type: 'field'; readonly name: string }
  | { readonly type: 'key'; readonly key: JsonObject }
  | { readonly type: 'value'; readonly value: Json }
  | { readonly type: 'index'; readonly index: number };

export class PathError extends Error {
  override readonly name = 'PathError';
}

export const fieldStep = (name: string): Step => `f:${name}`;
export const keyStep = (key: JsonObject): Step => `k:${canonicalJson(key)}`;
export const valueStep = (value: Json): Step => `v:${canonicalJson(value)}`;
export const indexStep = (index: number): Step => `i:${index}`;

export function fieldPath(...names: readonly string[]): Path {
  return names.map(fieldStep);
}

/** The map key that a step names, if it names one. */
export function fieldName(step: Step): string | undefined {
  return step.startsWith('f:') ? step.slice(2) : undefined;
}

export const parseStep = rememberingCommon((step: Step): ParsedStep => {
  const name = fieldName(step);
  if (name !== undefined) return { type: 'field', name };
  if (/^i:\d{1,9}$/.test(step)) return { type: 'index', index: Number(step.slice(2)) };
  const value = /^[kv]:/.test(step) ? tryParseJson(step.slice(2)) : undefined;
  if (step.startsWith('v:') && value !== undefined) return { type: 'value', value };
  if (isObject(value)) return { type: 'key', key: value };
  throw new PathError(`${JSON.stringify(step.slice(0, 80))} is not a FieldsV1 key`);
});

/** Spells a path as the API server does: `.spec.containers[name="main"].image`. */
export function formatPath(path: Path): string {
  return path.map(formatStep).join('');
}

export const formatStep = rememberingCommon((step: Step): string => {
  const parsed = parseStep(step);
  switch (parsed.type) {
    case 'field':
      return `.${parsed.name}`;
    case 'key':
      return `[${formatMembers(parsed.key).join(',')}]`;
    case 'value':
      return `[=${formatValue(parsed.value)}]`;
    case 'index':
      return `[${parsed.index}]`;
  }
});

function formatMembers(object: JsonObject): string[] {
  return Object.entries(object)
    .sort(([a], [b]) => compareText(a, b))
    .map(([name, value]) => `${name}=${formatValue(value)}`);
}

function formatValue(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(formatValue).join(',')}]`;
  if (isObject(value)) return formatMembers(value).join('');
  return typeof value === 'string' ? JSON.stringify(value) : String(value);
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((step, index) => step === path[index]);
}

/** The keys of a JSON Pointer, such as `/spec/containers/0/image`. */
export function keysOfPointer(pointer: string): string[] {
  const [, ...keys] = pointer.split('/');
  return keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}
