import { dirname, join, resolve } from 'node:path';
import { ManifestError } from '../../shared/release/manifest/read-manifests.ts';
import type { Selection } from './selection.ts';
import { ancestry, isWithin } from '../system/files/path-pattern.ts';
import type { Tree } from '../system/files/tree.ts';
import { inWorkspace, type Workspace } from '../system/git/workspace.ts';
import { buildConfig, type Config, withAddedTargets } from './config.ts';

export const CONFIG_FILE = '.fieldgate.yaml';

type ConfigOptions = Pick<Selection, 'cwd' | 'config' | 'onNote'>;

/** The configuration on disk, for a command that reads no manifests. */
export function loadConfig(options: ConfigOptions): Promise<Config> {
  return inWorkspace(
    { cwd: options.cwd, paths: [] },
    async (workspace) => (await readConfig(workspace, options)).config,
  );
}

export interface ConfigReading {
  readonly config: Config;
  /** The base commit's file is broken and the change repairs it. No manifest can be judged, but the repair may pass. */
  readonly brokenAtBase?: ManifestError;
}

/** With a base, the rules are the base commit's, so that a change cannot loosen its own gate. */
export async function readConfig({ root, head, base }: Workspace, options: ConfigOptions): Promise<ConfigReading> {
  const cwd = resolve(options.cwd);
  const named =
    options.config === undefined || options.config === CONFIG_FILE ? undefined : resolve(cwd, options.config);
  const folders = isWithin(root, cwd) ? ancestry(root, cwd).reverse() : [cwd, root];
  const candidates = named ? [named] : folders.map((folder) => join(folder, CONFIG_FILE));
  const atHead = await firstFile(head, candidates);
  const isVersioned = base && isWithin(root, atHead?.path ?? root);
  // The tip's, since a branch could otherwise be cut from a commit with looser rules.
  const [atBase, before] = isVersioned
    ? await Promise.all([firstFile(base.tip, candidates), firstFile(base.tree, candidates)])
    : [atHead, atHead];
  if (named && !atHead && !atBase) throw head.error(named, 'no such configuration file');
  if (atHead?.path === before?.path && atHead?.text === before?.text) return { config: await configOf(atBase, head) };

  // Merged with a mistake in it, the file would stop every later check.
  const edited = await configOf(atHead, head);
  options.onNote?.("the change edits the configuration; this check follows the base commit's");
  try {
    return { config: withAddedTargets(await configOf(atBase, head), edited) };
  } catch (error) {
    if (!(error instanceof ManifestError)) throw error;
    const brokenAtBase = new ManifestError(
      `${error.problem} (at the base commit; merge the repair first)`,
      error.file,
      error.line,
    );
    return { config: buildConfig({}, root), brokenAtBase };
  }
}

interface ConfigText {
  readonly path: string;
  readonly text: string;
}

async function firstFile(tree: Tree, candidates: readonly string[]): Promise<ConfigText | undefined> {
  for (const path of candidates) if (await tree.has(path)) return { path, text: await tree.readText(path) };
  return undefined;
}

async function configOf(file: ConfigText | undefined, tree: Tree): Promise<Config> {
  if (!file) return buildConfig({}, '');
  const { parseConfig } = await import('./parse-config.ts');
  return { ...buildConfig(parseConfig(file.text, tree.nameOf(file.path)), dirname(file.path)), path: file.path };
}
