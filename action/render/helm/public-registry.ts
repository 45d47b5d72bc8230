// What an OCI registry tells without a login. Helm has the runner's logins, but tells no digest and lists no tags.
import { getIn, type JsonObject, objectsIn, stringIn, stringsIn } from '../../../shared/value/json.ts';
import { parseJson } from '../../../shared/value/json-text.ts';
import { cachedArchive, digestOf, keepArchive } from './chart-cache.ts';

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3})$/;
const MANIFEST_TYPES =
  'application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json';
const PATIENCE_MS = 10_000;
const LAYER_PATIENCE_MS = 120_000;
const MOST_LAYER_BYTES = 100 * 2 ** 20;
const MOST_PAGES = 100;

/** One `oci://` address. Whatever fails, for want of a login or otherwise, is undefined. */
export class PublicRepository {
  readonly isPlainHttp: boolean;
  readonly #url: string;
  #authorization: { authorization: string } | undefined;

  /** A registry on loopback is always read over plain HTTP. */
  constructor(address: string, plainHttp = false) {
    const { host, hostname, pathname } = new URL(address);
    this.isPlainHttp = plainHttp || LOOPBACK.test(hostname);
    this.#url = `${this.isPlainHttp ? 'http' : 'https'}://${host}/v2${pathname.replace(/\/+$/, '')}`;
  }

  /** `reference` is a tag or a digest. */
  async manifest(reference: string): Promise<{ digest: string; layers: JsonObject[] } | undefined> {
    if (!/^\w[\w.:-]*$/.test(reference)) return undefined;
    const manifest = await this.#read(`${this.#url}/manifests/${reference}`, ({ bytes }) => ({
      digest: digestOf(bytes),
      layers: objectsIn(parseJson(bytes.toString()), 'layers'),
    }));
    return reference.includes(':') && reference !== manifest?.digest ? undefined : manifest;
  }

  async tags(): Promise<string[] | undefined> {
    const tags: string[] = [];
    for (let page = 0, query = ''; page < MOST_PAGES; page += 1) {
      const listed = await this.#read(`${this.#url}/tags/list${query}`, ({ bytes, headers }) => ({
        tags: stringsIn(parseJson(bytes.toString()), 'tags'),
        next: /^<[^?>]*(\?[^>]*)>/.exec(headers.get('link') ?? '')?.[1],
      }));
      if (!listed) break;
      tags.push(...listed.tags);
      if (listed.next === undefined) return tags;
      query = listed.next;
    }
    return undefined;
  }

  /** The content of one of a manifest's layers, which is cached by its digest. */
  async layer(layer: JsonObject): Promise<Buffer | undefined> {
    const digest = stringIn(layer, 'digest') ?? '';
    if (!/^sha256:[\da-f]{64}$/.test(digest) || !(Number(getIn(layer, 'size')) <= MOST_LAYER_BYTES)) return undefined;
    const cached = await cachedArchive(digest);
    if (cached) return cached;
    const archive = await this.#read(`${this.#url}/blobs/${digest}`, ({ bytes }) => bytes, LAYER_PATIENCE_MS);
    if (!archive || digestOf(archive) !== digest) return undefined;
    await keepArchive(archive);
    return archive;
  }

  async #read<T>(
    url: string,
    parse: (answer: { bytes: Buffer; headers: Headers }) => T,
    patienceMs = PATIENCE_MS,
  ): Promise<T | undefined> {
    const signal = AbortSignal.timeout(patienceMs);
    const get = (): Promise<Response> =>
      fetch(url, { headers: { accept: MANIFEST_TYPES, ...this.#authorization }, signal });
    try {
      let response = await get();
      const challenge = response.headers.get('www-authenticate') ?? '';
      if (response.status === 401 && /^bearer /i.test(challenge)) {
        this.#authorization = { authorization: `Bearer ${await anonymousToken(challenge, signal)}` };
        response = await get();
      }
      const bytes = Buffer.from(await response.arrayBuffer());
      return response.ok ? parse({ bytes, headers: response.headers }) : undefined;
    } catch {
      return undefined;
    }
  }
}

async function anonymousToken(challenge: string, signal: AbortSignal): Promise<string | undefined> {
  const parts = Array.from(
    challenge.matchAll(/(\w+)="([^"]*)"/g),
    ([, name = '', value = '']) => [name, value] as const,
  );
  const { realm = '', ...query } = Object.fromEntries(parts);
  const grant = parseJson(await (await fetch(`${realm}?${new URLSearchParams(query).toString()}`, { signal })).text());
  return stringIn(grant, 'token') ?? stringIn(grant, 'access_token');
}
