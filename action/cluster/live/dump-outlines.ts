import { isUtf8 } from 'node:buffer';
import { withoutSchemas } from '../../../shared/apiserver/custom/definition.ts';
import { type Dump, DumpError, dumpOf, parseDump } from '../../../shared/release/live/dump.ts';
import { withListType } from '../../../shared/release/manifest/read-manifests.ts';
import { CRD, refOf, sameKind } from '../../../shared/apiserver/meta/object-ref.ts';
import { decodeText } from '../../../shared/value/text/decode.ts';
import { equal, isObject, type Json, type JsonObject, listIn, objectIn, stringIn } from '../../../shared/value/json.ts';
import { JsonSyntaxError, parseJson, parseStored, stringifyJson } from '../../../shared/value/json-text.ts';
import { parseYamlValue, YamlSyntaxError } from '../../../shared/value/yaml/read.ts';
import { splitDocuments } from '../../../shared/value/yaml/stream.ts';
import { cutJson, cutYaml, type DumpDocument } from './dump-pieces.ts';

/** Sync leaves an object that is nested beyond the limit unknown by itself, so one need not spoil the file. */
const SPARE_LEVELS = 1000;

interface Source {
  readonly bytes: number;
  readonly read: () => Json;
}

/** A dump whose objects are outlines: their type, names and versions. Each is parsed again when it is wanted whole. */
export class OutlinedDump {
  readonly #sources = new Map<JsonObject, Source>();
  readonly #keepsWhole: boolean;
  readonly dump: Dump;

  /** With `keepsWhole` the text is still read in pieces, but no object is reduced. Throws a DumpError. */
  constructor(bytes: Buffer, { keepsWhole = false } = {}) {
    this.#keepsWhole = keepsWhole;
    this.dump = this.#outlined(bytes) ?? parseDump(textOf(bytes));
  }

  whole(outline: JsonObject): JsonObject {
    return (this.#sources.get(outline)?.read() as JsonObject | undefined) ?? outline;
  }

  /** What it takes to make it whole. */
  bytesOf(outline: JsonObject): number {
    return this.#sources.get(outline)?.bytes ?? 0;
  }

  /** Undefined for a text that is unusual or wrong. Read as one, it gives its objects or an error with the right line. */
  #outlined(bytes: Buffer): Dump | undefined {
    const json = cutJson(bytes);
    if (!json && !isUtf8(bytes)) return undefined;
    try {
      return dumpOf((json ?? cutYaml(bytes)).map((document) => this.#document(document, json !== undefined)));
    } catch (error) {
      if (error instanceof JsonSyntaxError || error instanceof YamlSyntaxError || error instanceof DumpError)
        return undefined;
      throw error;
    }
  }

  #document({ frame, items }: DumpDocument, isJson: boolean): Json {
    const spare = this.#keepsWhole ? 0 : SPARE_LEVELS;
    const parse = (piece: Buffer): Json => (isJson ? parseJson(textOf(piece), spare) : parseOneDocument(textOf(piece)));
    if (!items) return this.#outline({ bytes: frame.length, read: () => parse(frame) });
    const list = parse(frame);
    const parseItem = (piece: Buffer): Json => (isJson ? parse(piece) : (listIn(parse(piece))[0] ?? null));
    const isList = stringIn(list, 'kind')?.endsWith('List');
    if (!isObject(list) || !equal(list.items, [0])) throw new DumpError('what was cut out is not its "items"');
    if (!isList) return { ...list, items: items.map(parseItem) };
    const outline = (piece: Buffer): Json =>
      this.#outline({ bytes: piece.length, read: () => withListType(parseItem(piece), list) });
    return { ...list, items: items.map(outline) };
  }

  #outline(source: Source): Json {
    const object = source.read();
    if (this.#keepsWhole || !isObject(object) || object.items !== undefined || object.kind === undefined) return object;
    const { apiVersion, kind } = object;
    const { name, namespace, uid, resourceVersion, creationTimestamp } = objectIn(object, 'metadata') ?? {};
    // That it has owners is all that counts here.
    const managedFields = listIn(object, 'metadata', 'managedFields').length > 0 ? [{}] : undefined;
    const metadata = { name, namespace, uid, resourceVersion, creationTimestamp, managedFields };
    const spec = sameKind(refOf(object), CRD) ? withoutSchemas(object).spec : undefined;
    // A copy, since a part of a string keeps all of it in memory.
    const outline = parseStored(stringifyJson({ apiVersion, kind, metadata, spec }));
    this.#sources.set(outline, source);
    return outline;
  }
}

export function textOf(bytes: Uint8Array): string {
  const text = decodeText(bytes);
  if (text === undefined) throw new DumpError('it is not UTF-8 text');
  return text;
}

/** The YAML reader would pass over what follows the first. */
function parseOneDocument(text: string): Json {
  const [first, second] = splitDocuments(text);
  if (second) throw new DumpError('it is not cut as kubectl cuts it');
  return first ? parseYamlValue(first.text) : null;
}
