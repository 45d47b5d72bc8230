import { minorOf, type ServerInfo } from '../../shared/apiserver/schema/server.ts';

const SERVER = 'server';
const STRUCTURE = 'structure/';

/** An API version's structure as JSON text. */
export interface StructureText {
  readonly apiVersion: string;
  readonly text: string;
}

export interface ServerTexts {
  /** Names this state of the record. */
  readonly key: string;
  readonly server: ServerInfo;
  readonly structures: readonly string[];
}

interface Stored {
  readonly key: string;
  readonly server: ServerInfo;
  /** The `openApiHash` that each stored structure was sent under. */
  readonly hashes: Readonly<Record<string, string>>;
}

/** What a mirror's catalog knows of its API server. A structure is kept only while discovery lists it. */
export class ServerBook {
  constructor(private readonly kv: SyncKvStorage) {}

  /** With the structures of these API versions, or of all. */
  read(apiVersions?: readonly string[]): ServerTexts | undefined {
    const stored = this.kv.get<Stored>(SERVER);
    if (!stored) return undefined;
    const held = Object.keys(stored.hashes).filter((apiVersion) => apiVersions?.includes(apiVersion) ?? true);
    return {
      key: stored.key,
      server: stored.server,
      structures: held.flatMap((each) => this.kv.get<string>(STRUCTURE + each) ?? []),
    };
  }

  /** Gives the record's key, and the API versions whose structure it still lacks. */
  record(server: ServerInfo, structures: readonly StructureText[]): { key: string; wanted: string[] } {
    const before = this.kv.get<Stored>(SERVER);
    if (before && isOutranked(server, before.server)) return { key: before.key, wanted: [] };
    const offered = new Map(structures.map(({ apiVersion, text }) => [apiVersion, text]));
    const [hashes, wanted] = [new Map<string, string>(), new Array<string>()];
    for (const { apiVersion, openApiHash } of server.apis) {
      if (openApiHash === undefined) continue;
      const text = offered.get(apiVersion);
      if (text !== undefined) this.kv.put(STRUCTURE + apiVersion, text);
      if (text !== undefined || before?.hashes[apiVersion] === openApiHash) hashes.set(apiVersion, openApiHash);
      else wanted.push(apiVersion);
    }
    for (const apiVersion of Object.keys(before?.hashes ?? {}))
      if (!hashes.has(apiVersion)) this.kv.delete(STRUCTURE + apiVersion);
    const isSame =
      offered.size === 0 &&
      JSON.stringify([server, [...hashes]]) === JSON.stringify([before?.server, Object.entries(before?.hashes ?? {})]);
    if (before && isSame) return { key: before.key, wanted };
    const key = crypto.randomUUID();
    this.kv.put(SERVER, { key, server, hashes: Object.fromEntries(hashes) } satisfies Stored);
    return { key, wanted };
  }

  clear(): void {
    for (const apiVersion of Object.keys(this.kv.get<Stored>(SERVER)?.hashes ?? {}))
      this.kv.delete(STRUCTURE + apiVersion);
    this.kv.delete(SERVER);
  }
}

/** What a dump suggests replaces the server's own word only if it shows an upgrade. */
function isOutranked(server: ServerInfo, held: ServerInfo): boolean {
  return (
    server.assumed !== undefined &&
    held.assumed === undefined &&
    (minorOf(server.version) ?? 0) <= (minorOf(held.version) ?? 0)
  );
}
