import { ManifestError } from '../../release/manifest/read-manifests.ts';
import { compareText, isObject, type Json, type JsonObject, objectsIn, stringIn } from '../../value/json.ts';
import { type Dialect, fixedFolder, globMatcher, GO_PATH, PATHSPEC, TEXT } from '../../value/text/glob.ts';
import { embeddedYaml } from './fields.ts';
import { flattened, normalizedName, type Parameters } from './parameters.ts';

/** One revision of a repository. Paths are from its top. */
export interface GitFiles {
  /** All files below a folder, which is empty or ends in a slash. */
  list(folder: string): Promise<string[]>;
  read(path: string): Promise<string>;
}

/** Which files of a repository bear on a git generator. */
export interface GitSelection {
  /** They all lie below these. */
  readonly folders: readonly string[];
  /** Whether the generator reads the files, and does not only name their folders. */
  readonly readsFiles: boolean;
  /** The paths, each of which gives rows, that one file brings. */
  pathsOf(file: string): string[];
  /** Whether an entry with `exclude` names the file, or a folder that it lies in. */
  excludes(file: string): boolean;
}

/** With `isUnfilled`, a template in a path stands for any text, so the selection holds all that it could come to. */
export function gitSelection(git: JsonObject, fileGlobs: Dialect, { isUnfilled = false } = {}): GitSelection {
  const readsFiles = objectsIn(git, 'directories').length === 0;
  const entries = objectsIn(git, readsFiles ? 'files' : 'directories').flatMap((entry) => {
    const written = stringIn(entry, 'path') ?? '';
    const isOpen = isUnfilled && written.includes('{{');
    if (isOpen && entry.exclude === true) return [];
    const filled = isOpen ? written.replace(/\{\{.*\}\}/s, '*').replace(/\*\*\//g, '*') : written;
    const pattern = readsFiles ? filled.replace(/^(?:\.\/)+/, '') : filled;
    const fits = globMatcher(pattern, isOpen ? TEXT : readsFiles ? fileGlobs : GO_PATH);
    // To git, a folder's name stands for all that is in it.
    const holds = (path: string): boolean =>
      readsFiles && fileGlobs === PATHSPEC && path.startsWith(pattern.replace(/\/?$/, '/'));
    return { pattern, excludes: entry.exclude === true, takes: (path: string) => fits(path) || holds(path) };
  });
  const isChosen = (path: string): boolean => {
    const taking = entries.filter(({ takes }) => takes(path));
    return taking.length > 0 && !taking.some(({ excludes }) => excludes);
  };
  return {
    folders: [...new Set(entries.flatMap(({ pattern, excludes }) => (excludes ? [] : fixedFolder(pattern))))],
    readsFiles,
    pathsOf: (file) => (readsFiles ? [file] : visibleFolders(file)).filter(isChosen),
    excludes: (file) =>
      (readsFiles ? [file] : visibleFolders(file)).some((path) =>
        entries.some((each) => each.excludes && each.takes(path)),
      ),
  };
}

export async function selectedPaths({ folders, ...selection }: GitSelection, files: GitFiles): Promise<string[]> {
  const all = await Promise.all(folders.map((folder) => files.list(folder)));
  return [...new Set(all.flat().flatMap((file) => selection.pathsOf(file)))].sort(compareText);
}

export async function gitRows(
  git: JsonObject,
  files: GitFiles,
  fileGlobs: Dialect,
  isGo: boolean,
): Promise<Parameters[]> {
  const selection = gitSelection(git, fileGlobs);
  if (selection.folders.length === 0) throw new ManifestError('a git generator names no directories and no files');
  const prefix = stringIn(git, 'pathParamPrefix') ?? '';
  const rows: Parameters[] = [];
  for (const path of await selectedPaths(selection, files)) {
    const place = pathParameters(path, selection.readsFiles, prefix, isGo);
    const contents = selection.readsFiles ? rowsIn(await files.read(path), path) : [{}];
    for (const content of contents) rows.push({ ...(isGo ? content : flattened(content)), ...place });
  }
  return rows;
}

function visibleFolders(file: string): string[] {
  const names = file.split('/').slice(0, -1);
  const hidden = names.findIndex((name) => name.startsWith('.'));
  return names.slice(0, hidden < 0 ? undefined : hidden).map((_, index) => names.slice(0, index + 1).join('/'));
}

function rowsIn(text: string, file: string): JsonObject[] {
  const value = embeddedYaml(text, file);
  const rows: Json[] = (Array.isArray(value) ? value : [value]).map((row) => row ?? {});
  if (!rows.every(isObject)) throw new ManifestError('a git generator needs a map, or a list of maps', file);
  return rows;
}

function pathParameters(path: string, isFile: boolean, prefix: string, isGo: boolean): Parameters {
  const names = path.split('/');
  const filename = isFile ? names.pop() : undefined;
  const segments = names.length > 0 ? names : ['.'];
  const basename = segments.at(-1) ?? '';
  const parts = {
    basename,
    basenameNormalized: normalizedName(basename),
    ...(filename !== undefined && { filename, filenameNormalized: normalizedName(filename) }),
  };
  if (isGo) {
    const place = { path: { path: segments.join('/'), segments, ...parts } };
    return prefix ? { [prefix]: place } : place;
  }
  const key = prefix ? `${prefix}.path` : 'path';
  return {
    [key]: segments.join('/'),
    ...flattened({ [key]: parts }),
    ...Object.fromEntries(segments.map((segment, index) => [`${key}[${index}]`, segment])),
  };
}
