import { basename, dirname, join, parse } from 'node:path';
import { keptIn } from '../../../shared/value/grouping.ts';
import { compareText } from '../../../shared/value/json.ts';
import type { CommandRule } from '../../render/command/command.ts';
import { type Chart, CHART_FILE, readChart } from '../../render/helm/chart.ts';
import { KUSTOMIZATION_FILES, kustomizationIn, type Overlay, readOverlay } from '../../render/kustomize/overlay.ts';
import { ancestry, isWithin, type PathPattern, PathSet } from '../../system/files/path-pattern.ts';
import type { Tree } from '../../system/files/tree.ts';

/** What is read or rendered as one. */
export type Source = PlainFile | Overlay | Chart | CommandFolder;

export interface PlainFile {
  readonly type: 'file';
  readonly path: string;
  readonly file: string;
}

/** A folder that one of the configuration's `renderers` is run in. It is its own `file`. */
export interface CommandFolder {
  readonly type: 'command';
  readonly path: string;
  readonly file: string;
  readonly rule: CommandRule;
}

/** The files that make a folder an overlay or a chart. */
export const MARKERS: readonly string[] = [CHART_FILE, ...KUSTOMIZATION_FILES];

const MANIFEST_EXTENSION = /\.(?:ya?ml|json)$/i;

/** The sources that some files of a tree belong to, and how they depend on one another. */
export class Sources {
  readonly all: Source[] = [];
  readonly #tree: Tree;
  readonly #root: string;
  readonly #includers = new Map<string, (Overlay | Chart)[]>();
  readonly #held = new Set<string>();

  private constructor(tree: Tree, root: string) {
    this.#tree = tree;
    this.#root = root;
  }

  /** A file that `written` names is read whatever its extension, and a folder that it names is no part of a chart above. */
  static async find(
    tree: Tree,
    root: string,
    files: Iterable<string>,
    written: readonly PathPattern[],
    rules: readonly CommandRule[],
  ): Promise<Sources> {
    const sources = new Sources(tree, root);
    const paths = new PathSet(written);
    const seen = new Set<string>();
    for (const file of [...files].sort(compareText)) {
      const rule = rules.find((each) => each.paths.covers(file));
      if (rule) {
        const path = await sources.#folderFor(file, [rule.paths, paths]);
        sources.#held.add(file);
        if (!seen.has(path)) sources.#add({ type: 'command', path, file: path, rule });
        seen.add(path);
        continue;
      }
      const isMarker = MARKERS.includes(basename(file));
      const chart = await sources.#chartAround(file, paths.covering(file)[0]?.root);
      const path = chart ?? (isMarker ? dirname(file) : file);
      const mayHoldManifests = chart || isMarker || paths.names(file) || MANIFEST_EXTENSION.test(file);
      if (!mayHoldManifests && !(await tree.isMissingSubmodule(file))) continue;
      sources.#held.add(file);
      if (seen.has(path)) continue;
      seen.add(path);
      if (chart) sources.#add(await readChart(tree, chart));
      else sources.#add(isMarker ? await readOverlay(tree, file) : { type: 'file', path, file });
    }
    return sources;
  }

  /**
   * Whether these paths, taken together, ask for the source on its own. They do not ask for a base, a patch or a
   * subchart of something else that they ask for, nor for what an overlay above it leaves out, unless they name it.
   */
  async isAskedFor(source: Source, paths: PathSet): Promise<boolean> {
    const includers = this.#includers.get(source.path) ?? [];
    // A shell turns `overlay/*` into the kustomization and each of its files.
    if (isNamed(source, paths)) return source.type !== 'file' || !includers.some(({ file }) => paths.names(file));
    if ((source.type === 'overlay' && source.isComponent) || (source.type === 'chart' && source.isLibrary))
      return false;
    if (!isCovered(source, paths) || includers.some((includer) => isCovered(includer, paths))) return false;
    return !(await this.#isLeftOut(source, paths));
  }

  /** Whether a file is a source, or an input of one. */
  holds(file: string): boolean {
    return this.#held.has(file) || this.#includers.has(file);
  }

  isPartOfAnother(source: Source): boolean {
    return this.#includers.has(source.path);
  }

  async #isLeftOut(source: Source, paths: PathSet): Promise<boolean> {
    const [nearest] = paths.covering(source.file);
    if (!nearest) return false;
    const above = ancestry(nearest.root, source.path).slice(0, -1);
    // An overlay below another stands on its own, unless the upper one is named.
    const deciding =
      source.type === 'file' ? above : above.filter((folder) => folder !== this.#root && paths.names(folder));
    for (const folder of deciding) {
      const kustomization = await kustomizationIn(this.#tree, folder);
      if (kustomization && paths.covers(kustomization)) return true;
    }
    return false;
  }

  #add(source: Source): void {
    this.all.push(source);
    if (source.type === 'file' || source.type === 'command') return;
    for (const part of source.type === 'overlay' ? [...source.inputs, ...source.bases] : source.inputs) {
      if (part !== source.path) keptIn(this.#includers, part, () => []).push(source);
    }
  }

  /** The innermost folder around a file that a pattern stands for. One that stands for a file means that file's folder. */
  async #folderFor(file: string, sets: readonly PathSet[]): Promise<string> {
    const matches = sets
      .flatMap((set) => set.covering(file))
      .map(({ root, glob }) => (glob ? (ancestry(root, file).slice(1).find(glob) ?? root) : root));
    const [path = file] = matches.sort((a, b) => b.length - a.length);
    return (await this.#tree.follow(path))?.type === 'folder' ? path : dirname(path);
  }

  /** The chart that holds a file, at or below `top`. One in another's `charts` folder is part of that other. */
  async #chartAround(file: string, top: string | undefined): Promise<string | undefined> {
    let chart: string | undefined;
    for (const folder of ancestry(isWithin(this.#root, file) ? this.#root : parse(file).root, dirname(file))) {
      const isSubchart = chart !== undefined && isWithin(join(chart, 'charts'), folder);
      const isApart = top !== undefined && !isWithin(top, folder) && !isChartsOwn(folder, top);
      if (!isSubchart && !isApart && (await this.#tree.has(join(folder, CHART_FILE)))) chart = folder;
    }
    return chart;
  }
}

/** Templates mean nothing without their chart, so naming one names the chart. */
function isChartsOwn(chart: string, path: string): boolean {
  return path === join(chart, CHART_FILE) || isWithin(join(chart, 'templates'), path);
}

export function isNamed(source: Source, paths: PathSet): boolean {
  return paths.names(source.path) || paths.names(source.file);
}

export function isCovered(source: Source, paths: PathSet): boolean {
  if (paths.covers(source.file)) return true;
  if (source.type === 'command')
    return paths.patterns.some(({ root, glob }) => (glob ? root : dirname(root)) === source.path);
  return source.type === 'chart' && paths.patterns.some(({ root }) => isChartsOwn(source.path, root));
}

/** The files and folders that a source is made from. */
export function inputsOf(source: Source): Iterable<string> {
  return 'inputs' in source ? source.inputs : [source.path];
}
