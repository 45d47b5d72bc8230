import { basename } from 'node:path';
import { listedVariables, substituteVariables } from '../../../shared/tools/flux/substitute.ts';
import {
  ManifestError,
  type ManifestFile,
  NO_MANIFEST,
  readManifests,
} from '../../../shared/release/manifest/read-manifests.ts';
import type { Deployment } from '../../config/config.ts';
import type { Tree } from '../../system/files/tree.ts';
import type { Source } from './sources.ts';
import type { Rendering } from '../../../shared/release/release.ts';
import { renderingOf } from '../../../shared/release/rendering.ts';
import type { RenderSettings } from '../../render/settings.ts';

type SourceSettings = RenderSettings & Deployment;

/** The manifests that the deployer would get from a source. `isNamed`: the user asked for this very file. */
export async function readSource(
  tree: Tree,
  source: Source,
  settings: SourceSettings,
  isNamed: boolean,
): Promise<Rendering & { readonly skipped?: string }> {
  if (source.type === 'chart') {
    const { path, name = basename(path), file } = source;
    return (await import('./target-chart.ts')).renderTargetChart(
      tree,
      { chart: { folder: path }, name, file },
      settings,
    );
  }
  const read =
    source.type === 'file'
      ? await readFile(tree, source.path, settings, isNamed)
      : await (await import('../../render/kustomize/render-overlay.ts')).renderOverlay(tree, source, settings);
  return { ...renderingOf([withVariables(read, settings)]), skipped: read.skipped };
}

async function readFile(tree: Tree, path: string, { parsed }: SourceSettings, isNamed: boolean): Promise<ManifestFile> {
  const text = await tree.readText(path);
  try {
    return readManifests(text, { file: tree.nameOf(path), parsed });
  } catch (error) {
    if (!(error instanceof ManifestError) || isNamed || !isOtherLanguage(path, text)) throw error;
    return { manifests: [], skipped: NO_MANIFEST };
  }
}

/** JSON with comments, a template or YAML beyond kubectl's, with no sign of a manifest. Other broken YAML is an error. */
function isOtherLanguage(path: string, text: string): boolean {
  const isJsonWithComments = /\.json$/i.test(path) && /^[ \t]*\/[/*]|[ \t]\/\/ |\*\//m.test(text);
  return (
    (isJsonWithComments || /\{\{|\{%|<%|^%YAML |^--- [^\s#]/m.test(text)) &&
    !/\b(?:apiVersion|kind|metadata)["']?\s*:/i.test(text)
  );
}

export function withVariables(file: ManifestFile, { variables, options }: Deployment): ManifestFile {
  const isKustomizeController = options.deployer === 'flux' && options.flux?.controller !== 'helm';
  if (!variables && !isKustomizeController) return file;
  return {
    ...file,
    manifests: file.manifests.map((manifest) => substituteVariables(manifest, listedVariables(variables ?? {}))),
  };
}
