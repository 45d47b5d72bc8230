// Reads an OCI registry. Helm tells no digest, lists no tags and pulls only charts.
import { getIn, type JsonObject, objectsIn, stringIn, stringsIn } from '../../../shared/value/json.ts';
import { tryParseJson } from '../../../shared/value/json-text.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import { isDirect, proxyFor } from '../proxy.ts';
import { cachedArchive, digestOf, keepArchive } from './chart-cache.ts';
import { patiently } from './rate-limit.ts';
import { apiHost, DOCKER_HUB_API, loginFor } from './registry-login.ts';

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3})$/;
const DIGEST = /^sha256:[\da-f]{64}$/;
const MANIFEST_TYPES =
  'application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json';
const PATIENCE_MS = 10_000;
const LAYER_PATIENCE_MS = 120_000;
const MOST_LAYER_BYTES = 100 * 2 ** 20;
const MOST_PAGES = 100;
const BUSY = [429, 502, 503, 504];

interface Answer {
  readonly status: number;
  readonly headers: Headers;
  readonly bytes: Buffer;
}

interface Asking {
  readonly method?: 'HEAD';
  readonly patienceMs?: number;
  readonly authorization?: string;
}

/** The registry went on refusing requests for their number, which says nothing of what it has. */
export class RateLimited extends CannotRender {}

/** One `oci://` address, read with the runner's login if it asks for one. What it lacks or withholds is undefined. */
export class RegistryRepository {
  readonly isPlainHttp: boolean;
  readonly #url: URL;
  #authorization: string | undefined;

  /** A registry on loopback is always read over plain HTTP. */
  constructor(address: string, plainHttp = false) {
    const { host, hostname, pathname } = new URL(address);
    const path = pathname.replace(/\/+$/, '');
    const isOfficial = apiHost(host) === DOCKER_HUB_API && path.lastIndexOf('/') === 0;
    this.isPlainHttp = plainHttp || LOOPBACK.test(hostname);
    this.#url = new URL(
      `${this.isPlainHttp ? 'http' : 'https'}://${apiHost(host)}/v2${isOfficial ? '/library' : ''}${path}`,
    );
  }

  /** `reference` is a tag or a digest. A tag can move, so it is always looked up, with a HEAD, which Docker Hub does not count. */
  async manifest(reference: string): Promise<{ digest: string; layers: JsonObject[] } | undefined> {
    if (!/^\w[\w.:-]*$/.test(reference)) return undefined;
    const path = `manifests/${reference}`;
    const pinned = reference.includes(':') ? reference : undefined;
    const current = pinned ?? (await this.#read(path, { method: 'HEAD' }))?.headers.get('docker-content-digest');
    const cached = await cachedArchive(current ?? undefined);
    const bytes = cached ?? (await this.#read(path))?.bytes;
    if (!bytes || (pinned && pinned !== digestOf(bytes))) return undefined;
    if (!cached) await keepArchive(bytes);
    return { digest: digestOf(bytes), layers: objectsIn(tryParseJson(bytes.toString()), 'layers') };
  }

  async tags(): Promise<string[] | undefined> {
    const tags: string[] = [];
    for (let page = 0, query = ''; page < MOST_PAGES; page += 1) {
      const listed = await this.#read(`tags/list${query}`);
      if (!listed) break;
      tags.push(...stringsIn(tryParseJson(listed.bytes.toString()), 'tags'));
      const next = /^<[^?>]*(\?[^>]*)>/.exec(listed.headers.get('link') ?? '')?.[1];
      if (next === undefined) return tags;
      query = next;
    }
    return undefined;
  }

  /** The content of one of a manifest's layers, which is cached by its digest. */
  async layer(layer: JsonObject): Promise<Buffer | undefined> {
    const digest = stringIn(layer, 'digest') ?? '';
    if (!DIGEST.test(digest) || !(Number(getIn(layer, 'size')) <= MOST_LAYER_BYTES)) return undefined;
    const cached = await cachedArchive(digest);
    if (cached) return cached;
    const archive = (await this.#read(`blobs/${digest}`, { patienceMs: LAYER_PATIENCE_MS }))?.bytes;
    if (!archive || digestOf(archive) !== digest) return undefined;
    await keepArchive(archive);
    return archive;
  }

  async #read(path: string, how: Asking = {}): Promise<Answer | undefined> {
    const get = (): Promise<Answer | undefined> =>
      ask(new URL(`${this.#url.href}/${path}`), { ...how, authorization: this.#authorization });
    let answer = await get();
    if (answer?.status === 401) {
      this.#authorization = await this.#authorize(answer.headers.get('www-authenticate') ?? '');
      if (this.#authorization) answer = await get();
    }
    return answer?.status === 200 ? answer : undefined;
  }

  /** A change can ask for plain HTTP, so the login goes only where nobody else can read it. */
  async #authorize(challenge: string): Promise<string | undefined> {
    const login = isPrivate(this.#url) ? await loginFor(this.#url.host) : undefined;
    if (!/^bearer /i.test(challenge)) return login;
    const parts = Array.from(
      challenge.matchAll(/(\w+)="([^"]*)"/g),
      ([, name = '', value = '']) => [name, value] as const,
    );
    const { realm = '', ...query } = Object.fromEntries(parts);
    if (!URL.canParse(realm)) return undefined;
    const url = new URL(realm);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    // What is public can still be read when the login has expired.
    for (const authorization of new Set([isPrivate(url) ? login : undefined, undefined])) {
      const grant = tryParseJson((await ask(url, { authorization }))?.bytes.toString() ?? '{}');
      const token = stringIn(grant, 'token') ?? stringIn(grant, 'access_token');
      if (token) return `Bearer ${token}`;
    }
    return undefined;
  }
}

function isPrivate({ protocol, hostname }: URL): boolean {
  return protocol === 'https:' || LOOPBACK.test(hostname);
}

/** As for Helm, loopback needs none. */
async function send(
  url: URL,
  request: { method?: string; headers: Record<string, string>; signal: AbortSignal },
): Promise<Response> {
  const proxy = !LOOPBACK.test(url.hostname) && !isDirect(url.hostname) && proxyFor(url.protocol);
  return proxy ? (await import('./proxied-fetch.ts')).fetchThrough(proxy, url, request) : fetch(url, request);
}

/** Undefined if the server is out of reach. */
async function ask(url: URL, { method, authorization, patienceMs = PATIENCE_MS }: Asking): Promise<Answer | undefined> {
  const attempt = async (): Promise<Answer> => {
    const headers = { accept: MANIFEST_TYPES, ...(authorization && { authorization }) };
    const response = await send(url, { method, headers, signal: AbortSignal.timeout(patienceMs) });
    return { status: response.status, headers: response.headers, bytes: Buffer.from(await response.arrayBuffer()) };
  };
  const answer = await patiently(attempt, ({ status, headers }) =>
    BUSY.includes(status) ? Number(headers.get('retry-after')) || 0 : undefined,
  ).catch(() => undefined);
  if (answer?.status !== 429) return answer;
  throw new RateLimited(
    `${url.host} goes on answering 429, too many requests. Log the runner in to it, or run the check later`,
  );
}
