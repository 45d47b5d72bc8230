import { CannotRender } from '../system/files/cannot-render.ts';
import type { Tree } from '../system/files/tree.ts';

/** Whom the team already trusts, as URL prefixes. */
export interface Trust {
  readonly remoteSources: readonly string[];
  /** The chart sources that the base commit names. Finding them reads many files, so it is done only on demand. */
  readonly namedAtBase?: () => Promise<readonly string[]>;
}

/** Throws unless a chart may be fetched from there. */
export async function requireTrusted(
  source: string,
  trust: Trust,
  trusted: readonly string[],
  file?: string,
): Promise<void> {
  const url = urlOf(source);
  const isIn = (prefixes: readonly string[]): boolean =>
    url !== undefined && prefixes.some((prefix) => isBelow(url, urlOf(prefix)));
  if (isIn(trust.remoteSources) || isIn(trusted) || isIn((await trust.namedAtBase?.()) ?? [])) return;
  const shown = shownSource(source);
  const remedy = url
    ? `To trust it, first merge \`remote-sources: [${shown}]\` into .fieldgate.yaml`
    : 'Only a plain https://, http:// or oci:// address can be';
  throw new CannotRender(
    `the remote source ${shown} is not allowed: neither the base commit nor the cluster names it. ${remedy}`,
    file,
  );
}

/** Without a login or a query. */
export function shownSource(source: string): string {
  const url = urlOf(source);
  return url ? `${url.protocol}//${url.host}${url.pathname}` : source.replace(/(?<=\/\/)[^/]*@|\?.*/gs, '');
}

/** Gives the host of a remote source that `file` names, and throws unless the configuration allows that source. */
export function allowedHost(source: string, allowed: readonly string[], tree: Tree, file: string): string {
  const url = urlOf(source);
  if (url && allowed.some((prefix) => isBelow(url, urlOf(prefix)))) return url.hostname;
  const shown = shownSource(source);
  throw tree.error(
    file,
    `the remote source ${shown} is not allowed: "remote-sources" in the base commit's configuration must list it`,
  );
}

/** Only a URL that every tool reads in the same way: no login, no escapes and no dot segments. */
function urlOf(source: string): URL | undefined {
  const text = source.replace(/^git::/, '').replace(/^github\.com\//, 'https://github.com/');
  const [location = ''] = text.split('?');
  const isPlain = /^(?:https?|oci):\/\/[\w.:-]+(?:\/[\w./~+-]*)?$/.test(location) && !/\/\.\.?(?:\/|$)/.test(location);
  return isPlain && URL.canParse(text) ? new URL(text) : undefined;
}

/** By whole segments, so that `/shop` does not allow `/shop-evil`. */
function isBelow(url: URL, prefix: URL | undefined): boolean {
  if (url.protocol !== prefix?.protocol || url.host !== prefix.host) return false;
  const segments = ({ pathname }: URL): string[] =>
    pathname
      .split('/')
      .filter(Boolean)
      .map((name) => name.replace(/\.git$/, ''));
  const have = segments(url);
  return segments(prefix).every((name, index) => name === have[index]);
}
