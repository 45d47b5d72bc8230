// How the last merges were deployed. Each verification leaves a status on its merge, so one query reads them all.
import * as v from 'valibot';
import { link, prose } from '../../shared/print/markdown-text.ts';
import { counted } from '../../shared/value/text/wording.ts';
import type { GitHub } from './api.ts';
import { targetBranch, type Workflow } from './workflow.ts';

const MERGES = 50;
const RECORD = `query Record($owner: String!, $repo: String!, $branch: String) {
  repository(owner: $owner, name: $repo) {
    pullRequests(states: MERGED, baseRefName: $branch, first: ${MERGES}, orderBy: { field: UPDATED_AT, direction: DESC }) {
      nodes { number mergeCommit { status { contexts { context state description } } } }
    }
  }
}`;

const Status = v.object({ context: v.string(), state: v.string(), description: v.nullable(v.string()) });
const Commit = v.object({ status: v.nullable(v.object({ contexts: v.array(Status) })) });
const Pull = v.object({ number: v.number(), mergeCommit: v.nullable(Commit) });
const Answer = v.object({ repository: v.object({ pullRequests: v.object({ nodes: v.array(Pull) }) }) });

/** `context` is the name of the statuses. */
export async function printedRecord({ octokit, repo }: GitHub, workflow: Workflow, context: string): Promise<string> {
  const answer: unknown = await octokit
    .graphql(RECORD, { ...repo, branch: targetBranch(workflow) })
    .catch((error: Error) => error);
  if (!v.is(Answer, answer))
    return `The record could not be read: ${prose(answer instanceof Error ? answer.message : 'the answer lacks the merges')}\n`;
  const { nodes } = answer.repository.pullRequests;
  const verified = nodes.flatMap(({ number, mergeCommit }) => {
    const status = mergeCommit?.status?.contexts.find((each) => each.context === context);
    return status ? { number, ...status } : [];
  });
  const others = verified.filter(({ state }) => state !== 'SUCCESS');
  const rest = nodes.length - verified.length;
  return [
    '### The record\n\n',
    `${verified.length - others.length} of the last ${counted(verified.length, 'verified merge')} deployed as forecast.`,
    rest > 0 ? ` ${counted(rest, 'other merge')} had nothing to compare, or could not be verified.\n\n` : '\n\n',
    ...others.map(
      ({ number, description }) =>
        `- ${link(`#${number}`, `${workflow.repositoryUrl}/pull/${number}`)} ${prose(description ?? '')}\n`,
    ),
  ].join('');
}
