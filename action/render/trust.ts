import { repositoryKey } from '../../shared/release/origin.ts';
import type { RegisteredRepository } from '../../shared/tools/argocd/repository-secret.ts';
import { sourceId } from '../../shared/release/report/ids.ts';
import { CannotRender } from '../system/files/cannot-render.ts';
import type { Tree } from '../system/files/tree.ts';

const HTTP_HOST = /^https?:\/\/[\w.:-]+\//;
/** Only an address that git reads as this does: no escapes, queries or options. */
const GIT_ADDRESS = /^(?:(?:https?|ssh):\/\/(?:[\w.-]+@)?(\w[\w.-]*(?::\d+)?)\/|[\w.-]+@(\w[\w.-]*):)[\w./~+-]*$/;

/** The ids that a person has accepted, and the sources that were trusted for that alone. */
export interface AcceptedSources {
  readonly ids: ReadonlySet<string>;
  readonly used: Set<string>;
}

/** What takes work to find, and so is asked only about a source that nothing else trusts. */
interface Lookups {
  readonly chartsAtBase: () => Promise<readonly string[]>;
  /** By the installations of Argo CD. */
  readonly registered: Map<string, () => Promise<readonly RegisteredRepository[]>>;
  readonly trees: WeakMap<Tree, () => Promise<boolean>>;
}

/** Where a render may fetch from: what the team already deploys or has allowed, and never what only the change names. */
export class Trust {
  readonly #configured: readonly string[];
  readonly #deployed = new Set<string>();
  #lookups: Lookups;

  /** `configured`: the base's `remote-sources`. */
  constructor(
    configured: readonly string[] = [],
    chartsAtBase: Lookups['chartsAtBase'] = async () => [],
    readonly accepted: AcceptedSources = { ids: new Set(), used: new Set() },
  ) {
    this.#configured = configured;
    this.#lookups = { chartsAtBase, registered: new Map(), trees: new WeakMap() };
  }

  /** Trusts addresses that a live object or the base commit names. */
  add(urls: readonly string[]): void {
    for (const url of urls) this.#deployed.add(url);
  }

  /** The same for one render alone. */
  with(urls: readonly string[]): Trust {
    if (urls.length === 0) return this;
    const wider = new Trust(this.#configured, undefined, this.accepted);
    wider.#lookups = this.#lookups;
    wider.add([...this.#deployed, ...urls]);
    return wider;
  }

  /** Trusts the repositories that are registered in an installation of Argo CD. */
  addRegistered(installation: string, find: () => Promise<readonly RegisteredRepository[]>): void {
    this.#lookups.registered.set(installation, find);
  }

  async registered(): Promise<RegisteredRepository[]> {
    return (await Promise.all(Array.from(this.#lookups.registered.values(), (find) => find()))).flat();
  }

  /** Trusts what the files of a tree depend on, if it turns out that the change's author cannot have written them. */
  addTree(tree: Tree, isTrusted: () => Promise<boolean>): void {
    this.#lookups.trees.set(tree, isTrusted);
  }

  async hasTree(tree: Tree): Promise<boolean> {
    return (await this.#lookups.trees.get(tree)?.()) ?? false;
  }

  /** A chart or an artifact must lie below a trusted address, or be `namedIn` a trusted tree. Throws CannotRender, as the others do. */
  async requireChart(source: string, namedIn?: Tree): Promise<void> {
    if (!urlOf(source)) throw refusal(source, false);
    const isTrusted =
      (await this.#trusts((deployed) => isBelowAny(source, [...this.#configured, ...deployed]))) ||
      isBelowAny(source, await this.#lookups.chartsAtBase()) ||
      (namedIn && (await this.hasTree(namedIn)));
    if (!isTrusted) this.#requireAccepted(source);
  }

  /** Kustomize's remote base may be anywhere on a host that is deployed from. Gives that host. */
  async requireBase(source: string, file: string, namedIn?: Tree): Promise<string> {
    const url = urlOf(source);
    if (!url) throw refusal(source, false, file);
    const hostOf = (each: string): string | [] => HTTP_HOST.exec(`${withScheme(each)}/`)?.[0] ?? [];
    const isTrusted =
      (await this.#trusts((deployed) => isBelowAny(source, [...this.#configured, ...deployed.flatMap(hostOf)]))) ||
      (namedIn && (await this.hasTree(namedIn)));
    if (!isTrusted) this.#requireAccepted(source, file);
    return url.hostname;
  }

  /** A git repository may be anywhere on a trusted host. */
  async requireRepository(source: string): Promise<void> {
    const host = gitHostOf(source);
    const isKnown = (each: string): boolean =>
      each === source || (host !== undefined && gitHostOf(`${each}/`) === host);
    if (!(await this.#trusts((deployed) => [...this.#configured, ...deployed].some(isKnown))))
      this.#requireAccepted(source);
  }

  /** Whether a git repository is trusted itself, and not only for its host, on which anyone may have one. */
  async namesRepository(source: string): Promise<boolean> {
    if (this.accepted.used.has(shownSource(source))) return true;
    const isAbove = (each: string): boolean =>
      !each.startsWith('oci://') && `${repositoryKey(source)}/`.startsWith(`${repositoryKey(each)}/`);
    return this.#trusts((deployed) => !source.includes('..') && [...this.#configured, ...deployed].some(isAbove));
  }

  async #trusts(fits: (deployed: readonly string[]) => boolean): Promise<boolean> {
    return fits([...this.#deployed]) || fits((await this.registered()).map(({ url }) => url));
  }

  #requireAccepted(source: string, file?: string): void {
    if (!isPlain(source) || !this.accepted.ids.has(sourceId(shownSource(source)))) throw refusal(source, true, file);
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
    canBeTrusted && isPlain(source) ? shown : undefined,
  );
}

/** Only then does the report show all that an acceptance would trust. */
function isPlain(source: string): boolean {
  return urlOf(source) !== undefined || gitHostOf(source) !== undefined;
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
  const fits = /^(?:https?|oci):\/\/[\w.:-]+(?:\/[\w./~+-]*)?$/.test(location) && !/\/\.\.?(?:\/|$)/.test(location);
  return fits && URL.canParse(text) ? new URL(text) : undefined;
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
