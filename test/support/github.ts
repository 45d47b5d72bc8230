import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { gitData } from './github-git-data.ts';
import type { Origin } from './origin.ts';

export const REPOSITORY = 'acme/deploy';
export const PULL_REQUEST = 7;
export const ACTIONS_BOT = { login: 'github-actions[bot]', type: 'Bot' };

/** Each token, and who writes with it. */
const AUTHORS = {
  'workflow-token': ACTIONS_BOT,
  'read-only-token': ACTIONS_BOT,
  'personal-token': { login: 'release-account', type: 'User' },
  'app-token': { login: 'deploy-app[bot]', type: 'Bot' },
};

export interface Post {
  id: number;
  number: number;
  body: string;
  user: { login: string; type: string };
  html_url: string;
  title?: string;
  state?: string;
  pull_request?: object;
  /** Of a comment. The default is PULL_REQUEST. */
  pull?: number;
  created_at?: string;
  updated_at?: string;
}

type Answer = [status: number, body: unknown, headers?: Record<string, string>];

/** As much of a GitHub Enterprise Server as the Action meets, with its limits: the REST API, and git over HTTP. */
export class GitHubStandIn {
  url = '';
  readonly comments: Post[] = [];
  readonly issues: Post[] = [];
  readonly pulls: any[] = [];
  /** Oldest first. */
  readonly statuses: Record<string, any>[] = [];
  /** Such as `PATCH /issues/comments/3`. */
  readonly requests: string[] = [];
  /** Each answers the first request that it matches, once. */
  readonly faults: { request: RegExp; answer: Answer }[] = [];
  /** Each person's permission, as GitHub words it. Others are no users. */
  readonly permissions: Record<string, string> = {};
  /** The REST requests that are left in this hour. GraphQL has a limit of its own. */
  remaining = 1000;
  servesGit = true;
  /** Serves only git, to anyone and under any name. */
  isPublic = false;
  idToken?: (audience: string | null) => Promise<string>;
  #ids = 100;

  private constructor(readonly origin: Origin) {}

