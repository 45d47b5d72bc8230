import { keptIn } from '../../value/grouping.ts';

/** A URL as Go reads it, which is stricter and normalises less than the web's URL. */
export interface Url {
  readonly scheme: string;
  /** With its port. */
  readonly host: string;
  readonly path: string;
  readonly query: string;
}

const SCHEME = /^([a-z][a-z\d+.-]*):/i;
const HOST =
  /^(?:\[[^\]]*\](?::\d*)?|(?:(?:[\w.~!$&'()*+,;=<>"\]\x80-\uFFFF-]|%[89a-f][\da-f]|%25)|[:[](?=.*:))*(?::\d*)?)$/i;
const USER = /^[\w.~!$&'()*+,;=:%@-]*$/;
const BAD_ESCAPE = /%(?![\da-f]{2})/i;
const LONGEST_HOST = 2000;

/** An absolute URL or an absolute path. Undefined for any other text. */
export function parseUrl(text: string): Url | undefined {
  // oxlint-disable-next-line no-control-regex
  if (/[\x00-\x1f\x7f]/.test(text)) return undefined;
  const [prefix = '', scheme = ''] = SCHEME.exec(text) ?? [];
  const [, target = '', query = ''] = /^([^?]*)\??([^#]*)/.exec(text.slice(prefix.length)) ?? [];
  const parts = { scheme: scheme.toLowerCase(), host: '', path: '', query };
  if (!target.startsWith('/')) return scheme || text === '*' ? parts : undefined;
  const [, authority = '', path = target] = (scheme && /^\/\/([^/]*)(.*)$/s.exec(target)) || [];
  const at = authority.lastIndexOf('@');
  const [user, host] = [authority.slice(0, Math.max(at, 0)), authority.slice(at + 1)];
  if (host.length > LONGEST_HOST || !HOST.test(host) || !USER.test(user) || BAD_ESCAPE.test(user + path))
    return undefined;
  return { ...parts, host, path: path.replace(/#.*/s, '') };
}

export function splitHost({ host }: Url): { hostname: string; port: string } {
  const [suffix = '', port = ''] = /:(\d*)$/.exec(host) ?? [];
  return { hostname: host.slice(0, host.length - suffix.length).replace(/^\[(.*)\]$/, '$1'), port };
}

export function escapedPath({ path }: Url): string {
  if (/^[\w.~!$&'()*+,;=:@[\]%/-]*$/.test(path)) return path;
  const hex = (byte: number): string => `%${byte.toString(16).toUpperCase().padStart(2, '0')}`;
  return path.replace(/[^\w.~$&+,/:;=@%-]/gu, (character) =>
    Array.from(new TextEncoder().encode(character), hex).join(''),
  );
}

export function queryOf({ query }: Url): Map<string, string[]> {
  const sound = query.split('&').filter((pair) => !pair.includes(';') && !BAD_ESCAPE.test(pair));
  const values = new Map<string, string[]>();
  new URLSearchParams(`?${sound.join('&')}`).forEach((value, key) => keptIn(values, key, () => []).push(value));
  return values;
}
