import { basename, dirname, join } from 'node:path';
import { ManifestError, readManifests } from '../../../shared/release/manifest/read-manifests.ts';
import type { DeploymentEntry } from '../../config/schema.ts';
import { type Source, Sources } from '../../releases/targets/sources.ts';
import { isWithin, slashedPath } from '../../system/files/path-pattern.ts';
import type { Tree } from '../../system/files/tree.ts';

/** A guess at one of the configuration's targets. */
export interface Guess extends DeploymentEntry {
  /** From the repository's top. */
  readonly paths: string[];
  /** What its reader should check. */
  readonly remark?: string;
}

export interface Guesses {
  readonly targets: Guess[];
  /** Files that could not be read, each with the reason. */
  readonly problems: string[];
}

const CLUSTER_FOLDER = /(?:^|\/)(?:clusters|overlays|envs|environments)\/([a-z\d][a-z\d-]*)(?:\/|$)/;
const ENVIRONMENT_VALUES = /^values[-.]([a-z\d][a-z\d-]*)\.ya?ml$/;

/** Guesses the targets among these files of a repository. */
export async function guessTargets(tree: Tree, root: string, files: readonly string[]): Promise<Guesses> {
  const nameOf = (path: string): string => slashedPath(root, path) || '.';
  const sources = await Sources.find(tree, root, files, [], []);
  const problems: string[] = [];
  const deployable: Source[] = [];
  for (const source of sources.all) {
    const isWhole =
      source.type === 'file'
        ? await holdsObjects(tree, source.file, problems)
        : !(source.type === 'chart' ? source.isLibrary : source.type === 'overlay' && source.isComponent);
    if (isWhole && !sources.isPartOfAnother(source)) deployable.push(source);
  }

  const rendered = deployable.filter(({ type }) => type !== 'file');
  const overlays = sources.all.filter(({ type }) => type === 'overlay');
  const plain = deployable.filter(
    ({ type, path }) => type === 'file' && !overlays.some((overlay) => isWithin(overlay.path, path)),
  );
  const others = sources.all.filter(({ type }) => type !== 'file').map(({ path }) => path);
  const guessed = [
    ...rendered.flatMap(({ type, path }) =>
      type === 'chart' ? chartTargets(path, files, nameOf) : { paths: [nameOf(path)] },
    ),
    ...plainPaths(plain, root, others).map((path) => ({ paths: [nameOf(path)] })),
  ];
  return { targets: guessed.map(withCluster), problems };
}

async function holdsObjects(tree: Tree, file: string, problems: string[]): Promise<boolean> {
  try {
    return readManifests(await tree.readText(file), { file: tree.nameOf(file) }).manifests.length > 0;
  } catch (error) {
    if (!(error instanceof ManifestError)) throw error;
    problems.push(error.message);
    return false;
  }
}

/** One target for each `values-NAME.yaml` beside the chart, taking NAME for a cluster. */
function chartTargets(chart: string, files: readonly string[], nameOf: (path: string) => string): Guess[] {
  const remark = "Check the release's name, and add its namespace.";
  const target: Guess = { paths: [nameOf(chart)], deployer: 'helm', release: basename(chart), remark };
  const environments = files.flatMap((file) => {
    const cluster = dirname(file) === chart && ENVIRONMENT_VALUES.exec(basename(file))?.[1];
    return cluster ? { ...target, clusters: [cluster], helm: { values: [nameOf(file)] } } : [];
  });
  return environments.length > 0 ? environments : [target];
}

/** The topmost folders of manifests, so that files added later count. A folder that holds another target is not taken whole. */
function plainPaths(plain: readonly Source[], root: string, others: readonly string[]): string[] {
  const folders = [...new Set(plain.map(({ path }) => dirname(path)))];
  const whole = folders.filter((folder) => folder !== root && !others.some((other) => isWithin(folder, other)));
  const isBelowWhole = (folder: string): boolean => whole.some((other) => other !== folder && isWithin(other, folder));
  return folders
    .filter((folder) => !isBelowWhole(folder))
    .map((folder) => (whole.includes(folder) ? folder : join(folder, '*.{yaml,yml,json}')));
}

/** Layouts such as `clusters/NAME` and `overlays/NAME` name the cluster. */
function withCluster(guess: Guess): Guess {
  const name = guess.paths.map((path) => CLUSTER_FOLDER.exec(path)?.[1]).find(Boolean);
  return guess.clusters || !name ? guess : { ...guess, clusters: [name] };
}
