import { fetch, ProxyAgent, type RequestInit } from 'undici';

/** Node's own `fetch` knows no proxy. This is a file of its own, so that only a run behind one loads the library. */
export function fetchThrough(proxy: URL, url: URL, request: RequestInit): Promise<Response> {
  return fetch(url, { ...request, dispatcher: new ProxyAgent(proxy.href) }) as Promise<Response>;
}
