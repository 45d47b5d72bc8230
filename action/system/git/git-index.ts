import { basename, join } from 'node:path';
import { ancestry } from '../files/path-pattern.ts';
import { gitOutput } from './repository.ts';
import { isCheckedOut, isLeftBehind } from './submodules.ts';

/** What git tracks that the disk alone does not tell. */
export interface GitIndex {
  readonly links: readonly string[];
  /** Submodules whose files are not on disk, or are not those of the tracked commit. */
  readonly missingSubmodules: ReadonlySet<string>;
  /** Those of them that git's own diff does not show as changed, because the disk still has the base's files. */
  readonly staleSubmodules: readonly string[];
  /** The files that a sparse checkout leaves out, and the folders above them. */
  readonly sparse: ReadonlySet<string>;
  /** The tracked files with one of these names. */
  filesNamed(names: readonly string[]): string[];
}

export async function readIndex(root: string, base: string | undefined): Promise<GitIndex> {
  const listing = await gitOutput(root, ['ls-files', '-z', '--stage', '-t']);
  const entries = [...listing.matchAll(/(\d+) (\w+) \d\t([^\0]*)/g)];
  const skipped = [...listing.matchAll(/(?<=^|\0)S \d+ \w+ \d\t([^\0]*)/g)];
  const withMode = (wanted: string): { id: string; path: string }[] =>
    entries.filter(([, mode]) => mode === wanted).map(([, , id = '', path = '']) => ({ id, path: join(root, path) }));
  const [missingSubmodules, staleSubmodules] = [new Set<string>(), [] as string[]];
  for (const { id, path } of withMode('160000')) {
    const isStale = base !== undefined && (await isLeftBehind(root, path, id, base));
    if (isStale) staleSubmodules.push(path);
    if (isStale || !isCheckedOut(path)) missingSubmodules.add(path);
  }
  return {
    links: withMode('120000').map(({ path }) => path),
    missingSubmodules,
    staleSubmodules,
    sparse: new Set(skipped.flatMap(([, path = '']) => ancestry(root, join(root, path)))),
    filesNamed: (names) =>
      entries.flatMap(([, , , path = '']) => (names.includes(basename(path)) ? join(root, path) : [])),
  };
}