  static async start(origin: Origin) {
    const github = new GitHubStandIn(origin);
    const server = createServer((request, response) => void github.#handle(request, response)).listen(0, '127.0.0.1');
    await once(server, 'listening');
    github.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    onTestFinished(() => server.close().closeAllConnections());
    return github;
  }

  /** The statuses that give a result. */
  get verdicts() {
    return this.statuses.filter(({ state }) => state !== 'pending');
  }

  get writes() {
    return this.requests.filter((request) => /^(POST|PATCH) \/issues/.test(request));
  }

  /** Lists the change as an open pull request. */
  open({ number = PULL_REQUEST, from = REPOSITORY, author = 'author' } = {}) {
    this.origin.merge(`refs/pull/${number}/merge`);
    const side = (ref: string, full_name: string) => ({
      ref,
      sha: this.origin.sha(ref),
      repo: { full_name, default_branch: 'main' },
    });
    const pull = {
      number,
      state: 'open',
      user: { login: author },
      base: side('main', REPOSITORY),
      head: side('change', from),
    };
    const index = this.pulls.findIndex((each) => each.number === number);
    this.pulls[index < 0 ? this.pulls.length : index] = pull;
  }

  /** Merges `change` into `main` as the open pull request, and gives the commits that `main` gains. */
  merge(method: 'merge' | 'squash' | 'rebase', number = PULL_REQUEST) {
    const { origin } = this;
    const before = origin.sha('main');
    origin.git('checkout', '--quiet', 'main');
    if (method === 'merge') origin.git('merge', '--quiet', '--no-ff', '--message=Merge', 'change');
    if (method === 'rebase') origin.git('cherry-pick', '-x', 'main..change');
    if (method === 'squash') {
      origin.git('merge', '--quiet', '--squash', 'change');
      origin.git('commit', '--quiet', '--message=Squash');
    }
    const merged = { state: 'closed', merged_at: '2026-01-01T00:00:00Z', merge_commit_sha: origin.sha('main') };
    Object.assign(
      this.pulls.find((each) => each.number === number),
      merged,
    );
    return origin.git('rev-list', '--reverse', `${before}..main`).split('\n');
  }

  add(list: Post[], fields: Partial<Post>) {
    const id = (this.#ids += 1);
    const times = { created_at: '2026-01-01T00:00:00Z', updated_at: '2026-01-01T00:00:00Z' };
    const post = {
      id,
      number: id,
      body: '',
      user: ACTIONS_BOT,
      html_url: `${this.url}/posts/${id}`,
      ...times,
      ...fields,
    };
    list.push(post);
    return post;
  }

  async #handle(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url!, this.url);
    if (this.isPublic || url.pathname.startsWith(`/${REPOSITORY}/`)) return this.#git(url, request, response);
    if (url.pathname === '/id-token') {
      return void response.end(JSON.stringify({ value: await this.idToken?.(url.searchParams.get('audience')) }));
    }
    const route = `${request.method} ${url.pathname.replace(/^\/api(\/v3)?/, '').replace(`/repos/${REPOSITORY}`, '')}`;
    this.requests.push(route);
    const token = request.headers.authorization?.split(' ')[1] ?? '';
    const sent = JSON.parse((await text(request)) || '{}');
    const fault = this.faults.findIndex((one) => one.request.test(route));
    const isRest = route !== 'POST /graphql';
    const isUsedUp = isRest && (this.remaining -= 1) < 0;
    const quota = isRest
      ? { 'x-ratelimit-resource': 'core', 'x-ratelimit-remaining': Math.max(this.remaining, 0) }
      : { 'x-ratelimit-resource': 'graphql', 'x-ratelimit-remaining': 999 };
    const usedUp: Answer = [
      403,
      { message: 'API rate limit exceeded' },
      { 'x-ratelimit-reset': `${Math.round(Date.now() / 1000) + 3600}` },
    ];
    const [status, body, headers] =
      fault >= 0 ? this.faults.splice(fault, 1)[0].answer : isUsedUp ? usedUp : this.#answer(route, url, token, sent);
    response.writeHead(status, { 'content-type': 'application/json; charset=utf-8', ...quota, ...headers });
    response.end(JSON.stringify(body));
  }

  #answer(route: string, url: URL, token: string, sent: Partial<Post> & Record<string, any>): Answer {
    const user = AUTHORS[token];
    const denied: Answer = [403, { message: 'Resource not accessible by integration' }];
    if (!user) return [401, { message: 'Bad credentials' }];
    if (route === 'GET /user') return user.type === 'User' ? [200, user] : denied;
    if (route === 'POST /graphql' && sent.query.startsWith('query Overview')) return this.#overview(sent);
    if (route === 'POST /graphql' && sent.query.startsWith('query Record')) return this.#record();
    if (route === 'POST /graphql') return [200, { data: { viewer: { login: user.login } } }];
    if (!route.startsWith('GET') && token === 'read-only-token') return denied;
    if ((sent.body?.length ?? 0) > 65_536) return [422, { message: 'Body is too long (maximum is 65536 characters)' }];

    const state = url.searchParams.get('state') ?? 'open';
    const [, method, commented] = /^(GET|POST) \/issues\/(\d+)\/comments$/.exec(route) ?? [];
    if (method === 'GET') return page(url, this.#commentsOn(Number(commented)));
    if (method === 'POST') return [201, this.add(this.comments, { ...sent, user, pull: Number(commented) })];
    const permission = this.permissions[/^GET \/collaborators\/(.+)\/permission$/.exec(route)?.[1] ?? ''];
    if (permission) return [200, { permission }];
    const pushed = gitData(this, route, url, sent);
    if (pushed) return pushed;
    if (route === 'GET /pulls' && state === 'closed')
      return page(
        url,
        this.pulls.filter(({ merged_at }) => merged_at),
      );
    if (/^GET \/commits\/\w+\/pulls$/.test(route))
      return page(
        url,
        this.pulls.filter(({ merge_commit_sha }) => route.includes(merge_commit_sha)),
      );
    if (route === 'GET /pulls') return page(url, this.pulls);
    const pull = this.pulls.find(({ number }) => route === `GET /pulls/${number}`);
    if (pull) return [200, pull];
    if (route.startsWith('POST /statuses/')) {
      if (sent.description.length > 140) return [422, { message: 'Description is too long' }];
      this.statuses.push({ ...(sent as object), creator: user, sha: route.slice('POST /statuses/'.length) });
      return [201, sent];
    }
    if (/^GET \/commits\/\w+\/statuses$/.test(route))
      return page(url, this.statuses.filter(({ sha }) => route.includes(sha)).reverse());
    if (route === 'GET /issues')
      return page(
        url,
        this.issues.filter((issue) => issue.state === state),
      );
    if (route === 'POST /issues') return [201, this.add(this.issues, { ...sent, user, state: 'open' })];
    const deleted = this.comments.findIndex(({ id }) => route === `DELETE /issues/comments/${id}`);
    if (deleted >= 0) return [200, this.comments.splice(deleted, 1)];
    const edited =
      this.comments.find(({ id }) => route === `PATCH /issues/comments/${id}`) ??
      this.issues.find(({ number }) => route === `PATCH /issues/${number}`);
    return edited ? [200, Object.assign(edited, sent)] : [404, { message: 'Not Found' }];
  }

  #commentsOn(number: number) {
    return this.comments.filter(({ pull = PULL_REQUEST }) => pull === number);
  }

