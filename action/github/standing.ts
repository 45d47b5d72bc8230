// What GitHub says of a pull request so far: its commit status and its comments.
import * as v from 'valibot';
import { type GitHub, GitHubError } from './api.ts';
import { type ListedComment, listComments } from './comment.ts';
import { RECHECKED, type SeenStatus, type Status, statusesOf } from './status.ts';
import type { PullRequest } from './workflow.ts';

export interface Standing {
  readonly latest?: SeenStatus;
  /** The latest that a check set. `unseen`: a recheck's status covers it, and the older ones were not read. */
  readonly check?: SeenStatus | 'unseen';
  readonly comments: readonly ListedComment[];
  /** Why the statuses or the comments could not be read. */
  readonly fault?: string;
  readonly lacksComments?: boolean;
}

export async function standingOf(
  github: GitHub,
  number: number,
  place: Pick<Status, 'sha' | 'context'>,
): Promise<Standing> {
  // Comments that cannot be read accept nothing, and must not keep a pass from being taken back.
  const comments = await listComments(github, number).catch((error: Error) => error);
  const known =
    comments instanceof Error ? { comments: [], fault: comments.message, lacksComments: true } : { comments };
  let latest: SeenStatus | undefined;
  try {
    for await (const status of statusesOf(github, place)) {
      latest ??= status;
      if (!status.description.endsWith(RECHECKED)) return { ...known, latest, check: status };
    }
    return { ...known, latest };
  } catch (error) {
    return { ...known, fault: (error as Error).message };
  }
}

const PAGE = 50;
/** Asking whether a pull request is mergeable has GitHub bring its merge commit up to date. */
const OVERVIEW = `query Overview($owner: String!, $repo: String!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequests(states: OPEN, first: ${PAGE}, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number
        mergeable
        commits(last: 1) { nodes { commit { oid status { contexts { context state description } } } } }
        comments(first: 100) {
          pageInfo { hasNextPage }
          nodes { databaseId body url lastEditedAt author { __typename login } }
        }
      }
    }
  }
}`;

const Context = v.object({ context: v.string(), state: v.string(), description: v.nullable(v.string()) });
const Commit = v.object({ oid: v.string(), status: v.nullable(v.object({ contexts: v.array(Context) })) });
const CommentNode = v.object({
  databaseId: v.nullable(v.number()),
  body: v.string(),
  url: v.string(),
  lastEditedAt: v.nullable(v.string()),
  author: v.nullable(v.object({ __typename: v.string(), login: v.string() })),
});
const PullNode = v.object({
  number: v.number(),
  commits: v.object({ nodes: v.array(v.object({ commit: Commit })) }),
  comments: v.object({ pageInfo: v.object({ hasNextPage: v.boolean() }), nodes: v.array(CommentNode) }),
});
const Page = v.object({
  repository: v.object({
    pullRequests: v.object({
      pageInfo: v.object({ hasNextPage: v.boolean(), endCursor: v.nullable(v.string()) }),
      nodes: v.array(PullNode),
    }),
  }),
});

/** All open pull requests in a few requests. It only tells which of them need no write, so it may be old, or lack some. */
export class Overview {
  readonly #pulls = new Map<number, v.InferOutput<typeof PullNode>>();

  static async read({ octokit, repo }: GitHub, onNote: (text: string) => void): Promise<Overview> {
    const overview = new Overview();
    try {
      for (let after: string | null = null, hasMore = true; hasMore; ) {
        const answer: unknown = await octokit.graphql(OVERVIEW, { ...repo, after });
        if (!v.is(Page, answer)) throw new GitHubError('its answer lacks the pull requests', false);
        const { nodes, pageInfo } = answer.repository.pullRequests;
        for (const node of nodes) overview.#pulls.set(node.number, node);
        [after, hasMore] = [pageInfo.endCursor, pageInfo.hasNextPage];
      }
    } catch (error) {
      onNote(`Pull requests are read one by one, since GitHub's GraphQL API failed: ${(error as Error).message}`);
    }
    return overview;
  }

  standingOf({ number, head }: PullRequest, context: string): Standing | undefined {
    const pull = this.#pulls.get(number);
    const commit = pull?.commits.nodes[0]?.commit;
    if (!pull || commit?.oid !== head.sha || pull.comments.pageInfo.hasNextPage) return undefined;
    const found = commit.status?.contexts.find((each) => each.context === context);
    const latest = found && { state: found.state.toLowerCase(), description: found.description ?? '' };
    const comments = pull.comments.nodes.map(({ databaseId, body, url, lastEditedAt, author }) => {
      const user = author && {
        type: author.__typename,
        login: author.login + (author.__typename === 'Bot' ? '[bot]' : ''),
      };
      return { id: databaseId ?? 0, body, url, user, isEdited: lastEditedAt !== null };
    });
    return { latest, check: latest?.description.endsWith(RECHECKED) ? 'unseen' : latest, comments };
  }
}
