/** The repository and the branch that a change is for. */
export interface Origin {
  readonly url: string;
  readonly branch: string;
  /** What `HEAD` means to whoever clones it. */
  readonly defaultBranch: string;
}

/** Whether a source with this address and revision follows the change's branch. No revision is the default branch. */
export function follows(origin: Origin, url: string, revision = ''): boolean {
  const branch = revision === '' || revision === 'HEAD' ? origin.defaultBranch : revision.replace(/^refs\/heads\//, '');
  return branch === origin.branch && repositoryKey(url) === repositoryKey(origin.url);
}

/** The same for every spelling of one repository: https, ssh or scp, any case, with or without a login, port or `.git`. */
export function repositoryKey(url: string): string {
  const text = url.trim().toLowerCase();
  const [, host = '', path = text] =
    /^[a-z][a-z\d+.-]*:\/\/(?:[^/]*@)?([^/]*?)(?::\d*)?(\/.*)?$/.exec(text) ??
    /^(?:[^/@]*@)?([^/:]+):(.*)$/.exec(text) ??
    [];
  const segments = path.split('/').filter(Boolean);
  // GitHub and GitLab also take SSH on port 443, under another name.
  return [host.replace(/^(?:ssh|altssh|www)\./, ''), ...segments].join('/').replace(/\/?\.git$/, '');
}