  /** The latest of each name, as GraphQL gives them. */
  #statusOf(commit: string) {
    const latest = new Map(this.statuses.filter(({ sha }) => sha === commit).map((each) => [each.context, each]));
    const contexts = [...latest.values()].map(({ context, state, description }) => {
      return { context, description, state: state.toUpperCase() };
    });
    return contexts.length > 0 ? { contexts } : null;
  }

  #record(): Answer {
    const nodes = this.pulls
      .filter(({ merged_at }) => merged_at)
      .map(({ number, merge_commit_sha }) => ({ number, mergeCommit: { status: this.#statusOf(merge_commit_sha) } }));
    return [200, { data: { repository: { pullRequests: { nodes } } } }];
  }

  /** One page of the recheck's query, of the sizes that it asks for. */
  #overview({ query, variables }: Record<string, any>): Answer {
    const [pulls, comments] = [...query.matchAll(/first: (\d+)/g)].map(([, size]) => Number(size));
    if (Math.max(pulls, comments) > 100) return [200, { errors: [{ message: 'The `first` limit is 100 records.' }] }];
    const start = Number(variables.after ?? 0);
    const nodes = this.pulls.slice(start, start + pulls).map(({ number, head }) => {
      const all = this.#commentsOn(number).map(({ id, body, html_url, user, created_at, updated_at }) => ({
        databaseId: id,
        body,
        url: html_url,
        lastEditedAt: created_at === updated_at ? null : updated_at,
        author: { __typename: user.type, login: user.login.replace('[bot]', '') },
      }));
      return {
        number,
        mergeable: 'MERGEABLE',
        commits: { nodes: [{ commit: { oid: head.sha, status: this.#statusOf(head.sha) } }] },
        comments: { pageInfo: { hasNextPage: all.length > comments }, nodes: all.slice(0, comments) },
      };
    });
    const pageInfo = { hasNextPage: start + pulls < this.pulls.length, endCursor: String(start + pulls) };
    return [200, { data: { repository: { pullRequests: { pageInfo, nodes } } } }];
  }

  /** A private repository, over version 2 of git's protocol. */
  #git(url: URL, request: IncomingMessage, response: ServerResponse) {
    const token = atob(request.headers.authorization?.split(' ')[1] ?? '').replace('x-access-token:', '');
    if (!this.servesGit || !(this.isPublic || AUTHORS[token]))
      return void response.writeHead(this.servesGit ? 401 : 404).end();
    const isGreeting = url.pathname.endsWith('/info/refs');
    const args = ['upload-pack', '--stateless-rpc', ...(isGreeting ? ['--advertise-refs'] : []), this.origin.folder];
    const git = spawn('git', args, { env: { ...process.env, GIT_PROTOCOL: 'version=2' } });
    response.writeHead(200, {
      'content-type': `application/x-git-upload-pack-${isGreeting ? 'advertisement' : 'result'}`,
    });
    (request.headers['content-encoding'] === 'gzip' ? request.pipe(createGunzip()) : request).pipe(git.stdin);
    git.stdout.pipe(response);
  }
}

function page(url: URL, items: unknown[]): Answer {
  const size = Math.min(Number(url.searchParams.get('per_page') ?? 30), 100);
  const number = Number(url.searchParams.get('page') ?? 1);
  const next = new URL(url);
  next.searchParams.set('page', String(number + 1));
  const headers = number * size < items.length ? { link: `<${next}>; rel="next"` } : undefined;
  return [200, items.slice((number - 1) * size, number * size), headers];
}
