/** The repository and the branch that a change is for. */
export interface Origin {
  readonly url: string;
  /** Its other addresses, such as those of mirrors. */
  readonly aliases?: readonly string[];
  readonly branch: string;
  /** What `HEAD` means to whoever clones it. */
  readonly defaultBranch: string;
  /** Nothing tells the branch's name, so a release on another may be on this very one. */
  readonly isGuessed?: boolean;
}

/** Where a release takes files from. */
export interface GitSource {
  readonly url: string;
  /** A branch, a tag, a commit or a range of tags. Left out, it is the default branch. */
  readonly revision?: string;
  /** Left out, the revision's spelling decides, as it does in Argo CD. */
  readonly isRange?: boolean;
}

const RANGE = /^[*^~<>=!]|^v?(?:\d+\.)*[xX*](?:$|[.+,-])| |\|\|/;

/** `branch`: it follows the change's branch. `range`: it gets the change with the next tag. `pin`: only by a promotion. */
export function relationOf(origin: Origin, source: GitSource): 'branch' | 'range' | 'pin' | undefined {
  const { url, revision = '', isRange = RANGE.test(revision) } = source;
  if (!isThisRepository(origin, url)) return undefined;
  const branch = revision === '' || revision === 'HEAD' ? origin.defaultBranch : revision.replace(/^refs\/heads\//, '');
  return branch === origin.branch ? 'branch' : isRange ? 'range' : 'pin';
}

export function isThisRepository({ url: own, aliases = [] }: Origin, url: string): boolean {
  return url !== '' && [own, ...aliases].map(repositoryKey).includes(repositoryKey(url));
}

/** The same for every spelling of one repository: https, ssh or scp, with a colon or a slash, any case, with or without a login, port or `.git`. */
export function repositoryKey(url: string): string {
  const text = url.trim().toLowerCase();
  const [, host = '', path = text] =
    /^[a-z][a-z\d+.-]*:\/\/(?:[^/]*@)?([^/]*?)(?::\d*)?(\/.*)?$/.exec(text) ??
    /^(?:[^/@]*@)?([^/:]+)[:/](.*)$/.exec(text) ??
    [];
  const segments = path.split('/').filter(Boolean);
  // GitHub and GitLab also take SSH on port 443, under another name.
  return [host.replace(/^(?:ssh|altssh|www)\./, ''), ...segments].join('/').replace(/\/?\.git$/, '');
}
