import { sourceId } from '../../shared/release/report/ids.ts';
import { CannotRender } from '../system/files/cannot-render.ts';

const HTTP_HOST = /^https?:\/\/[\w.:-]+\//;
/** Only an address that git reads as this does: no escapes, queries or options. */
const GIT_ADDRESS = /^(?:(?:https?|ssh):\/\/(?:[\w.-]+@)?(\w[\w.-]*(?::\d+)?)\/|[\w.-]+@(\w[\w.-]*):)[\w./~+-]*$/;

/** The ids that a person has accepted, and the sources that were trusted for that alone. */
export interface AcceptedSources {
  readonly ids: ReadonlySet<string>;
  readonly used: Set<string>;
}

/** Where a render may fetch from: what the team already deploys or has allowed, and never what only the change names. */
export class Trust {
  readonly #configured: readonly string[];
  readonly #chartsAtBase: () => Promise<readonly string[]>;
  readonly #deployed: Set<string>;

  /** `configured`: the base's `remote-sources`. Finding the base commit's charts reads many files, so that waits until it is needed. */
  constructor(
    configured: readonly string[] = [],
    chartsAtBase: () => Promise<readonly string[]> = async () => [],
    deployed: Iterable<string> = [],
    readonly accepted: AcceptedSources = { ids: new Set(), used: new Set() },
  ) {
    this.#configured = configured;
    this.#chartsAtBase = chartsAtBase;
    this.#deployed = new Set(deployed);
  }

  /** Trusts addresses that a live object or the base commit names. */
  add(urls: readonly string[]): void {
    for (const url of urls) this.#deployed.add(url);
  }

  /** The same for one render alone. */
  with(urls: readonly string[]): Trust {
    return urls.length > 0
      ? new Trust(this.#configured, this.#chartsAtBase, [...this.#deployed, ...urls], this.accepted)
      : this;
  }

  /** A chart or an artifact must lie below a trusted address. Throws CannotRender, as the others do. */
  async requireChart(source: string): Promise<void> {
    if (isBelowAny(source, [...this.#configured, ...this.#deployed]) || isBelowAny(source, await this.#chartsAtBase()))
      return;
    this.#requireAccepted(source, urlOf(source) !== undefined);
  }

  /** Kustomize's remote base may be anywhere on a host that is deployed from. Gives that host. */
  requireBase(source: string, file: string): string {
    const url = urlOf(source);
    const hosts = [...this.#deployed].flatMap((each) => HTTP_HOST.exec(`${withScheme(each)}/`)?.[0] ?? []);
    if (url && isBelowAny(source, [...this.#configured, ...hosts])) return url.hostname;
    this.#requireAccepted(source, url !== undefined, file);
    return url?.hostname ?? '';
  }

  /** A git repository may be anywhere on a trusted host. */
  requireRepository(source: string): void {
    const host = gitHostOf(source);
    const isKnown = (each: string): boolean =>
      each === source || (host !== undefined && gitHostOf(`${each}/`) === host);
    if (![...this.#configured, ...this.#deployed].some(isKnown)) this.#requireAccepted(source, host !== undefined);
  }

  #requireAccepted(source: string, isPlain: boolean, file?: string): void {
    if (!isPlain || !this.accepted.ids.has(sourceId(shownSource(source)))) throw refusal(source, isPlain, file);
    this.accepted.used.add(shownSource(source));
  }
}

function refusal(source: string, canBeTrusted: boolean, file?: string): CannotRender {
  const shown = shownSource(source);
  const remedy = canBeTrusted
    ? `To trust it for good, merge \`remote-sources: [${shown}]\` into .fieldgate.yaml`
    : 'Only a plain https://, http:// or oci:// address can be';
  return new CannotRender(
    `the remote source ${shown} is not allowed. ${remedy}`,
    file,
    undefined,
    canBeTrusted ? shown : undefined,
  );
}

/** Without a login or a query. */
function shownSource(source: string): string {
  const url = urlOf(source);
  return url ? `${url.protocol}//${url.host}${url.pathname}` : source.replace(/(?<=\/\/)[^/]*@|\?.*/gs, '');
}

function gitHostOf(source: string): string | undefined {
  const [, afterScheme, scp] = GIT_ADDRESS.exec(source) ?? [];
  return (afterScheme ?? scp)?.toLowerCase();
}

function withScheme(source: string): string {
  return source.replace(/^git::/, '').replace(/^github\.com\//, 'https://github.com/');
}

function isBelowAny(source: string, prefixes: readonly string[]): boolean {
  const url = urlOf(source);
  return url !== undefined && prefixes.some((prefix) => isBelow(url, urlOf(prefix)));
}

/** Only a URL that every tool reads in the same way: no login, no escapes and no dot segments. */
function urlOf(source: string): URL | undefined {
  const text = withScheme(source);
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
