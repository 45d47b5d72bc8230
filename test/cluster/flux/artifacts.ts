/** Stands in for source-controller and source-watcher: puts a source's files into a folder, with git, flux and Helm. */
import { createHash } from 'node:crypto';
import { cpSync, readdirSync, rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'vitest';
import { run, scratchFolder } from '../../support/cli.ts';
import { gitIn } from '../../support/origin.ts';

export interface Artifact {
  readonly folder: string;
  readonly revision: string;
}

export const digestOf = (text: string) => `sha256:${createHash('sha256').update(text).digest('hex')}`;

/** A branch or a tag, without the files that `.sourceignore` names. */
export function checkOut(origin: string, { branch, tag = branch }: any): Artifact {
  const folder = scratchFolder();
  gitIn(folder, 'clone', '--quiet', `--branch=${tag}`, origin, '.');
  const ignored = gitIn(folder, 'ls-files', '--cached', '--ignored', '--exclude-per-directory=.sourceignore');
  for (const file of ignored.split('\n').filter(Boolean)) rmSync(join(folder, file));
  return { folder, revision: `${tag}@sha1:${gitIn(folder, 'rev-parse', 'HEAD')}` };
}

/** The first layer of a tag in a registry on loopback. */
export async function pull({ url, ref: { tag } }: any): Promise<Artifact> {
  expect(url).toMatch(/^oci:\/\/127\.0\.0\.1:/);
  const folder = scratchFolder();
  const { status, stderr } = await run('flux', ['pull', 'artifact', `${url}:${tag}`, '--output', folder]);
  expect(status, stderr).toBe(0);
  return { folder, revision: `${tag}@${/sha256:\w+/.exec(stderr)![0]}` };
}

/**
 * An ArtifactGenerator's `copy`, with one source. A path that ends in two stars gives what its folder holds, and any
 * other is copied as by `cp -r`. `exclude` takes only patterns like `*.txt`.
 */
export function generate(source: Artifact, copies: any[]): Artifact {
  const folder = scratchFolder();
  const inside = (root: string, path: string) => join(root, path.replace(/^@\w+\//, ''));
  for (const { from, to, exclude = [] } of copies) {
    const filter = (path: string) => !exclude.some((pattern: string) => path.endsWith(pattern.replace(/^\*/, '')));
    const start = inside(source.folder, from.replace(/\*\*$/, ''));
    const paths = from.endsWith('**') ? readdirSync(start).map((name) => join(start, name)) : [start];
    for (const path of paths) {
      const isInto = to.endsWith('/') || statSync(path).isDirectory();
      cpSync(path, join(inside(folder, to), isInto ? basename(path) : ''), { recursive: true, filter });
    }
  }
  return { folder, revision: `latest@${digestOf(source.revision)}` };
}
