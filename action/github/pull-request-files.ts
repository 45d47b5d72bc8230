import { mapConcurrently } from '../../shared/value/batches.ts';
import { CannotRun } from '../system/cannot-run.ts';
import type { GitHub } from './api.ts';
import type { Files } from './checkout.ts';

/** GitHub ends the list here without saying so. */
const MOST_LISTED = 3000;
const CONCURRENT_REQUESTS = 8;

/** A file's path before and after a pull request. A side where it does not exist has none. */
export interface ChangedFile {
  readonly base?: string;
  readonly head?: string;
}

export async function listChangedFiles({ octokit, repo }: GitHub, pullRequest: number): Promise<ChangedFile[]> {
  const files = await octokit.paginate(octokit.pulls.listFiles, { ...repo, pull_number: pullRequest, per_page: 100 });
  if (files.length >= MOST_LISTED) throw new CannotRun(`GitHub's API lists no more than ${MOST_LISTED} changed files`);
  return files.map(({ status, filename, previous_filename }) => ({
    base: status === 'added' || status === 'copied' ? undefined : (previous_filename ?? filename),
    head: status === 'removed' ? undefined : filename,
  }));
}

/** Every path that the pull request touches, as it is on one side, which is the commit `ref`. */
export async function readSide(
  github: GitHub,
  changed: readonly ChangedFile[],
  side: keyof ChangedFile,
  ref: string,
): Promise<Files> {
  const files = new Map<string, Uint8Array | undefined>();
  for (const { base, head } of changed) for (const path of [base, head]) if (path) files.set(path, undefined);
  const present = changed.flatMap((file) => file[side] ?? []);
  await mapConcurrently(present, CONCURRENT_REQUESTS, async (path) => {
    files.set(path, await readFile(github, path, ref));
  });
  return files;
}

async function readFile({ octokit, repo }: GitHub, path: string, ref: string): Promise<Uint8Array> {
  const { data } = await octokit.repos.getContent({ ...repo, path, ref });
  if (!('content' in data)) throw new CannotRun(`GitHub's API does not give ${path} as a file`);
  // A file of more than 1 MB comes without its content.
  const { content } =
    data.encoding === 'none' ? (await octokit.git.getBlob({ ...repo, file_sha: data.sha })).data : data;
  return Buffer.from(content, 'base64');
}
