import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import { ApiError, badRequest, fieldErrors, invalid } from '../../shared/apiserver/meta/status.ts';
import type { PatchType, WriteRequest } from '../../shared/apiserver/meta/write-request.ts';
import { LIMITS } from '../../shared/limits.ts';
import { isObject, type Json, type JsonObject } from '../../shared/value/json.ts';
import { JsonSyntaxError, parseJson } from '../../shared/value/json-text.ts';
import { parseYaml, YamlSyntaxError } from '../../shared/value/yaml/read.ts';
import type { AppContext } from '../http/context.ts';
import { readingBudget } from '../http/memory.ts';
import { jsonBody, mediaType, readText, requireNodes } from '../http/request.ts';
import { requireObjectShape } from '../store/state.ts';
import { repeatedKeys } from './duplicate-keys.ts';

const PATCH_TYPES: ReadonlyMap<string, PatchType | 'apply'> = new Map([
  ['application/json-patch+json', 'json'],
  ['application/merge-patch+json', 'merge'],
  ['application/strategic-merge-patch+json', 'strategic'],
  ['application/apply-patch+yaml', 'apply'],
]);
const OBJECT_TYPES = ['application/json', 'application/yaml'];

type FieldValidation = WriteRequest['fieldValidation'];

/** A body, and a warning for each key that it repeats. */
export interface Decoded<T extends Json> {
  readonly body: T;
  readonly warnings: readonly string[];
}

/** A custom kind declares no patch strategies. */
export function patchMediaTypes(type: ResourceType): string[] {
  return [...PATCH_TYPES]
    .filter(([, patchType]) => patchType !== 'strategic' || !type.definition)
    .map(([name]) => name);
}

export function patchTypeOf(c: AppContext, type: ResourceType): PatchType | 'apply' {
  const accepted = patchMediaTypes(type);
  const patchType = accepted.includes(mediaType(c)) && PATCH_TYPES.get(mediaType(c));
  if (!patchType) throw unsupported(c, accepted);
  return patchType;
}

/** The body of a create, a replace or a delete. Undefined if there is none. */
export async function readObject(c: AppContext, validation: FieldValidation): Promise<Decoded<JsonObject> | undefined> {
  const text = await readText(c, LIMITS.objectBytes);
  if (text === '') return undefined;
  const format = mediaType(c) || 'application/json';
  if (!OBJECT_TYPES.includes(format)) throw unsupported(c, OBJECT_TYPES);
  const { body, warnings } = format === 'application/json' ? decodeJson(text) : decodeYaml(text);
  const refuse = (problems: string): ApiError => badRequest(`strict decoding error: ${problems}`);
  return { body: asObject(body), warnings: heed(warnings, validation, refuse) };
}

export async function readApply(c: AppContext, validation: FieldValidation): Promise<Decoded<JsonObject>> {
  const { body, warnings } = decodeYaml(await readText(c, LIMITS.objectBytes));
  const refuse = (problems: string): ApiError => badRequest(`error strict decoding YAML: ${problems}`);
  return { body: asObject(body), warnings: heed(warnings, validation, refuse) };
}

export async function readPatch(c: AppContext, validation: FieldValidation): Promise<Decoded<Json>> {
  const { body, warnings } = decodeJson(await readText(c, LIMITS.objectBytes));
  const refuse = (problems: string): ApiError =>
    invalid({ group: '', kind: '' }, '', [fieldErrors.invalid('patch', '', `strict decoding error: ${problems}`)]);
  return { body, warnings: heed(warnings, validation, refuse) };
}

function heed(
  problems: readonly string[],
  validation: FieldValidation,
  refuse: (problems: string) => ApiError,
): readonly string[] {
  if (validation === 'Strict' && problems.length > 0) throw refuse(problems.join(', '));
  return validation === 'Ignore' ? [] : problems;
}

function decodeJson(text: string): Decoded<Json> {
  const body = jsonBody(text);
  requireObjectShape(body, 'the body');
  return { body, warnings: repeatedKeys(text).map(({ path }) => `duplicate field ${JSON.stringify(path)}`) };
}

function decodeYaml(text: string): Decoded<Json> {
  try {
    // kubectl sends JSON, which is read many times faster as such.
    const value = asJson(text);
    const reading =
      value === undefined
        ? readingBudget(LIMITS.objectNodes).run(() => parseYaml(text))
        : { value, duplicateKeys: repeatedKeys(text) };
    const warnings = reading.duplicateKeys.map(
      ({ key, line }) => `line ${line}: key ${JSON.stringify(key)} already set in map`,
    );
    requireObjectShape(reading.value, 'the body');
    return { body: reading.value, warnings };
  } catch (error) {
    throw error instanceof YamlSyntaxError ? badRequest(`error decoding YAML: ${error.message}`) : error;
  }
}

function asJson(text: string): Json | undefined {
  try {
    if (!/^\s*\{\s*"/.test(text)) return undefined;
    requireNodes(text, LIMITS.objectNodes);
    return parseJson(text);
  } catch (error) {
    if (error instanceof JsonSyntaxError) return undefined;
    throw error;
  }
}

function asObject(body: Json): JsonObject {
  if (!isObject(body)) throw badRequest('the request body must be one object');
  return body;
}

function unsupported(c: AppContext, accepted: readonly string[]): ApiError {
  const message = mediaType(c).includes('protobuf')
    ? 'protobuf bodies are not supported: send JSON or YAML, as `kubectl create ... --dry-run=client -o yaml | kubectl create -f -` does'
    : `the body of the request was in an unknown format - accepted media types include: ${accepted.join(', ')}`;
  return new ApiError(415, 'UnsupportedMediaType', message);
}
