import { join, resolve } from 'node:path';
import { gitOutput } from './repository.ts';
import { isCheckedOut, isLeftBehind } from './submodules.ts';

/** What git tracks that the disk alone does not tell. */
export interface GitIndex {
  readonly links: readonly string[];
  /** Submodules whose files are not on disk, or are not those of the tracked commit. */
  readonly missingSubmodules: ReadonlySet<string>;
  /** Those of them that git's own diff does not show as changed, because the disk still has the base's files. */
  readonly staleSubmodules: readonly string[];
  /** The tracked files with one of these names. */
  filesNamed(names: readonly string[]): string[];
}

export async function readIndex(root: string, base: string | undefined): Promise<GitIndex> {
  const index = await gitOutput(root, ['ls-files', '-z', '--stage']);
  const withMode = (mode: string): { id: string; path: string }[] =>
    Array.from(
      index.matchAll(new RegExp(`(?:^|\\0)${mode} (\\w+)[^\\t]*\\t([^\\0]*)`, 'g')),
      ([, id = '', path = '']) => ({
        id,
        path: join(root, path),
      }),
    );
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
    filesNamed: (names) => names.flatMap((name) => pathsNamed(index, name)).map((path) => resolve(root, path)),
  };
}

/** Searching the text spares making a string for each of many thousand entries. */
function pathsNamed(index: string, name: string): string[] {
  const paths: string[] = [];
  for (let at = index.indexOf(`${name}\0`); at >= 0; at = index.indexOf(`${name}\0`, at + 1)) {
    const start = index.indexOf('\t', index.lastIndexOf('\0', at) + 1) + 1;
    if (at === start || index[at - 1] === '/') paths.push(index.slice(start, at + name.length));
  }
  return paths;
}
