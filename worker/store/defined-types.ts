import { CRD, type GroupKind, kindKey } from '../../shared/apiserver/meta/object-ref.ts';
import { Registry } from '../../shared/apiserver/api/registry.ts';
import { BuiltInKinds, NEWEST_KINDS } from '../../shared/apiserver/kinds/built-in.ts';
import type { ApiStructure, ServerInfo } from '../../shared/apiserver/schema/server.ts';
import type { JsonObject } from '../../shared/value/json.ts';
import { parseStored } from '../../shared/value/json-text.ts';
import { SizedCache } from '../platform/sized-cache.ts';
import type { CatalogClient } from './catalog-client.ts';
import type { Entry, Head } from './records.ts';
import type { ServerTexts } from './server-book.ts';

/** Names one state of a CRD, which may be far larger than the objects that it defines, or of a mirror's API server. */
export interface Definition {
  /** The CRD's. Left out for the server. */
  readonly name?: string;
  readonly key: string;
}

const KEPT_CHARACTERS = 4 * 1024 * 1024;

/** For a standalone cluster, and for a mirror that has no record of its server. */
export const NEWEST_TYPES = new Registry();

interface Parsed {
  readonly registry: Registry;
  readonly server?: ServerInfo;
}

/** This isolate's parsed definitions. A key never comes to mean anything else. */
const kept = new SizedCache<Parsed>(KEPT_CHARACTERS);

/** What defines each of these kinds, by `kindKey`. One call, or none if all are built in. Ask after reading. */
export async function definitionsOf(
  catalog: CatalogClient,
  kinds: readonly GroupKind[],
): Promise<Map<string, Definition | undefined>> {
  const distinct = new Map(kinds.map(({ group, kind }) => [kindKey({ group, kind }), { group, kind }]));
  const custom = [...distinct.values()].filter((kind) => !NEWEST_KINDS.knows(kind));
  const wanted = custom.map((kind) => ({ definitionOf: kind }));
  const { head, found } =
    custom.length > 0 ? await catalog.read({ wanted, parts: [] }) : { head: catalog.head, found: [] };
  const crds = new Map(custom.map((kind, index) => [kindKey(kind), definitionIn(head, found[index]?.entry)]));
  return new Map([...distinct.keys()].map((key) => [key, crds.get(key) ?? serverIn(head)]));
}

export function definitionIn(head: Head | undefined, entry: Entry | undefined): Definition | undefined {
  return head && entry?.exists ? { name: entry.ref.name, key: `${head.epoch}/${entry.sequence}` } : undefined;
}

export function serverIn(head: Head | undefined): Definition | undefined {
  return head?.server === undefined ? undefined : { key: head.server };
}

/** The types of a CRD or of a server, which are read from the catalog unless this isolate has them. */
export async function typesWith(catalog: CatalogClient, definition: Definition | undefined): Promise<Registry> {
  return (await parsed(catalog, definition))?.registry ?? NEWEST_TYPES;
}

/** The record of the API server whose cluster has just been read, likewise. */
export async function keptServer(catalog: CatalogClient): Promise<ServerInfo | undefined> {
  return (await parsed(catalog, serverIn(catalog.head)))?.server;
}

async function parsed(catalog: CatalogClient, definition: Definition | undefined): Promise<Parsed | undefined> {
  if (!definition) return undefined;
  const { key, name } = definition;
  return kept.get(key) ?? (name === undefined ? serverTypes(catalog) : customTypes(catalog, name));
}

async function customTypes(catalog: CatalogClient, name: string): Promise<Parsed | undefined> {
  const { head, found } = await catalog.read({ wanted: [{ ...CRD, namespace: '', name }], parts: ['object'] });
  const [current, text] = [definitionIn(head, found[0]?.entry), found[0]?.object];
  if (!current || text === undefined) return undefined;
  return kept.set(current.key, { registry: new Registry([parseStored(text)]) }, text.length);
}

async function serverTypes(catalog: CatalogClient): Promise<Parsed | undefined> {
  const record = await catalog.ask((remote) => remote.server());
  if (!record) return undefined;
  const kinds = new BuiltInKinds({ ...record.server, structures: parsedStructures(record) });
  const size = record.structures.reduce((sum, text) => sum + text.length, JSON.stringify(record.server).length);
  return kept.set(record.key, { registry: new Registry([], kinds), server: record.server }, size);
}

export function parsedStructures(record: ServerTexts | undefined): ApiStructure[] {
  return record?.structures.map((text) => parseStored(text) as unknown as ApiStructure) ?? [];
}

/** Every CRD, without its schemas. */
export async function outlinesOf(catalog: CatalogClient): Promise<JsonObject[]> {
  const { found } = await catalog.scan({ selection: CRD, parts: ['outline'] });
  const outlines: JsonObject[] = [];
  for await (const { outline } of found) if (outline !== undefined) outlines.push(parseStored(outline));
  return outlines;
}
