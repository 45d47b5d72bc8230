import { parseServerVersion, type ServerVersion } from '../../apiserver/schema/server.ts';
import { Budget } from '../../value/budget.ts';
import { JsonSyntaxError, parseJson } from '../../value/json-text.ts';
import { isObject, type Json, type JsonObject, listIn, stringIn } from '../../value/json.ts';
import { unlessThrown } from '../../value/unless-thrown.ts';
import { parseYamlValue, YamlSyntaxError } from '../../value/yaml/read.ts';
import { splitDocuments } from '../../value/yaml/stream.ts';

/** Why a text cannot stand for a cluster. The message never quotes it, since it may hold Secrets. */
export class DumpError extends Error {
  override readonly name = 'DumpError';
}

const HOW_TO_DUMP = 'make it with kubectl get -o json --show-managed-fields';
/** A List wraps its objects in this many levels. */
const ENVELOPE = 2;

export interface Dump {
  readonly objects: readonly JsonObject[];
  /** Those that stood in no List, as after `kubectl get KIND NAME`. They say nothing of other objects. */
  readonly bare: ReadonlySet<JsonObject>;
}

/** The objects in what `kubectl get` printed: Lists or single objects, as JSON or YAML, one after another. */
export function parseDump(text: string): Dump {
  return dumpOf(parseDocuments(text));
}

/** The same, of documents that are parsed already. */
export function dumpOf(parsed: readonly Json[]): Dump {
  const documents = parsed.filter((document) => document !== null);
  if (documents.length === 0) throw new DumpError(`it is empty; ${HOW_TO_DUMP}`);
  const objects = documents.flatMap(objectsOf);
  if (objects.length > 0 && !objects.some((object) => listIn(object, 'metadata', 'managedFields').length > 0)) {
    throw new DumpError(`no object in it has managedFields, so nothing tells who owns a field; ${HOW_TO_DUMP}`);
  }
  const whole = new Set<Json>(documents);
  return { objects, bare: new Set(objects.filter((object) => whole.has(object))) };
}

/** The version that a person gives with a dump. */
export function dumpVersion(text: string | undefined): ServerVersion | undefined {
  const version = text === undefined ? undefined : parseServerVersion(text);
  if (text !== undefined && !version)
    throw new DumpError('its Kubernetes version must be written like 1.33 or v1.33.4');
  return version;
}

function parseDocuments(text: string): Json[] {
  const json = unlessThrown(JsonSyntaxError, () => parseJson(text, ENVELOPE));
  if (json !== undefined) return [json];
  try {
    const budget = new Budget();
    return splitDocuments(text).map((document) => budget.run(() => parseYamlValue(document.text, document.line)));
  } catch (error) {
    throw error instanceof YamlSyntaxError ? new DumpError(`line ${error.line}: ${error.problem}`) : error;
  }
}

function objectsOf(document: Json): JsonObject[] {
  const kind = stringIn(document, 'kind');
  if (!isObject(document) || !kind?.endsWith('List') || document.items === undefined) return [checked(document)];
  if (document.items !== null && !Array.isArray(document.items)) throw new DumpError('"items" is not a list');
  // The objects of the other pages would be taken for absent.
  if (stringIn(document, 'metadata', 'continue'))
    throw new DumpError(`it is one page of a longer list; ${HOW_TO_DUMP}`);

  // The items of a typed list, as the API server sends it, leave their type out.
  const type = { apiVersion: document.apiVersion ?? null, kind: kind.slice(0, -'List'.length) };
  return listIn(document, 'items').flatMap((item) =>
    objectsOf(isObject(item) && item.kind === undefined ? { ...type, ...item } : item),
  );
}

function checked(value: Json): JsonObject {
  const isNamed = stringIn(value, 'apiVersion') && stringIn(value, 'kind') && stringIn(value, 'metadata', 'name');
  if (isObject(value) && isNamed) return value;
  throw new DumpError(`it holds something without "apiVersion", "kind" and "metadata.name"; ${HOW_TO_DUMP}`);
}
