import { Budget } from '../../value/budget.ts';
import { groupedBy } from '../../value/grouping.ts';
import { stringifyJson } from '../../value/json-text.ts';
import { isObject, type Json, type JsonObject, memberAt } from '../../value/json.ts';
import {
  type Located,
  locateYaml,
  parseYamlQuickly,
  type YamlReading,
  YamlSyntaxError,
} from '../../value/yaml/read.ts';
import { type DocumentText, firstContentLine, splitDocuments } from '../../value/yaml/stream.ts';
import { classify, ENCRYPTED, isEncrypted } from './classify.ts';
import { lineOfField } from './field-lines.ts';
import type { Manifest } from './manifest.ts';

/** A file that a deployer would refuse. The message reads `FILE:LINE: problem`, and never quotes the file. */
export class ManifestError extends Error {
  override readonly name = 'ManifestError';

  constructor(
    readonly problem: string,
    readonly file?: string,
    readonly line?: number,
  ) {
    const place = file === undefined ? line && `line ${line}` : line ? `${file}:${line}` : file;
    super(place ? `${place}: ${problem}` : problem);
  }
}

export interface ManifestFile {
  readonly manifests: readonly Manifest[];
  /** Objects that the text defines, but whose values only the deployer can read. */
  readonly encrypted?: readonly Manifest[];
  /** Why the text, or a part of it, was passed over. */
  readonly skipped?: string;
}

/** Two of the reasons for skipping. */
export const EMPTY = 'empty';
export const NO_MANIFEST = 'not a manifest';

const MOST_REPEATED_KEYS = 100;

export type ParsedDocuments = Map<string, YamlReading>;

export interface ReadOptions {
  readonly file?: string;
  /** By document text, filled as they are read. Shared between calls, it has an unchanged document parsed once. */
  readonly parsed?: ParsedDocuments;
}

/** Reads a YAML stream, JSON or a JSON stream as `kubectl apply -f` does. Throws ManifestError. */
export function readManifests(text: string, { file, parsed }: ReadOptions = {}): ManifestFile {
  const found: Contents = { manifests: [], encrypted: [] };
  const budget = Budget.current();
  try {
    for (const document of splitDocuments(text)) {
      const reading = parsed?.get(document.text) ?? budget.run(() => readDocument(document));
      parsed?.set(document.text, reading);
      const before = found.manifests.length;
      if (reading.value !== null) collect(found, reading.value, documentPlace(document, file));
      noteRepeatedKeys(found.manifests, before, reading, document);
    }
  } catch (error) {
    throw error instanceof YamlSyntaxError ? new ManifestError(error.problem, file, error.line) : error;
  }
  const { manifests, encrypted, foreignLine } = found;
  if (manifests.length > 0 && foreignLine) {
    throw new ManifestError('the document has no "apiVersion" and "kind"', file, foreignLine);
  }
  const whyNone = manifests.length > 0 ? undefined : foreignLine ? NO_MANIFEST : EMPTY;
  return { manifests, encrypted, skipped: found.skipped ?? whyNone };
}

/** Its lines count from the document's start, since another file may hold the same text elsewhere. */
function readDocument({ text, line }: DocumentText): YamlReading {
  const { value, duplicateKeys } = parseYamlQuickly(text, line);
  const repeated = duplicateKeys.filter(({ merged }) => !merged);
  return { value, duplicateKeys: repeated.map((key) => ({ ...key, line: key.line - line })) };
}

/** Gives each repeated key to the manifest in which it stands, of those from `first` on. */
function noteRepeatedKeys(manifests: Manifest[], first: number, reading: YamlReading, document: DocumentText): void {
  const keys = reading.duplicateKeys.map(({ key, line }) => ({ key, line: line + document.line }));
  const holderOf = ({ line }: { line: number }): number =>
    Math.max(
      first,
      manifests.findLastIndex((each) => (each.line ?? 0) <= line),
    );
  for (const [index, repeatedKeys] of groupedBy(keys.slice(0, MOST_REPEATED_KEYS), holderOf)) {
    const manifest = manifests[index];
    if (manifest) manifests[index] = { ...manifest, repeatedKeys };
  }
}

interface Contents {
  readonly manifests: Manifest[];
  readonly encrypted: Manifest[];
  skipped?: string;
  foreignLine?: number;
}

/** Where a value stands. `locate` parses again, and gives the value's twin in that reading. */
interface Place {
  readonly file: string | undefined;
  readonly line: number;
  readonly locate: () => { located: Located; twin: Json | undefined };
}

function collect(found: Contents, value: Json, place: Place, inList = false): void {
  const { file, line, locate } = place;
  const classified = classify(value);
  switch (classified.is) {
    case 'manifest':
      found.manifests.push({
        object: classified.object,
        ...(file !== undefined && { file }),
        line,
        lineOf: (path) => lineOfField(locate().located, locate().twin, path) ?? line,
      });
      return;
    case 'list':
      for (const [index, item] of classified.items.entries()) {
        collect(found, withListSeal(withListType(item, value), value), itemPlace(place, index), true);
      }
      return;
    case 'skipped':
      found.skipped = classified.reason;
      if (classified.reason === ENCRYPTED && isObject(value)) found.encrypted.push({ object: value, file, line });
      return;
    case 'foreign':
      if (inList) throw new ManifestError('an item of the list has no "apiVersion" and "kind"', file, line);
      found.foreignLine ??= line;
      return;
    case 'broken':
      throw new ManifestError(classified.problem, file, line);
  }
}

/** The items of a typed list, such as a ConfigMapList, may leave their type out. */
export function withListType(item: Json, list: Json): Json {
  if (!isObject(item) || !isObject(list) || item.kind !== undefined || item.apiVersion !== undefined) return item;
  const { apiVersion = null, kind }: JsonObject = list;
  return typeof kind === 'string' ? { apiVersion, kind: kind.slice(0, -'List'.length), ...item } : item;
}

/** SOPS encrypts a list's values in place. An item that holds none of them can be read like any other. */
function withListSeal(item: Json, list: Json): Json {
  const isSealed = isObject(list) && isEncrypted(list) && stringifyJson(item).includes('"ENC[');
  return isSealed && isObject(item) ? { ...item, sops: list.sops ?? null } : item;
}

function documentPlace(document: DocumentText, file: string | undefined): Place {
  let located: Located | undefined;
  return {
    file,
    line: firstContentLine(document),
    locate: () => {
      located ??= locateYaml(document.text, document.line);
      return { located, twin: located.value };
    },
  };
}

function itemPlace(list: Place, index: number): Place {
  const { located, twin } = list.locate();
  const items = memberAt(twin, 'items');
  return {
    file: list.file,
    line: located.lineOf(items, index) ?? list.line,
    locate: () => ({ located, twin: memberAt(items, index) }),
  };
}
