import { basename, resolve } from 'node:path';
import type { Config } from '../../config/config.ts';
import type { Selection } from '../../config/selection.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { isWithin, type PathPattern, pathPattern, PathSet, plainPath } from '../../system/files/path-pattern.ts';
import type { Tree } from '../../system/files/tree.ts';
import type { Workspace } from '../../system/git/workspace.ts';
import { isHidden } from '../deployable.ts';
import { MARKERS, Sources } from './sources.ts';

export const STANDARD_INPUT = '-';
export const NOTHING_NAMED = 'no manifests were named: give their paths (-f), or list targets in .fieldgate.yaml';

/** Where manifests are looked for. */
export class SearchScope {
  /** What the user named; the configuration's targets if nothing, and for a change the working folder too. */
  readonly searched: PathSet;
  /** The same without the working folder. */
  readonly declared: PathSet;
  readonly isNamed: boolean;
  readonly #root: string;
  readonly #config: Config;
  /** Files that are known to hold something else. */
  readonly #others: ReadonlySet<string | undefined>;

  private constructor(named: readonly PathPattern[], root: string, config: Config, options: Selection) {
    const { cwd, paths, live, changedOnly, base } = options;
    const rules = [...config.targets, ...config.addedTargets, ...(config.editedCharts ?? [])];
    const targets = rules.flatMap((target) => target.paths.patterns);
    const here = (changedOnly && base !== undefined) || config.targets.length === 0 ? [plainPath(cwd, '.')] : [];
    const values = [config.defaults, ...rules].flatMap(({ helm }) => helm.values);
    this.isNamed = paths.length > 0;
    this.searched = new PathSet(this.isNamed ? named : [...targets, ...here]);
    this.declared = new PathSet(this.isNamed ? named : targets);
    this.#root = root;
    this.#config = config;
    this.#others = new Set([config.path, live && resolve(cwd, live), ...values]);
  }

  /** Refuses a path that finds nothing on either side, since a misspelt one would pass every change. */
  static async of(workspace: Workspace, config: Config, options: Selection): Promise<SearchScope> {
    if (options.paths.length === 0 && !config.path && !workspace.base) {
      throw new CannotRun(NOTHING_NAMED);
    }
    const trees = workspace.base ? [workspace.head, workspace.base.tree] : [workspace.head];
    const named: PathPattern[] = [];
    for (const written of options.paths.filter((path) => path !== STANDARD_INPUT)) {
      named.push(await existingPattern(trees, options.cwd, written));
    }
    return new SearchScope(named, workspace.root, config, options);
  }

  /** Every file of the tree that the searched paths, or these, may cover. */
  async walk(tree: Tree, patterns = this.searched.patterns): Promise<Set<string>> {
    const files = new Set<string>();
    for (const root of new Set(patterns.map((pattern) => pattern.root))) {
      for (const file of await tree.walk(root)) files.add(file);
    }
    return files;
  }

  /** The sources that the wanted ones of these files belong to. */
  sources(tree: Tree, files: Iterable<string>): Promise<Sources> {
    const written = [
      ...this.searched.patterns,
      ...(this.isNamed ? this.#config.targets : []).flatMap(({ paths }) => paths.patterns),
    ];
    const wanted = [...files].filter((file) => this.wants(file));
    return Sources.find(tree, this.#root, wanted, written, this.#config.renderers);
  }

  /** Whether a target or a named path would deploy this file, if it were there. */
  deploys(file: string): boolean {
    return this.declared.covering(file).some(({ root }) => !isHidden(root, file)) && this.wants(file);
  }

  wants(file: string): boolean {
    if (this.searched.names(file) && this.isNamed) return true;
    if (this.#others.has(file) || this.#config.exclude.covers(file)) return false;
    if (this.searched.covers(file)) return true;
    // A chart whose templates are searched is affected by its values too.
    const name = basename(file);
    return (
      MARKERS.includes(name) &&
      this.searched.patterns.some(({ root }) => isWithin(`${file.slice(0, -name.length)}templates`, root))
    );
  }
}

async function existingPattern(trees: readonly Tree[], cwd: string, written: string): Promise<PathPattern> {
  if (written === '') throw new CannotRun('a path is empty');
  if (/^https?:\/\//.test(written)) throw new CannotRun('a URL is not read: download the file, or pipe it to -f -');
  // A file may really be called `[id].yaml`.
  const literal = plainPath(cwd, written);
  for (const tree of trees) if (await tree.has(literal.root)) return literal;
  const pattern = pathPattern(cwd, written);
  if (!pattern.glob) throw new CannotRun(`${written}: no such file or folder`);
  const alone = new PathSet([pattern]);
  const fits = (file: string | undefined): boolean => file !== undefined && alone.covers(file);
  for (const tree of trees) if (fits((await tree.walk(pattern.root, fits)).at(-1))) return pattern;
  throw new CannotRun(`${written}: no file fits this pattern`);
}
